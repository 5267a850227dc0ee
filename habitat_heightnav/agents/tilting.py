"""Looking up or down for one frame, when the camera's height hides the floor ahead or a possible target."""

import math
from collections.abc import Sequence

import numpy as np

from habitat_heightnav.agents.evidence import Instance
from habitat_heightnav.agents.goals import Point, Proposals, Situation
from habitat_heightnav.core.geometry import Action

_BLIND_M = 1.6  # A camera that sees no floor nearer than this checks where it is going.
_AHEAD_M = 0.6
_FLOOR_CHECK_SPACING_M = 1.0
_LEVEL_RAD = math.radians(5)


class Tilt:
    def __init__(self) -> None:
        self._rest_rad: float | None = None
        self._last_m: Point = (0.0, 0.0)
        self._checked_m: list[Point] = []
        self._tried: set[Instance] = set()

    def propose(self, now: Situation, instances: Sequence[Instance]) -> Proposals:
        camera, pose = now.frame.camera, now.frame.pose
        if self._rest_rad is None:
            self._rest_rad, self._last_m = camera.pitch_rad, pose.xy_m
        moved, self._last_m = math.dist(self._last_m, pose.xy_m) > now.body.step_m / 2, pose.xy_m
        if abs(off_rad := camera.pitch_rad - self._rest_rad) > _LEVEL_RAD:
            yield Action.LOOK_DOWN if off_rad > 0 else Action.LOOK_UP
        if abs(self._rest_rad) > math.pi / 4:  # From there a tilt may meet the mount's limit, and not come back.
            return
        half_rad = math.atan(camera.height_px / 2 / camera.focal_px)

        row, column = now.map.to_cell(pose.ahead(_AHEAD_M).xy_m)
        blind = math.atan2(camera.height_m, _BLIND_M) > half_rad - camera.pitch_rad
        if moved and blind and not now.map.floor_seen[round(row), round(column)] and now.walkable[round(row), round(column)]:
            if all(math.dist(pose.xy_m, place_m) > _FLOOR_CHECK_SPACING_M for place_m in self._checked_m):
                self._checked_m.append(pose.xy_m)
                yield Action.LOOK_DOWN

        for instance in instances:
            ahead = abs(pose.bearing_to(instance.centre_m)) < camera.hfov_rad / 3
            if ahead and instance not in self._tried and instance.belief < math.inf:
                rises_m = np.quantile(instance.best[0].points_m[:, 2], [0.25, 0.75]) - camera.height_m
                low_rad, high_rad = np.arctan2(rises_m, math.dist(instance.centre_m, pose.xy_m)) - camera.pitch_rad
                if (high_rad > half_rad and low_rad > 0) or (low_rad < -half_rad and high_rad < 0):
                    self._tried.add(instance)
                    yield Action.LOOK_UP if low_rad > 0 else Action.LOOK_DOWN
