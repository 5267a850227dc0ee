# For one CPU core each: coarse maps, narrow networks and higher rates.
views: 500

semexp:
  design: &goal_network
    side_px: 32
    pool: 8
    categories: &categories
      [chair, sofa, plant, bed, toilet, tv_monitor, table, sink, counter, bathtub, shower, chest_of_drawers]
    layers: {widths: [16, 32, 32, 32, 16], hidden: 128, first_pool: 1}
  ppo: &ppo
    steps: 1_000_000
    envs: 32
    rollout: 8
    epochs: 4
    minibatches: 4
    rate: 1.0e-3
    decay: true
    gamma: 0.6
    gae: true
    entropy: 0.001
frontier:
  design:
    <<: *goal_network
    pool: 12
  ppo: *ppo
peanut:
  design:
    side_px: 64
    pool: 6
    categories: *categories
    layers:
      stem: [16, 16, 32]
      planes: [16, 16, 24, 24]
      blocks: [1, 1, 2, 1]
      strides: [1, 1, 1, 1]
      dilations: [1, 1, 2, 4]
      head: 24
  episodes: 1200
  snapshots: 12
  snapshot_steps: 12
  steps: 2000
  batch: 32
  rate: 4.0e-3
  muon: true
  hidden_share: 0.25
