# @package _global_
# What the tasks share: Habitat's HM3D robot, on the embedded simulator and generated houses.

defaults:
  - /habitat/dataset: dataset_config_schema
  - /habitat/simulator/agents@habitat.simulator.agents.main_agent: agent_base
  - /habitat_baselines: habitat_baselines_rl_config_base
  - /heightnav/schema
  - /heightnav/rig
  - /heightnav/ring: none
  - /heightnav/simulator: embedded
  - /heightnav/policy: frontier_greedy
  - /heightnav/segmenter: ground_truth
  - /heightnav/map: depth
  - _self_

habitat:
  simulator:
    turn_angle: 30
    agents:
      main_agent: {height: 0.88, radius: 0.18}
    habitat_sim_v0: {allow_sliding: false}
  dataset:
    type: HeightObjectNav-v0
    split: val
    scenes_dir: ${heightnav_houses:}/scenes
    data_path: ${heightnav_houses:}/episodes/{split}/{split}.json.gz
  task:
    lab_sensors:
      camera_pose_sensor: {type: HeightnavCameraPoseSensor}
      instance_categories_sensor: {type: HeightnavInstanceCategoriesSensor}

habitat_baselines:
  evaluate: true
  verbose: false
  num_environments: 1
  load_resume_state_config: false
  tensorboard_dir: ${heightnav.out}/tensorboard
  video_dir: ${heightnav.out}/videos
  checkpoint_folder: ${heightnav.out}/checkpoints
  eval:
    # The trainer copies this over the dataset's split, so the two must follow each other.
    split: ${habitat.dataset.split}
    should_load_ckpt: false
  evaluator:
    _target_: habitat_heightnav.plugin.evaluation.evaluator.HeightnavEvaluator
  vector_env_factory:
    _target_: habitat_heightnav.plugin.evaluation.envs.EpisodeEnvFactory
  rl:
    agent:
      type: HeightnavAgentAccessMgr

# A run's files go to heightnav.out, so Hydra needs no folder for each job.
hydra:
  output_subdir: null
  run: {dir: .}
  sweep: {dir: runs/.multirun, subdir: .}
  job_logging:
    handlers:
      file: {delay: true}
    root: {handlers: [console]}
