"""Habitat's conventions, converted once. It has y up and -z forward, GPS positive to the right, and depth in [0, 1]."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import quaternion
from habitat.config.default import get_agent_config
from numba import njit
from omegaconf import DictConfig

from habitat_heightnav.core.frame import Frame, GroundTruth, no_depth
from habitat_heightnav.core.geometry import Action, Camera, Pose
from habitat_heightnav.core.top_down import ring_yaws_rad
from habitat_heightnav.plugin.ring import KINDS, ring_views, uuid_of

Vector = Sequence[float] | np.ndarray


def from_habitat(position: Vector) -> tuple[float, float, float]:
    return float(position[0]), -float(position[2]), float(position[1])


def to_habitat(point_m: Vector) -> np.ndarray:
    return np.array([point_m[0], point_m[2], -point_m[1]])


def yaw_and_pitch(rotation: Any) -> tuple[float, float]:
    """Of a quaternion without roll. A yaw of 0 faces our +x; this holds when looking straight down, too."""
    w, x, y, z = rotation.components
    yaw_rad = math.atan2(1 - 2 * (y * y + z * z), 2 * (x * z - w * y))
    return yaw_rad, math.atan2(2 * (w * x - y * z), 1 - 2 * (x * x + z * z))


def turn(yaw_rad: float = 0.0, pitch_rad: float = 0.0) -> Any:
    """The quaternion that turns left and then looks up."""
    left = quaternion.quaternion(math.cos(yaw_rad / 2), 0, math.sin(yaw_rad / 2), 0)
    return left * quaternion.quaternion(math.cos(pitch_rad / 2), math.sin(pitch_rad / 2), 0, 0)


def in_episode_frame(episode: Any, position: Vector) -> tuple[float, float]:
    """A position of the scene in the frame of the agent's poses, which begins where and how the episode does."""
    x, y, z, w = episode.start_rotation
    start = Pose(
        *from_habitat(episode.start_position)[:2], yaw_and_pitch(quaternion.quaternion(w, x, y, z).normalized())[0]
    )
    xy_m = from_habitat(position)[:2]
    return Pose(yaw_rad=start.bearing_to(xy_m)).ahead(math.dist(start.xy_m, xy_m)).xy_m


@njit(cache=True)
def _depth_in_metres(depth: np.ndarray, low: float, high: float, offset_m: float, scale_m: float) -> np.ndarray:
    metres = np.empty(depth.shape, np.float32)
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            value = depth[v, u]
            metres[v, u] = (
                np.float32(0) if value <= low else np.float32(np.inf) if value >= high else offset_m + scale_m * value
            )
    return metres


class _DepthReader:
    def __init__(self, sensor: DictConfig) -> None:
        self.range_m = low_m, high_m = sensor.min_depth, sensor.max_depth
        coding = [0, 1, low_m, high_m - low_m] if sensor.normalize_depth else [low_m, high_m, 0, 1]
        self._coding = np.array(coding, np.float32)

    def __call__(self, depth: np.ndarray | None, rgb: np.ndarray) -> np.ndarray:
        if depth is None:
            return no_depth(*rgb.shape[:2])
        return _depth_in_metres(np.ascontiguousarray(depth[..., 0], np.float32), *self._coding)


class FrameReader:
    """Turns the observations of our tasks into frames."""

    def __init__(self, simulator: DictConfig) -> None:
        sensors, self._views = get_agent_config(simulator).sim_sensors, ring_views(simulator)
        self._depth = _DepthReader(sensors.depth_sensor)
        if self._views:
            self._ring_depth = _DepthReader(sensor := sensors[uuid_of(0, "depth")])
            self._ring_hfov_rad = math.radians(sensor.hfov)

    def _ring(self, observations: Mapping[str, np.ndarray], height_m: float, pose: Pose) -> Iterator[Frame]:
        for view, yaw_rad in enumerate(ring_yaws_rad(self._views).tolist()):
            rgb, depth, ids = (observations.get(uuid_of(view, kind)) for kind in KINDS)
            assert rgb is not None
            camera = Camera(height_m, 0.0, self._ring_hfov_rad, rgb.shape[1], rgb.shape[0], *self._ring_depth.range_m)
            truth = None if ids is None else GroundTruth(ids[..., 0], observations["instance_categories"])
            yield Frame(rgb, self._ring_depth(depth, rgb), camera, pose.turned(yaw_rad), truth)

    def __call__(self, observations: Mapping[str, np.ndarray]) -> Frame:
        rgb, gps = observations["rgb"], observations["gps"]
        height_m, pitch_rad, hfov_rad = observations["camera_pose"].tolist()
        truth = None
        if "semantic" in observations:
            best = Action(int(observations["oracle_action"][0])) if "oracle_action" in observations else None
            ids, categories = observations["semantic"][..., 0], observations["instance_categories"]
            truth = GroundTruth(ids, categories, best, observations.get("true_top_down"))
        forward_m, right_m = (gps[0], gps[1]) if len(gps) == 2 else (-gps[2], gps[0])
        pose = Pose(float(forward_m), -float(right_m), float(observations["compass"][0]))
        camera = Camera(height_m, pitch_rad, hfov_rad, rgb.shape[1], rgb.shape[0], *self._depth.range_m)
        ring = list(self._ring(observations, height_m, pose)) if self._views else ()
        return Frame(rgb, self._depth(observations.get("depth"), rgb), camera, pose, truth, ring)
