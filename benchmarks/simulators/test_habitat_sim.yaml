# The first of the test episodes, in habitat-sim.
out: runs/policies/test_habitat_sim
policies: [seeker]
segmenters: [ground_truth]
heights_m: [0.28]
episodes: 60
overrides:
  - habitat.dataset.split=test
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
  - heightnav/simulator=habitat_sim
