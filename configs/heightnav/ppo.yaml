# @package _global_
# habitat-baselines' own PPO policy, trainer and evaluator on our task, with our map among the observations.

defaults:
  - /heightnav/objectnav
  - /habitat/task/lab_sensors@habitat.task.lab_sensors.semantic_map_sensor: semantic_map_sensor
  - _self_

heightnav:
  out: runs/ppo
  camera: {width_px: 160, height_px: 120}

habitat:
  task:
    lab_sensors:
      # The stock encoder stacks its images, so the map takes the camera's size.
      semantic_map_sensor: {rows: 0, columns: 0}
  gym:
    # Ground truth reaches the policy only through the segmenter that feeds the map.
    obs_keys: [rgb, depth, semantic_map, gps, compass, objectgoal, camera_pose]

habitat_baselines:
  log_file: ${heightnav.out}.log
  evaluator:
    _target_: habitat_baselines.rl.ppo.habitat_evaluator.HabitatEvaluator
  vector_env_factory:
    _target_: habitat_baselines.common.HabitatVectorEnvFactory
  rl:
    agent:
      type: SingleAgentAccessMgr
    ppo:
      num_mini_batch: 1
    policy:
      main_agent:
        name: PointNavResNetPolicy
