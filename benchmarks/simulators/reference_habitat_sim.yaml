# The reference house, in habitat-sim.
out: runs/policies/reference_habitat_sim
policies: [semexp, peanut, frontier, seeker]
segmenters: [ground_truth]
heights_m: [0.28]
overrides:
  - habitat.dataset.scenes_dir=${oc.env:HEIGHTNAV_REFERENCE_HOUSE}/scenes
  - habitat.dataset.data_path=${oc.env:HEIGHTNAV_REFERENCE_HOUSE}/episodes/val/val.json.gz
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
  - heightnav/simulator=habitat_sim
