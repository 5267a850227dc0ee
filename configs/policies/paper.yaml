# The published networks and schedules. The authors' checkpoints are read with these designs.
views: 3000

semexp:
  design: &goal_network
    side_px: 240
    pool: 1
    categories: [chair, sofa, plant, bed, toilet, tv_monitor, table, "", sink, "", "", "", "", "", "", ""]
    layers: {widths: [32, 64, 128, 64, 32], hidden: 256, first_pool: 2}
  ppo: &ppo
    steps: 10_000_000
    envs: 25
    rollout: 20
    epochs: 4
    minibatches: 12
    rate: 2.5e-5
    decay: false
    gamma: 0.99
    gae: false
    entropy: 0.001
frontier:
  design:
    <<: *goal_network
    pool: 2
  ppo: *ppo
peanut:
  design:
    side_px: 720
    pool: 1
    around_start: true
    categories: [chair, sofa, plant, bed, toilet, tv_monitor, fireplace, bathtub, "", ""]
    layers:
      stem: [32, 32, 64]
      planes: [64, 128, 256, 512]
      blocks: [3, 4, 6, 3]
      strides: [1, 2, 1, 1]
      dilations: [1, 1, 2, 4]
      head: 512
  episodes: 4000
  snapshots: 10
  snapshot_steps: 25
  steps: 60_000
  batch: 8
  rate: 5.0e-4
  muon: false
  hidden_share: 0
