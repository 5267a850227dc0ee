# Our policy with our segmenter.
out: runs/benchmark
policies: [seeker]
segmenters: [any_height]
heights_m: [0.28, 0.38, 0.48, 0.58, 0.68, 0.78, 0.88, 0.98, 1.08, 1.18]
episodes: 120
episodes_per_job: 120
overrides:
  - habitat.dataset.split=test
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
