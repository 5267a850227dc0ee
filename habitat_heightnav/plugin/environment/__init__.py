"""What runs inside a Habitat env: the simulator, dataset, tasks, cameras, sensors and measures."""
