# The published sizes and schedules, for a GPU.
vpn: &vpn
  network: vpn
  modalities: [depth, semantic]
  views: 4
  heights_m: [0.88]
  input_px: 400
  map_px: 25
  layers: {relation: 625, pooled: 512, head: 512}
  masks: labels
  mask_weights: shipped
  class_table: null
  keep: []
  training: &training
    steps: 0
    epochs: 40
    batch: 48
    rate: 2.0e-4
    muon: false
    drop_at: 0.25
    keep_best: true
    pretrained: true
    symmetries: false
    hidden_share: 0
    balance: 0
  adaptation:
    steps: 150_000
    horizon: 250_000
    batch: 20
    side_px: 128
    widths: [64, 128, 256, 512]
    rate: 2.5e-4
    discriminator_rate: 3.0e-6
    weight: 0.001
vpn_no_transformer: {<<: *vpn, network: no_transformer}
vpn_late_fusion: {<<: *vpn, network: late_fusion}
vpn_top_view: {<<: *vpn, network: no_transformer, modalities: [top], views: 1}
vpn_xfork:
  <<: *vpn
  network: xfork
  modalities: [rgb]
  input_px: 256
  layers: {widths: [64, 128, 256, 512, 512, 512, 512, 512], dropout: 0.5}
vpn_geometric: {<<: *vpn, network: geometric, map_px: 48, layers: {map_widths: [64, 128, 256]}}
vpn_imitation:
  <<: *vpn
  network: imitation
  modalities: [depth]
  map_px: 29
  layers: {head: 64}
  training: {<<: *training, symmetries: true, keep_best: false}
# Ours, at a size to match.
vpn_any_height: &ours
  <<: *vpn
  network: any_height
  modalities: [rgb, semantic]
  masks: ground_truth
  heights_m: [0.28, 0.58, 0.88, 1.18]
  input_px: 384
  map_px: 96
  layers: {rectified_px: 192, widths: [32, 64, 128, 256], map_widths: [64, 96, 128, 256]}
  training: {<<: *training, rate: 2.0e-3, muon: true, drop_at: null, symmetries: true, hidden_share: 0.1, balance: 0.25}
vpn_free_space: {<<: *ours, modalities: [depth], keep: [floor]}
