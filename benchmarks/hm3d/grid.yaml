# Every policy with every segmenter.
config: heightnav/objectnav_hm3d
out: runs/hm3d
policies: [semexp, peanut, frontier, seeker]
segmenters: [ground_truth, lower_bound, pais, guided, transferred, any_height]
heights_m: [0.28, 0.48, 0.68]
episodes: 500
overrides:
  - heightnav.camera.above=navmesh
workers: 2
