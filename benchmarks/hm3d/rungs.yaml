# Rungs 1 to 3 of the ablation. Rung 0 is lower_bound, and rung 4 is transferred.
config: heightnav/objectnav_hm3d
out: runs/hm3d
policies: [semexp, peanut, frontier]
segmenters:
  - {name: mask_rcnn, weights: data/heightnav_weights/transferred-0.28-rung1.onnx}
  - {name: mask_rcnn, weights: data/heightnav_weights/transferred-0.28-rung2.onnx}
  - {name: mask_rcnn, weights: data/heightnav_weights/transferred-0.28-rung3.onnx}
heights_m: [0.28]
episodes: 500
overrides:
  - heightnav.camera.above=navmesh
workers: 2
