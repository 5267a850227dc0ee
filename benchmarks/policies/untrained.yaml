# The networks that training starts from.
out: runs/policies/test
policies:
  - {name: semexp, weights: runs/untrained}
  - {name: peanut, weights: runs/untrained}
  - {name: frontier, weights: runs/untrained}
segmenters: [ground_truth]
heights_m: [0.28]
episodes: 200
overrides:
  - habitat.dataset.split=test
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
