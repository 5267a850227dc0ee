# Tunes the other two policies' target thresholds on validation houses. Null is the segmenter's calibrated one.
out: runs/policies/tuning_others
policies:
  - {name: semexp, threshold: null, other_threshold: published}
  - {name: semexp, threshold: 0.8, other_threshold: published}
  - {name: semexp, threshold: 0.9, other_threshold: published}
  - {name: semexp, threshold: 0.95, other_threshold: published}
  - {name: semexp, threshold: 0.98, other_threshold: published}
  - {name: frontier, threshold: null, other_threshold: published}
  - {name: frontier, threshold: 0.8, other_threshold: published}
  - {name: frontier, threshold: 0.9, other_threshold: published}
  - {name: frontier, threshold: 0.95, other_threshold: published}
  - {name: frontier, threshold: 0.98, other_threshold: published}
segmenters: [lower_bound, transferred]
heights_m: [0.28]
episodes: 40
overrides:
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
