"""The local planner: a fast-marching field from the goal, then the best of the steps that the body can take."""

import math
from collections import Counter, deque
from functools import cache

import cv2
import numpy as np
from numba import njit

from habitat_heightnav.core.geometry import Action, Body, Pose, first_action
from habitat_heightnav.core.marching import interpolate
from habitat_heightnav.planning.route import Route

# The cost of a metre, against the room left beyond the body's clearance. Contact can freeze a body in habitat-sim, so
# the margin is dear; but it is never forbidden, so that a gap that only looks too narrow is tried as a last resort.
_SPARE_M = (-0.08, 0.0, 0.05, 0.1, 0.16)
_COST = (60.0, 20.0, 5.0, 1.7, 1.0)
_UNSEEN_FLOOR_COST = 0.15
_TURN_COST_M = 0.012
_SAME_PLACE_M = 0.05
_REPEAT_COST_M = 0.4
_COLLISION_REPEATS = 100
_DITHER_STEPS, _DITHER_M = 8, 0.45


@cache
def _cost_by_room_cm(cell_m: float, body: Body) -> np.ndarray:
    return (np.interp(np.arange(256) / 100 - body.clearance_m, _SPARE_M, _COST) * cell_m).astype(np.float32)


@njit(cache=True)
def _cell_costs(
    room_m: np.ndarray, blocked: np.ndarray, floor_seen: np.ndarray, by_room_cm: np.ndarray, unseen: float
) -> np.ndarray:
    costs = np.empty_like(room_m)
    for r in range(room_m.shape[0]):
        for c in range(room_m.shape[1]):
            cost = by_room_cm[np.uint8(min(room_m[r, c] * np.float32(100) + np.float32(0.5), np.float32(255)))]
            costs[r, c] = np.float32(np.inf) if blocked[r, c] else cost if floor_seen[r, c] else cost + unseen
    return costs


class Costs:
    """What it costs to cross each cell of a grid. Layers are (R, C) bool; unknown cells count as free."""

    def __init__(
        self, obstacle: np.ndarray, suspect: np.ndarray, floor_seen: np.ndarray, cell_m: float, body: Body
    ) -> None:
        self.cell_m = cell_m
        self.room_m = cv2.distanceTransform((~(obstacle | suspect)).view(np.uint8), cv2.DIST_L2, 5) * np.float32(cell_m)
        blocked = cv2.dilate(obstacle.view(np.uint8), None).view(np.bool_)
        floor_seen, unseen = np.ascontiguousarray(floor_seen), np.float32(_UNSEEN_FLOOR_COST * cell_m)
        self.per_cell = _cell_costs(self.room_m, blocked, floor_seen, _cost_by_room_cm(cell_m, body), unseen)
        self.walkable = self.room_m >= body.clearance_m + 0.025


@njit(cache=True)
def _step_values_m(
    per_cell: np.ndarray, field_m: np.ndarray, shift: tuple[int, int], cell: tuple[float, float],
    yaws_rad: np.ndarray, cells: float,
) -> np.ndarray:  # fmt: skip
    """For each heading, the cost of one step of that many cells, plus the cost that remains after it."""
    samples, values_m = 5, np.zeros(len(yaws_rad))
    stride = cells / samples
    for number, yaw_rad in enumerate(yaws_rad):
        row, column = cell
        for _ in range(samples):
            row, column = row + stride * math.cos(yaw_rad), column + stride * math.sin(yaw_rad)
            values_m[number] += stride * interpolate(per_cell, row, column)
        values_m[number] += interpolate(field_m, row + shift[0], column + shift[1])
    return values_m


class Planner:
    """Repeating a step, or turning back again, costs more each time, which breaks cycles; a collision far more."""

    def __init__(self, body: Body) -> None:
        self._body, self._turns = body, body.turns
        self._stepped_from: Pose | None = None
        self._route: Route | None = None
        self._trail_m: deque[tuple[float, float]] = deque(maxlen=_DITHER_STEPS)
        self._repeats: Counter[tuple[int, int, int]] = Counter()
        self._last_turns = self._reversals = 0
        self.bumps_m: list[tuple[float, float]] = []  # Where unseen obstacles are taken to be.

    def _step_key(self, pose: Pose) -> tuple[int, int, int]:
        heading = round(pose.yaw_rad / self._body.turn_rad + 0.25) % len(self._turns)
        return round(pose.x_m / _SAME_PLACE_M), round(pose.y_m / _SAME_PLACE_M), heading

    def observe(self, pose: Pose) -> None:
        """Call once a step, before `step_towards`."""
        before, self._stepped_from = self._stepped_from, None
        if before is not None:
            self._repeats[self._step_key(before)] += 1
            if math.dist(before.xy_m, pose.xy_m) < 0.9 * self._body.step_m:
                self._repeats[self._step_key(pose)] += _COLLISION_REPEATS
                self.bumps_m.append(pose.ahead(self._body.clearance_m + 0.03).xy_m)

    def step_towards(self, costs: Costs, goal_m: np.ndarray, pose: Pose, cell: tuple[float, float]) -> Action | None:
        """The next action, or None if no goal can be reached.

        `goal_m` is (R, C): infinite except at goals, where it is a handicap in metres. `cell` is the pose's position.
        """
        body, per_cell, here = self._body, costs.per_cell, (round(cell[0]), round(cell[1]))
        under = per_cell[here[0] - 1 : here[0] + 2, here[1] - 1 : here[1] + 2]
        np.minimum(under, _COST[0] * costs.cell_m, out=under)  # The robot is here, whatever the map says.
        origin = round(pose.x_m / costs.cell_m - cell[0]), round(pose.y_m / costs.cell_m - cell[1])
        goal_m = np.ascontiguousarray(goal_m, np.float32)
        if (route := self._route) is None or not route.serves(per_cell, goal_m, origin, here):
            overshoot_m = body.step_m * max(3, 1.5 * per_cell[here] / costs.cell_m)
            route = Route.plan(per_cell, goal_m, origin, here, overshoot_m)
            if route.field_m[here] == np.inf:
                return None
            self._route = route
        yaws_rad, (x, y, heading) = pose.yaw_rad + np.array(self._turns) * body.turn_rad, self._step_key(pose)
        steps_m = _step_values_m(
            per_cell, route.field_m, route.shift(origin), cell, yaws_rad, body.step_m / costs.cell_m
        )
        value_m, turns = min(
            (
                step_m
                + abs(turns) * _TURN_COST_M
                + (turns * self._last_turns < 0) * self._reversals * _REPEAT_COST_M
                + self._repeats.get((x, y, (heading + turns) % len(self._turns)), 0) * _REPEAT_COST_M,
                turns,
            )
            for turns, step_m in zip(self._turns, steps_m.tolist(), strict=True)
        )
        if value_m == math.inf:
            self._route = None
            return None
        self._reversals = self._reversals + (turns * self._last_turns < 0) if turns else 0
        self._last_turns = turns
        if turns == 0:
            self._stepped_from = pose
            self._close_if_dithering(route, pose, np.add(cell, route.shift(origin)), costs.cell_m)
        return first_action(turns)

    def _close_if_dithering(self, route: Route, pose: Pose, cell: np.ndarray, cell_m: float) -> None:
        """A field can lead through a gap that no whole step fits. After many steps before it, it counts as a bump."""
        self._trail_m.append(pose.xy_m)
        if len(self._trail_m) == _DITHER_STEPS and all(math.dist(at, pose.xy_m) < _DITHER_M for at in self._trail_m):
            self._trail_m.clear()
            around = (pose.turned(turns * self._body.turn_rad).ahead(_DITHER_M).xy_m for turns in self._turns)
            self.bumps_m.append(
                min(around, key=lambda at: interpolate(route.field_m, *(cell + np.subtract(at, pose.xy_m) / cell_m)))
            )
