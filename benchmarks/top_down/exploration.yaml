# Table V. The first model is the published design, which top_down_tables.py trains; the second is ours, as shipped.
config: heightnav/explore
out: runs/top_down/exploration
policies:
  - explore_random
  - explore_imitation
  - {name: explore_vpn, weights: runs/top_down/vpn-4-depth-floor.onnx, remember: false}
  - {name: explore_vpn, weights: runs/top_down/vpn-4-depth-floor.onnx}
  - {name: explore_vpn, remember: false}
  - explore_vpn
  - explore_truth
heights_m: [0.88]
episodes: 60
overrides:
  - habitat.dataset.split=test
