# @package _global_
heightnav:
  policy:
    name: oracle

habitat:
  task:
    lab_sensors:
      oracle_action_sensor: {type: HeightnavOracleActionSensor}
