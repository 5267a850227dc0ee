# @package _global_
heightnav:
  policy:
    name: explore_truth

habitat:
  task:
    lab_sensors:
      true_top_down_sensor: {type: HeightnavTrueTopDownSensor}
