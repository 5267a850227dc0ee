# @package _global_
# HM3D ObjectNav v2 episodes, with the same robot as v1 (not the taller one of the 2023 challenge).

defaults:
  - /heightnav/objectnav_hm3d
  - _self_

habitat:
  dataset:
    data_path: data/datasets/objectnav/hm3d/v2/{split}/{split}.json.gz
