# Seeker without each of its parts, and the others with its rule for the target.
out: runs/policies/ablation
policies:
  - seeker
  - {name: seeker, without: evidence}
  - {name: seeker, without: geometry}
  - {name: seeker, without: misses}
  - {name: seeker, without: looks}
  - {name: seeker, without: patience}
  - {name: seeker, without: tilt}
  - {name: seeker, without: prediction}
  - {name: semexp, target_rule: seeker}
  - {name: peanut, target_rule: seeker}
  - {name: frontier, target_rule: seeker}
segmenters: [lower_bound]
heights_m: [0.28]
episodes: 60
overrides:
  - habitat.dataset.split=test
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
