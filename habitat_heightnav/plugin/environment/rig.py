"""The cameras, moved together through the interface that both simulators share."""

import math
from functools import partial
from typing import Any

import numpy as np
from omegaconf import DictConfig

from habitat_heightnav.core.errors import UnscorableEpisode
from habitat_heightnav.core.geometry import Pose
from habitat_heightnav.core.top_down import ring_yaws_rad
from habitat_heightnav.plugin.config import RIG_SENSORS, body_of
from habitat_heightnav.plugin.conventions import from_habitat, turn, yaw_and_pitch
from habitat_heightnav.plugin.ring import KINDS, ring_views, uuid_of

_BIN_M = 0.02
_FLOOR_RANGE_M = (-0.5, 0.12)  # Where the floor can lie, from the navmesh.


class CameraRig:
    """Corrects for Habitat counting sensor heights from a navmesh that floats up to 0.2 m above the floor."""

    def __init__(self, sim: Any, camera: DictConfig) -> None:
        self._sim = sim
        self._height_m, self._above_floor = camera.height_m, camera.above == "floor"
        self._rest_pitch_rad, self._hfov_rad = math.radians(camera.pitch_deg), math.radians(camera.hfov_deg)
        self._probe_m = 0.9 * body_of(sim.habitat_config).height_m
        self.navmesh_above_floor_m, self.views = 0.0, ring_views(sim.habitat_config)

    def reset(self) -> None:
        self.navmesh_above_floor_m = -self._floor_from_navmesh_m()
        self.raise_to(self._height_m)

    def raise_to(self, height_m: float) -> None:
        self._up_m = height_m - self._above_floor * self.navmesh_above_floor_m
        self._mount(self._up_m, self._rest_pitch_rad)

    def tilt(self, angle_rad: float) -> None:
        self._mount(self._up_m, min(max(self._pitch_rad + angle_rad, -math.pi / 2), math.pi / 2))

    def read_pose(self) -> tuple[float, float, float]:
        """Height above the floor, pitch and field of view, with the first two read back from the simulator."""
        state = self._sim.get_agent_state()
        lens = state.sensor_states["depth"]
        height_m = float(lens.position[1] - state.position[1]) + self.navmesh_above_floor_m
        return round(height_m, 4), round(yaw_and_pitch(lens.rotation)[1], 5), self._hfov_rad

    def stance(self) -> tuple[Pose, float]:
        """Ground truth: the pose in the scene, and the height of the floor there to the nearest 5 cm."""
        state = self._sim.get_agent_state()
        x_m, y_m, z_m = from_habitat(state.position)
        return Pose(x_m, y_m, yaw_and_pitch(state.rotation)[0]), round((z_m - self.navmesh_above_floor_m) * 20) / 20

    def _mount(self, up_m: float, pitch_rad: float) -> None:
        self._pitch_rad, agent = pitch_rad, self._sim.get_agent(0)
        state = agent.get_state()
        pose_type: Any = type(state.sensor_states["depth"])
        lens = partial(pose_type, state.position + np.array([0, up_m, 0]))
        state.sensor_states = dict.fromkeys(RIG_SENSORS, lens(state.rotation * turn(0, pitch_rad)))
        for view, yaw_rad in enumerate(ring_yaws_rad(self.views)):
            state.sensor_states |= {uuid_of(view, kind): lens(state.rotation * turn(yaw_rad)) for kind in KINDS}
        agent.set_state(state, reset_sensors=False, infer_sensor_states=False)

    def _floor_from_navmesh_m(self) -> float:
        """Look straight down. The navmesh runs over low furniture, so take the lowest large surface."""
        for up_m in (self._probe_m, 0.05):
            self._mount(up_m, -math.pi / 2)
            depth_m = np.asarray(self._sim.get_sensor_observations()["depth"])[::4, ::4].ravel()
            heights_m = up_m - depth_m[depth_m > 0]
            heights_m = heights_m[(heights_m > _FLOOR_RANGE_M[0]) & (heights_m < _FLOOR_RANGE_M[1])]
            bins = ((heights_m - _FLOOR_RANGE_M[0]) / _BIN_M).astype(int)
            shares = np.bincount(bins, minlength=1) / len(depth_m)
            if shares.max() > 0.02:
                return float(np.median(heights_m[bins == np.argmax(shares >= min(0.15, shares.max()))]))
        raise UnscorableEpisode("there is no floor under its start to measure the camera's height from")
