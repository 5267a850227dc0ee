# Tunes PEANUT's target threshold on validation houses. Null is the segmenter's calibrated one.
out: runs/policies/tuning_peanut
policies:
  - {name: peanut, threshold: null, other_threshold: published}
  - {name: peanut, threshold: 0.8, other_threshold: published}
  - {name: peanut, threshold: 0.9, other_threshold: published}
  - {name: peanut, threshold: 0.95, other_threshold: published}
  - {name: peanut, threshold: 0.98, other_threshold: published}
segmenters: [lower_bound, transferred]
heights_m: [0.28]
episodes: 80
overrides:
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
