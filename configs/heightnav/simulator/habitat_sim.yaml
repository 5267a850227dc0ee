# @package habitat.simulator
type: Sim-v0
habitat_sim_v0:
  # 0, or -1 on a machine without CUDA, where habitat-sim then renders with the default EGL driver.
  gpu_device_id: ${heightnav_gpu:}
