"""Registers the task, simulator, sensors, policy and configs with Habitat. Import this before `habitat`."""

from habitat_heightnav.plugin.stand_in import import_habitat

import_habitat()

from habitat_heightnav.plugin.config import load_config  # noqa: E402
from habitat_heightnav.plugin.environment import dataset, embedded, explore, failure, sensors, task  # noqa: E402, F401
from habitat_heightnav.plugin.policy import HabitatAgent  # noqa: E402

__all__ = ["HabitatAgent", "load_config"]
