# Seeker, and each published policy with its published threshold and with its best one in tuning.
out: runs/policies/test
policies:
  - seeker
  - {name: semexp, threshold: published}
  - {name: semexp, threshold: null, other_threshold: published}
  - {name: peanut, threshold: published}
  - {name: peanut, threshold: null, other_threshold: published}
  - {name: frontier, threshold: published}
  - {name: frontier, threshold: null, other_threshold: published}
segmenters: [lower_bound]
heights_m: [0.28]
episodes: 200
overrides:
  - habitat.dataset.split=test
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
