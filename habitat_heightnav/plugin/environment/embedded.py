"""The embedded simulator, behind the parts of habitat-sim's interface that navigation tasks use."""

import math
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import quaternion
from gym import spaces
from habitat.config.default import get_agent_config
from habitat.core.registry import registry
from habitat.core.simulator import SensorSuite, SensorTypes, Simulator
from habitat.utils.geometry_utils import quaternion_from_coeff, quaternion_rotate_vector
from omegaconf import DictConfig

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Action, Pose
from habitat_heightnav.plugin.config import body_of
from habitat_heightnav.plugin.conventions import Vector, from_habitat, to_habitat, turn, yaw_and_pitch
from habitat_heightnav.sim.floor import CELL_M, Floor, Geodesics
from habitat_heightnav.sim.mesh import UnsupportedScene
from habitat_heightnav.sim.renderer import Lens
from habitat_heightnav.sim.scene import load_scene

EMBEDDED = "HeightnavEmbeddedSim-v0"
_SENSOR_TYPES = ("HabitatSimRGBSensor", "HabitatSimDepthSensor", "HabitatSimSemanticSensor")
_SAME_STOREY_M = 0.5


def check_supported(config: DictConfig) -> None:
    needs = ["sliding"] * config.habitat_sim_v0.allow_sliding + ["several agents"] * (len(config.agents) > 1)
    for name, sensor in get_agent_config(config).sim_sensors.items():
        plain = sensor.type in _SENSOR_TYPES and (sensor.sensor_subtype, sensor.noise_model) == ("PINHOLE", "None")
        if not plain or sensor.orientation[2]:
            needs.append(f"{name} other than as a pinhole camera without noise or roll")
    if needs:
        raise HeightnavError(f"the embedded simulator has no {needs[0]}; use heightnav/simulator=habitat_sim")


@dataclass
class _State:
    position: np.ndarray
    rotation: Any
    sensor_states: dict[str, "_State"] = field(default_factory=dict)


class _Agent:
    """A body, and the sensors mounted on it."""

    def __init__(self, sensors: SensorSuite) -> None:
        self._configured = {
            uuid: _State(
                np.array(sensor.config.position), turn(sensor.config.orientation[1], sensor.config.orientation[0])
            )
            for uuid, sensor in sensors.sensors.items()
        }
        self._mounts = dict(self._configured)
        self.set_state(_State(np.zeros(3), quaternion.one))

    def get_state(self) -> _State:
        return _State(self.state.position.copy(), self.state.rotation, dict(self.state.sensor_states))

    def set_state(self, state: _State, reset_sensors: bool = True, infer_sensor_states: bool = True) -> None:
        position, rotation = np.array(state.position, float), state.rotation.normalized()
        if reset_sensors:
            self._mounts = dict(self._configured)
        for uuid, sensor in () if infer_sensor_states else state.sensor_states.items():
            offset = quaternion_rotate_vector(rotation.inverse(), sensor.position - position)
            self._mounts[uuid] = _State(offset, rotation.inverse() * sensor.rotation)
        sensors = {
            uuid: _State(position + quaternion_rotate_vector(rotation, mount.position), rotation * mount.rotation)
            for uuid, mount in self._mounts.items()
        }
        self.state = _State(position, rotation, sensors)


class _Pathfinder:
    def __init__(self, floor: Floor) -> None:
        self._floor = floor

    def get_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        corners = np.array([to_habitat(self._floor.low_m), to_habitat(self._floor.high_m)])
        return corners.min(0), corners.max(0)

    def get_topdown_view(self, meters_per_pixel: float, height: float) -> np.ndarray:
        """Rows run along Habitat's z and columns along its x."""
        columns, rows = ((self._floor.high_m - self._floor.low_m)[:2] / meters_per_pixel).astype(int)
        row, column = self._floor.to_cell((self._floor.low_m[0], self._floor.high_m[1]))
        to_cells = np.array([[0, -meters_per_pixel / CELL_M, column], [meters_per_pixel / CELL_M, 0, row]])
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._floor.navigable.view(np.uint8), to_cells, (columns, rows), flags=flags) > 0

    def try_step_no_sliding(self, start: Vector, end: Vector) -> np.ndarray:
        return to_habitat((*self._floor.move(from_habitat(start)[:2], from_habitat(end)[:2]), start[1]))


@registry.register_simulator(name=EMBEDDED)
class EmbeddedSim(Simulator):
    def __init__(self, config: DictConfig) -> None:
        check_supported(config)
        sensors = get_agent_config(config).sim_sensors.values()
        self._sensor_suite = SensorSuite(registry.get_sensor(sensor.type)(sensor) for sensor in sensors)
        self._optics: dict[str, tuple[float, int, int]] = {
            uuid: (math.radians(sensor.config.hfov), sensor.config.width, sensor.config.height)
            for uuid, sensor in self._sensor_suite.sensors.items()
        }
        self._agent, self._body = _Agent(self._sensor_suite), body_of(config)
        self._scene_path, self._collided = "", False
        self.seed(config.seed)
        self.reconfigure(config)

    @property
    def sensor_suite(self) -> SensorSuite:
        return self._sensor_suite

    @property
    def action_space(self) -> spaces.Discrete:
        return spaces.Discrete(4)

    @property
    def previous_step_collided(self) -> bool:
        return self._collided

    @property
    def up_vector(self) -> np.ndarray:
        return np.array([0.0, 1.0, 0.0])

    @property
    def forward_vector(self) -> np.ndarray:
        return np.array([0.0, 0.0, -1.0])

    def seed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def reconfigure(self, config: DictConfig, episode: Any = None) -> None:
        self.habitat_config = config
        if config.scene != self._scene_path:
            scene_config = config.scene_dataset if episode is None else episode.scene_dataset_config
            self._scene = load_scene(Path(config.scene), Path(scene_config), self._body)
            self._scene_path, self.pathfinder = config.scene, _Pathfinder(self._scene.floor)
            self._geodesics = lru_cache(maxsize=8)(partial(_geodesics_to, self._scene.floor))
        agent = get_agent_config(config)
        if agent.is_set_start_state:
            if abs(agent.start_position[1] - self._scene.floor.navmesh_height_m) > _SAME_STOREY_M:
                raise UnsupportedScene(config.scene, "an episode starts on another storey")
            self._start = list(agent.start_position), list(agent.start_rotation)
        else:
            self._start = self.sample_navigable_point(), [0, 0, 0, 1]
        self.set_agent_state(*self._start)

    def reset(self) -> Any:
        self.set_agent_state(*self._start)
        return self.step(None)

    def step(self, action: int | None, *args: Any, **kwargs: Any) -> Any:
        state, self._collided = self._agent.get_state(), False
        if action == Action.FORWARD:
            x_m, y_m, z_m = from_habitat(state.position)
            aim = to_habitat((*Pose(x_m, y_m, yaw_and_pitch(state.rotation)[0]).ahead(self._body.step_m).xy_m, z_m))
            state.position = self.pathfinder.try_step_no_sliding(state.position, aim)
            self._collided = math.dist(state.position, aim) > 1e-9
        elif action in (Action.LEFT, Action.RIGHT):
            state.rotation = state.rotation * turn(self._body.turn_rad * (1 if action == Action.LEFT else -1))
        elif action not in (None, Action.STOP):
            raise ValueError(f"the embedded simulator has no action {action}")
        self._agent.set_state(state, reset_sensors=False)
        return self._sensor_suite.get_observations(self.get_sensor_observations())

    def step_physics(self, dt: float) -> None:
        """Nothing but the agent moves."""

    def get_sensor_observations(self) -> dict[str, np.ndarray]:
        renderer = self._scene.renderer
        draw = {
            SensorTypes.COLOR: renderer.colour,
            SensorTypes.DEPTH: renderer.depth_m,
            SensorTypes.SEMANTIC: renderer.instance_ids,
        }
        images = {}
        for uuid, state in self._agent.state.sensor_states.items():
            yaw_rad, pitch_rad = yaw_and_pitch(state.rotation)
            lens = Lens(from_habitat(state.position), yaw_rad, pitch_rad, *self._optics[uuid])
            images[uuid] = draw[self._sensor_suite.get(uuid).sensor_type](lens)
        return images

    def get_observations_at(
        self, position: Any = None, rotation: Any = None, keep_agent_at_new_pose: bool = False
    ) -> Any:
        before = self._agent.get_state()
        if position is not None and rotation is not None:
            self.set_agent_state(position, rotation, reset_sensors=False)
        observations = self._sensor_suite.get_observations(self.get_sensor_observations())
        if not keep_agent_at_new_pose:
            self._agent.set_state(before, reset_sensors=False)
        return observations

    def render(self, mode: str = "rgb") -> np.ndarray:
        return self.get_observations_at()[mode]

    def get_agent(self, agent_id: int = 0) -> _Agent:
        return self._agent

    def get_agent_state(self, agent_id: int = 0) -> _State:
        return self._agent.get_state()

    def set_agent_state(self, position: Any, rotation: Any, agent_id: int = 0, reset_sensors: bool = True) -> bool:
        if not isinstance(rotation, quaternion.quaternion):
            rotation = quaternion_from_coeff(rotation)
        self._agent.set_state(_State(position, rotation), reset_sensors)
        return True

    def semantic_annotations(self) -> SimpleNamespace:
        """`objects[id]` has the `semantic_id` and `category.name()` of an instance, or is None."""
        named = {
            instance.id: SimpleNamespace(
                semantic_id=instance.id, category=SimpleNamespace(name=partial(str, instance.name))
            )
            for instance in self._scene.instances
        }
        return SimpleNamespace(objects=[named.get(number) for number in range(max(named, default=-1) + 1)])

    def is_navigable(self, point: Vector) -> bool:
        floor = self._scene.floor
        return abs(point[1] - floor.navmesh_height_m) <= _SAME_STOREY_M and floor.is_navigable(from_habitat(point)[:2])

    def sample_navigable_point(self) -> list[float]:
        floor = self._scene.floor
        xy_m = floor.to_metres(self._rng.choice(np.argwhere(floor.navigable)))
        return to_habitat((*xy_m, floor.navmesh_height_m)).tolist()

    def geodesic_distance(self, position_a: Vector, position_b: Any, episode: Any = None) -> float:
        geodesics = None if episode is None else episode._shortest_path_cache
        if geodesics is None:
            geodesics = self._geodesics(np.array(position_b, float).tobytes())
        if episode is not None:
            episode._shortest_path_cache = geodesics
        return geodesics.distance_m(from_habitat(position_a)[:2])

    def get_straight_shortest_path_points(self, position_a: Vector, position_b: Vector) -> list[np.ndarray]:
        """To the reachable point nearest to `position_b`, which is usually the middle of an object."""
        floor, back = self._scene.floor, self._geodesics(np.array(position_a, float).tobytes())
        reachable_m = floor.to_metres(np.argwhere(back.field_m < np.inf))
        if not len(reachable_m):
            return []
        x_m, y_m = reachable_m[np.linalg.norm(reachable_m - from_habitat(position_b)[:2], axis=1).argmin()]
        return [to_habitat((*xy_m, position_a[1])) for xy_m in back.path_m((x_m, y_m))[::-1]]


def _geodesics_to(floor: Floor, positions: bytes) -> Geodesics:
    x, y, z = np.frombuffer(positions).reshape(-1, 3).T
    return Geodesics(floor, np.column_stack([x, -z])[np.abs(y - floor.navmesh_height_m) <= _SAME_STOREY_M])
