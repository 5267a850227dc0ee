# The figures for generated houses in docs/benchmarks.md: heightnav sweep benchmarks/heights.yaml
policies: [frontier_greedy]
segmenters: [ground_truth]
heights_m: [0.28, 0.88, 1.18]
episodes: 200
overrides:
  - habitat.dataset.split=test
