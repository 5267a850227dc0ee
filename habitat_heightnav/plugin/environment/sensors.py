"""The task's own sensors. Habitat passes `action` to a sensor on every step, but not at reset."""

import math
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from gym import spaces
from habitat.core.registry import registry
from habitat.core.simulator import Sensor, SensorTypes

from habitat_heightnav.agents.oracle import Place, search_actions
from habitat_heightnav.core.categories import (
    CATEGORIES,
    FIRST_CATEGORY,
    NOTHING,
    SCENE_CLASSES,
    category_index,
    scene_class,
)
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Frame, segment
from habitat_heightnav.core.geometry import Action
from habitat_heightnav.core.top_down import LABEL_PX
from habitat_heightnav.mapping.mapper import Mapper
from habitat_heightnav.plugin.config import body_of
from habitat_heightnav.plugin.conventions import FrameReader, from_habitat, to_habitat, yaw_and_pitch
from habitat_heightnav.plugin.policy import make_segmenter
from habitat_heightnav.sim.overhead import classes_from_above
from habitat_heightnav.sim.scene_files import MAX_INSTANCE_ID
from habitat_heightnav.topdown.model import Vpn


def goal_index(episode: Any) -> int:
    if (index := category_index(episode.object_category)) < 0:
        raise HeightnavError(f"the goal '{episode.object_category}' is none of the categories: {', '.join(CATEGORIES)}")
    return index


def goal_instance_ids(episode: Any) -> list[int]:
    return [int(goal.object_id) for goal in episode.goals]


def instance_classes(sim: Any) -> np.ndarray:
    """Each instance id's place in `SCENE_CLASSES`, by its annotated name."""
    table = np.full(MAX_INSTANCE_ID + 1, NOTHING, np.uint8)
    for instance in sim.semantic_annotations().objects:
        if instance is not None and instance.semantic_id and instance.category is not None:
            table[instance.semantic_id] = scene_class(instance.category.name())
    return table


def instance_categories(sim: Any) -> np.ndarray:
    """Each instance id's place in `CATEGORIES`, or -1."""
    return (instance_classes(sim).astype(np.int8) - FIRST_CATEGORY).clip(-1)


class _TaskSensor(Sensor):
    cls_uuid: str
    space: spaces.Box

    def __init__(self, *, sim: Any, config: Any, task: Any, **kwargs: Any) -> None:
        self._sim, self._task = sim, task
        super().__init__(config=config)

    def _get_uuid(self, *args: Any, **kwargs: Any) -> str:
        return self.cls_uuid

    def _get_sensor_type(self, *args: Any, **kwargs: Any) -> SensorTypes:
        return SensorTypes.TENSOR

    def _get_observation_space(self, *args: Any, **kwargs: Any) -> spaces.Box:
        return self.space


@registry.register_sensor
class HeightnavCameraPoseSensor(_TaskSensor):
    """The lens's height above the floor in metres, then its pitch and horizontal field of view in radians."""

    cls_uuid = "camera_pose"
    space = spaces.Box(-math.pi, math.pi, (3,), np.float32)

    def get_observation(self, **kwargs: Any) -> np.ndarray:
        return np.array(self._task.rig.read_pose(), np.float32)


@registry.register_sensor
class HeightnavGoalCategorySensor(_TaskSensor):
    """The goal's place in `CATEGORIES`. Habitat's `objectgoal` counts in each dataset's own order."""

    cls_uuid = "goal_category"
    space = spaces.Box(0, len(CATEGORIES) - 1, (1,), np.int64)

    def get_observation(self, episode: Any, **kwargs: Any) -> np.ndarray:
        return np.array([goal_index(episode)])


@registry.register_sensor
class HeightnavInstanceCategoriesSensor(_TaskSensor):
    """Ground truth: each instance id's place in `CATEGORIES`, or -1. The goal's category holds exactly the goals."""

    cls_uuid = "instance_categories"
    space = spaces.Box(-1, len(CATEGORIES) - 1, (MAX_INSTANCE_ID + 1,), np.int8)

    def get_observation(self, episode: Any, action: Any = None, **kwargs: Any) -> np.ndarray:
        if action is None:
            self._table = instance_categories(self._sim)
            self._table[self._table == goal_index(episode)] = -1
            self._table[goal_instance_ids(episode)] = goal_index(episode)
        return self._table


@registry.register_sensor
class HeightnavOracleActionSensor(_TaskSensor):
    """Ground truth: the next action on a shortest way to the goal."""

    cls_uuid = "oracle_action"
    space = spaces.Box(0, max(Action), (1,), np.int64)

    def get_observation(self, episode: Any, action: Any = None, **kwargs: Any) -> np.ndarray:
        state = self._sim.get_agent_state()
        place = from_habitat(state.position)
        followed = action is not None and action["action"] in (self._advised, list(self._task.actions)[self._advised])
        arrived = self._task.distance_to_goal_m(episode, state.position) < self._task.success_distance_m
        if not followed or self._sim.previous_step_collided or (len(self._plan) <= 1 and not arrived):
            self._plan: deque[Action] = deque(
                search_actions(
                    place,
                    yaw_and_pitch(state.rotation)[0],
                    body_of(self._sim.habitat_config),
                    self._task.success_distance_m,
                    self._move,
                    lambda place: self._task.distance_to_goal_m(episode, to_habitat(place)),
                )
            )
        self._advised: Action = self._plan.popleft() if self._plan else Action.STOP
        return np.array([self._advised], np.int64)

    def _move(self, start: Place, end: Place) -> Place:
        start_at, end_at = to_habitat(start).astype(np.float32), to_habitat(end).astype(np.float32)
        return from_habitat(self._sim.pathfinder.try_step_no_sliding(start_at, end_at))


@registry.register_sensor
class HeightnavTrueTopDownSensor(_TaskSensor):
    """Ground truth: the square of `core.top_down`, as places in `SCENE_CLASSES`."""

    cls_uuid = "true_top_down"
    space = spaces.Box(0, len(SCENE_CLASSES) - 1, (LABEL_PX, LABEL_PX), np.uint8)

    def get_observation(self, episode: Any, **kwargs: Any) -> np.ndarray:
        pose, floor_m = self._task.rig.stance()
        return classes_from_above(Path(episode.scene_id), Path(episode.scene_dataset_config), floor_m).around(pose)


class _SegmentingSensor(_TaskSensor):
    def __init__(self, *, sim: Any, config: Any, task: Any, **kwargs: Any) -> None:
        super().__init__(sim=sim, config=config, task=task)
        self._segmenter, self._read_frame = make_segmenter(task.settings), FrameReader(sim.habitat_config)

    def _frame(self, observations: Any, **kwargs: Any) -> Frame:
        # Habitat hands a task sensor only the simulator's images, not what the other task sensors report.
        others = {
            uuid: self._task.sensor_suite.get(uuid).get_observation(observations=observations, **kwargs)
            for uuid in ("gps", "compass", "camera_pose", "instance_categories")
        }
        return self._read_frame({**observations, **others})


@registry.register_sensor
class HeightnavVpnSensor(_SegmentingSensor):
    """The same square as `heightnav.vpn_weights` predicts it from the ring, as places in that model's classes."""

    cls_uuid = "vpn_top_down"

    def __init__(self, *, sim: Any, config: Any, task: Any, **kwargs: Any) -> None:
        self._model = Vpn(task.settings.vpn_weights)
        self.space = spaces.Box(0, len(self._model.card.classes) - 1, (LABEL_PX, LABEL_PX), np.uint8)
        super().__init__(sim=sim, config=config, task=task)
        self._model.check_ring(task.rig.views, task.settings.ring.hfov_deg)
        self._model.check_segmenter(self._segmenter.categories)

    def get_observation(self, **kwargs: Any) -> np.ndarray:
        ring, masked = self._frame(**kwargs).ring, "semantic" in self._model.card.modalities
        return self._model.predict(ring, [segment(self._segmenter, view) for view in ring if masked]).labels(LABEL_PX)


@registry.register_sensor
class HeightnavSemanticMapSensor(_SegmentingSensor):
    """The map around the agent, built from depth with the configured segmenter. See `SemanticMap.around`."""

    cls_uuid = "semantic_map"

    def __init__(self, *, sim: Any, config: Any, task: Any, **kwargs: Any) -> None:
        camera = task.settings.camera
        self.space = spaces.Box(
            0, 255, (config.rows or camera.height_px, config.columns or camera.width_px, 3 + len(CATEGORIES)), np.uint8
        )
        super().__init__(sim=sim, config=config, task=task)

    def get_observation(self, action: Any = None, **kwargs: Any) -> np.ndarray:
        if action is None:
            self._mapper = Mapper(body_of(self._sim.habitat_config))
        frame = self._frame(action=action, **kwargs)
        self._mapper.update(frame, segment(self._segmenter, frame))
        return self._mapper.map.around(frame.pose, self.space.shape[:2])
