# Every policy with every segmenter.
out: runs/benchmark
policies: [semexp, peanut, frontier, seeker]
segmenters: [ground_truth, lower_bound, pais, guided, transferred, any_height]
heights_m: [0.28, 0.48, 0.68]
episodes: 120
episodes_per_job: 120
overrides:
  - habitat.dataset.split=test
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
