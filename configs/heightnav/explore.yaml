# @package _global_
# Coverage in 300 moves, as in the VPN paper.

defaults:
  - /habitat: habitat_config_base
  - /habitat/task: task_config_base
  - /habitat/task/lab_sensors: [gps_sensor, compass_sensor]
  - /heightnav/base
  - override /heightnav/ring: four
  - override /heightnav/policy: explore_vpn
  - _self_

habitat:
  environment:
    max_episode_steps: 300
  task:
    type: HeightExplore-v0
    actions:
      done: {type: StopAction}
      forward: {type: HeightnavForwardAction}
      back: {type: HeightnavBackAction}
      left_forward: {type: HeightnavLeftForwardAction}
      right_forward: {type: HeightnavRightForwardAction}
    measurements:
      coverage: {type: HeightnavCoverage}

# The main camera serves only for videos.
heightnav:
  camera: {width_px: 160, height_px: 120}
  ring: {side_px: 64}

habitat_baselines:
  eval_keys_to_include_in_name: [coverage.m2]
