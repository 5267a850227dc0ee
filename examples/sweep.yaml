# heightnav sweep examples/sweep.yaml
out: runs/heights
policies: [frontier_greedy, oracle]
segmenters: [ground_truth]
heights_m: [0.28, 0.48, 0.88]
episodes: 40
