# @package _global_
# Habitat's HM3D ObjectNav protocol, on the embedded simulator and generated houses.

defaults:
  - /habitat: habitat_config_base
  - /habitat/task: objectnav
  - /heightnav/base
  - /habitat/task/measurements@habitat.task.measurements.collisions: collisions
  - _self_

habitat:
  environment:
    max_episode_steps: 500
  task:
    type: HeightObjectNav-v0
    success_measure: success
    actions:
      look_up: {type: HeightnavLookUpAction}
      look_down: {type: HeightnavLookDownAction}
    lab_sensors:
      goal_category_sensor: {type: HeightnavGoalCategorySensor}
    measurements:
      failure: {type: HeightnavFailure}

habitat_baselines:
  eval_keys_to_include_in_name: [success]
