# Rungs 1 to 3 of the ablation, which ../segmenters.sh trains. Rung 0 is lower_bound, and rung 4 is transferred.
out: runs/benchmark
policies: [semexp, peanut, frontier]
segmenters:
  - {name: mask_rcnn, weights: runs/weights/transferred-0.28-rung1.onnx}
  - {name: mask_rcnn, weights: runs/weights/transferred-0.28-rung2.onnx}
  - {name: mask_rcnn, weights: runs/weights/transferred-0.28-rung3.onnx}
heights_m: [0.28]
episodes: 120
episodes_per_job: 120
overrides:
  - habitat.dataset.split=test
  - heightnav.camera.width_px=320
  - heightnav.camera.height_px=240
