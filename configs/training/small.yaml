# For two CPU cores. No COCO weights exist for this model, so a base trained at the source height takes their place.
architecture: small
input_px: [256, 192]
start: imagenet
loader_workers: 0
equal_budgets: true
source_only_steps: ${teacher.steps}

base: &base
  steps: 8500
  batch: 16
  optimiser: muon
  rate: 0.003
  weight_decay: 0.05
  warmup_steps: 100
  decay: linear
  clip_norm: 5
  regions_per_image: 32
  foreground_share: 0.5
  masks_per_image: 3
  frozen: [stem, blocks.0]
  update_norms: true
  repeat_below: 0.2
  flip: true
  zoom: 0.3
  colour: 0.3
teacher: &teacher
  <<: *base
  steps: 1000
  rate: 0.001
  warmup_steps: 20
  update_norms: false
  frozen: [stem, blocks.0, blocks.1, blocks.2]
student:
  <<: *teacher
  rate: 0.00025  # A quarter of the teacher's, as in the paper.

pais: {ema: 0.986, quality_width: 64}
guided: {ema: 0.9945}
transferred: {ema: 0.9945, first_ema_gap: 43, bank_momentum: 0.93, bank_frames: 800}
any_height: {ema: 0.9945}
