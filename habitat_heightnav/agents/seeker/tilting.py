"""Looking up or down for one frame, when the camera's height hides the floor ahead or a possible target."""

import math
from collections.abc import Sequence

import numpy as np

from habitat_heightnav.agents.goals import Point, Proposals, Situation
from habitat_heightnav.agents.seeker.evidence import Instance
from habitat_heightnav.core.geometry import Action, Camera

_BLIND_M = 1.6  # A camera that sees no floor nearer than this checks where it is going.
_AHEAD_M = 0.6
_FLOOR_CHECK_SPACING_M = 1.0
_LEVEL_RAD = math.radians(5)
_STEEP_RAD = math.radians(45)  # From a steeper rest, a tilt may meet the mount's limit and not come back.


def _half_height_rad(camera: Camera) -> float:
    return math.atan(camera.height_px / 2 / camera.focal_px)


class Tilt:
    def __init__(self) -> None:
        self._rest_rad: float | None = None
        self._last_m: Point = (0.0, 0.0)
        self._checked_m: list[Point] = []
        self._tried: set[Instance] = set()

    def propose(self, now: Situation, instances: Sequence[Instance]) -> Proposals:
        """Call it first on every step."""
        pitch_rad, robot_m = now.frame.camera.pitch_rad, now.frame.pose.xy_m
        if self._rest_rad is None:
            self._rest_rad, self._last_m = pitch_rad, robot_m
        moved, self._last_m = math.dist(self._last_m, robot_m) > now.body.step_m / 2, robot_m
        if abs(pitch_rad - self._rest_rad) > _LEVEL_RAD:
            yield Action.LOOK_DOWN if pitch_rad > self._rest_rad else Action.LOOK_UP
        if abs(self._rest_rad) <= _STEEP_RAD:
            yield from self._at_the_floor(now) if moved else ()
            yield from self._at_objects(now, instances)

    def _at_the_floor(self, now: Situation) -> Proposals:
        camera, pose = now.frame.camera, now.frame.pose
        blind = math.atan2(camera.height_m, _BLIND_M) > _half_height_rad(camera) - camera.pitch_rad
        ahead = tuple(
            np.rint(now.map.to_cell(pose.ahead(_AHEAD_M).xy_m)).astype(int).clip(0, np.array(now.map.shape) - 1)
        )
        unseen = blind and now.walkable[ahead] and not now.map.floor_seen[ahead]
        if unseen and all(math.dist(pose.xy_m, place_m) > _FLOOR_CHECK_SPACING_M for place_m in self._checked_m):
            self._checked_m.append(pose.xy_m)
            yield Action.LOOK_DOWN

    def _at_objects(self, now: Situation, instances: Sequence[Instance]) -> Proposals:
        camera, pose, half_rad = now.frame.camera, now.frame.pose, _half_height_rad(now.frame.camera)
        for instance in instances:
            ahead = abs(pose.bearing_to(instance.centre_m)) < camera.hfov_rad / 3
            if ahead and instance not in self._tried and instance.belief < math.inf:
                heights_m = np.sort(instance.best[0].points_m[:, 2])
                rises_m = heights_m[[len(heights_m) // 4, 3 * len(heights_m) // 4]] - camera.height_m
                low_rad, high_rad = np.arctan2(rises_m, math.dist(instance.centre_m, pose.xy_m)) - camera.pitch_rad
                if (high_rad > half_rad and low_rad > 0) or (low_rad < -half_rad and high_rad < 0):
                    self._tried.add(instance)
                    yield Action.LOOK_UP if low_rad > 0 else Action.LOOK_DOWN
