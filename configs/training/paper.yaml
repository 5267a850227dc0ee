# The height-transfer authors' values, for a GPU.
architecture: r101_fpn
input_px: [640, 480]
start: detectron2://COCO-InstanceSegmentation/mask_rcnn_R_101_FPN_3x/138205316/model_final_a3ec72.pkl
loader_workers: 4
equal_budgets: false
source_only_steps: 27000

teacher: &teacher
  steps: 28500
  batch: 7
  optimiser: sgd
  rate: 0.002
  weight_decay: 0.0001
  warmup_steps: 1000
  decay: none
  regions_per_image: 256
  foreground_share: 0.25
  flip: true
base: {<<: *teacher, steps: 0}
student:
  <<: *teacher
  steps: 13870
  batch: 8
  rate: 0.0005
  warmup_steps: 0
  decay: epochs
  regions_per_image: 128
  flip: false

pais: {ema: 0.999, quality_width: 1024}
guided: {ema: 0.9996}
transferred: {ema: 0.9996, first_ema_gap: 600, bank_momentum: 0.995, bank_frames: 5548}
any_height: {ema: 0.9996}
