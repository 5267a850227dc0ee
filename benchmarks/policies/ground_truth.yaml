# The four policies with true masks.
out: runs/policies/test
policies: [semexp, peanut, frontier, seeker]
segmenters: [ground_truth]
heights_m: [0.28, 0.88, 1.18]
episodes: 200
overrides:
  - habitat.dataset.split=test
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
