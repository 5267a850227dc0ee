# @package _global_
# HM3D ObjectNav v1 on habitat-sim, in the folders that Habitat's own instructions use.

defaults:
  - /heightnav/objectnav
  - override /heightnav/simulator: habitat_sim
  - _self_

habitat:
  dataset:
    scenes_dir: data/scene_datasets
    data_path: data/datasets/objectnav/hm3d/v1/{split}/{split}.json.gz

# The shipped weights know only generated houses.
heightnav:
  weights: data/heightnav_weights
  policy_weights: data/heightnav_weights
  vpn_weights: data/heightnav_weights
