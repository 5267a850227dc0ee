"""`HeightObjectNav-v0`: Habitat's ObjectNav, with cameras at the height asked for."""

import math
from pathlib import Path
from typing import Any

from habitat.core.embodied_task import SimulatorTaskAction
from habitat.core.registry import registry
from habitat.tasks.nav.object_nav_task import ObjectNavigationTask
from omegaconf import DictConfig, OmegaConf

from habitat_heightnav.core import registry as parts
from habitat_heightnav.core.errors import UnscorableEpisode
from habitat_heightnav.core.frame import uses_ground_truth
from habitat_heightnav.plugin.config import check_camera, settings_of
from habitat_heightnav.plugin.environment.rig import CameraRig
from habitat_heightnav.sim.scene_files import missing_annotations


def goal_positions(episode: Any, distance_to: str) -> list[Any]:
    """What Habitat measures the distance to."""
    if distance_to == "POINT":
        return [goal.position for goal in episode.goals]
    return [view.agent_state.position for goal in episode.goals for view in goal.view_points]


@registry.register_task(name="HeightObjectNav-v0")
class HeightObjectNavTask(ObjectNavigationTask):
    def __init__(self, config: DictConfig, sim: Any, dataset: Any = None) -> None:
        self.settings = settings_of(config)
        check_camera(self.settings, sim.habitat_config)
        self.rig = CameraRig(sim, self.settings.camera)
        self.is_annotated = False
        self.max_steps = OmegaConf.select(config, "..environment.max_episode_steps")
        self._needs_annotations = uses_ground_truth(parts.load("segmenter", self.settings.segmenter.name))
        super().__init__(config=config, sim=sim, dataset=dataset)

    def distance_to_goal_m(self, episode: Any, position: Any) -> float:
        return float(self._sim.geodesic_distance(position, self._goal_positions, episode))

    @property
    def success_distance_m(self) -> float:
        return float(self._config.measurements.success.success_distance)

    def check_episode(self, episode: Any) -> None:
        if self._needs_annotations and not self.is_annotated:
            raise missing_annotations(Path(episode.scene_id), Path(episode.scene_dataset_config))
        # Habitat's SPL would be NaN for these, and NaN passes for success.
        self._goal_positions = goal_positions(episode, self._config.measurements.distance_to_goal.distance_to)
        distance_m = self.distance_to_goal_m(episode, episode.start_position) if self._goal_positions else math.inf
        if not 0 < distance_m < math.inf:
            raise UnscorableEpisode("it starts on its goal" if distance_m == 0 else "its goal cannot be reached")

    def reset(self, episode: Any) -> Any:
        self.is_annotated = bool(self._sim.reset()["semantic"].any() or self._sim.semantic_annotations().objects)
        self.check_episode(episode)
        self.rig.reset()
        observations = self._sim.step(None)
        observations.update(
            self.sensor_suite.get_observations(observations=observations, episode=episode, task=self, should_time=True)
        )
        for action in self.actions.values():
            action.reset(episode=episode, task=self)
        self._is_episode_active = True
        return observations


@registry.register_task_action
class HeightnavLookUpAction(SimulatorTaskAction):
    """Habitat's own look actions need magnum."""

    direction = 1

    def step(self, *args: Any, task: HeightObjectNavTask, **kwargs: Any) -> None:
        task.rig.tilt(self.direction * math.radians(self._config.tilt_angle))


@registry.register_task_action
class HeightnavLookDownAction(HeightnavLookUpAction):
    direction = -1
