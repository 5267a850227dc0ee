# The reference house, in the embedded simulator.
out: runs/policies/reference_embedded
policies: [semexp, peanut, frontier, seeker]
segmenters: [ground_truth]
heights_m: [0.28]
overrides:
  - habitat.dataset.scenes_dir=${oc.env:HEIGHTNAV_REFERENCE_HOUSE}/scenes
  - habitat.dataset.data_path=${oc.env:HEIGHTNAV_REFERENCE_HOUSE}/episodes/val/val.json.gz
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
