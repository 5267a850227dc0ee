# Our policy with our segmenter.
config: heightnav/objectnav_hm3d
out: runs/hm3d
policies: [seeker]
segmenters: [any_height]
heights_m: [0.28, 0.38, 0.48, 0.58, 0.68, 0.78, 0.88, 0.98, 1.08, 1.18]
episodes: 500
overrides:
  - heightnav.camera.above=navmesh
workers: 2
