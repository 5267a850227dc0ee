# The three maps, with the shipped model.
out: runs/top_down/navigation
policies: [frontier_greedy]
segmenters: [ground_truth]
maps: [depth, vpn, fused]
heights_m: [0.28, 0.88]
episodes: 100
overrides:
  - habitat.dataset.split=test
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
  - heightnav.ring.side_px=128
