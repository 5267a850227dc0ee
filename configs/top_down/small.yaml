# For one CPU core. All but vpn_any_height, which is shipped, see the same number of samples.
vpn: &vpn
  network: vpn
  modalities: [depth, semantic]
  views: 4
  heights_m: [0.88]
  input_px: 64
  map_px: 24
  layers: {widths: [16, 32], blocks: 1, relation: 256, pooled: 8, head: 48}
  masks: labels
  mask_weights: shipped
  class_table: null
  keep: []
  training: &training
    steps: 1200
    epochs: 0
    batch: 16
    rate: 8.0e-3
    muon: true
    drop_at: null
    keep_best: false
    pretrained: false
    symmetries: true
    hidden_share: 0
    balance: 0
  adaptation:
    steps: 250
    horizon: 400
    batch: 16
    side_px: 48
    widths: [16, 32, 64, 64]
    rate: 2.5e-3
    discriminator_rate: 4.0e-4
    weight: 0.01
vpn_no_transformer: {<<: *vpn, network: no_transformer}
vpn_late_fusion: {<<: *vpn, network: late_fusion}
vpn_top_view: {<<: *vpn, network: no_transformer, modalities: [top], views: 1, input_px: 96}
vpn_xfork: {<<: *vpn, network: xfork, modalities: [rgb], layers: {widths: [16, 32, 48, 64, 64, 64], dropout: 0.1}}
vpn_geometric: {<<: *vpn, network: geometric, map_px: 48, layers: {map_widths: [16, 32, 48]}}
vpn_imitation:
  <<: *vpn
  network: imitation
  modalities: [depth]
  map_px: 29
  layers: {widths: [16, 32, 32], blocks: 1, head: 64}
vpn_any_height: &ours
  <<: *vpn
  network: any_height
  modalities: [rgb, semantic]
  masks: ground_truth
  heights_m: [0.28, 0.58, 0.88, 1.18]
  input_px: 128
  map_px: 48
  layers: {rectified_px: 64, widths: [16, 32, 48], map_widths: [32, 48, 64]}
  training: {<<: *training, steps: 9000, hidden_share: 0.1, balance: 0.25}
vpn_free_space:
  <<: *ours
  modalities: [depth]
  keep: [floor]
  input_px: 64
  layers: {rectified_px: 32, widths: [8, 16], map_widths: [16, 32, 48]}
  training: *training
