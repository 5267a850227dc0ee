"""An episode on a floor plan. Rays uncover the map, and the agent's own planner drives, on cells twice as wide."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numba import njit

from habitat_heightnav.agents.exploring import goal_near
from habitat_heightnav.agents.goals import Point, distance_to_m
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Action, Body, Camera, Pose
from habitat_heightnav.core.marching import march
from habitat_heightnav.mapping.semantic_map import CELL_M, SemanticMap
from habitat_heightnav.planning.planner import Costs, Planner
from habitat_heightnav.planning.travel import halved
from habitat_heightnav.training.policies.floor_plans import OPAQUE, SOLID, FloorPlan

MAX_STEPS = 500
_BODY, _CAMERA = Body(), Camera(0.88)
_WIDE_CELL_M = 2 * CELL_M
_BORDER_CELLS = 16
_LEAST_START_M = 2.0
_SEES_PAST_M = (0.2, 0.5, 5.0, 5.0)  # How far a camera sees beyond the edge of low furniture: its height, in effect.
_STEPS_PER_COSTS = 3
_TRIES = 200


@njit(cache=True)
def _look(
    cells: np.ndarray, row: float, column: float, yaw_rad: float, hfov_rad: float, reach: float, past: float,
    obstacle: np.ndarray, explored: np.ndarray, categories: np.ndarray,
) -> int:  # fmt: skip
    """Copy what is in view from the plan to the map, and return the bits that were new. Distances are in cells."""
    found = 0
    for angle in np.linspace(yaw_rad - hfov_rad / 2, yaw_rad + hfov_rad / 2, int(1.2 * hfov_rad * reach)):
        down, across, end, distance = math.cos(angle), math.sin(angle), reach, 0.0
        while distance < end:
            r, c = int(row + 0.5 + distance * down), int(column + 0.5 + distance * across)
            if not (0 <= r < cells.shape[0] and 0 <= c < cells.shape[1]):
                break
            bits = cells[r, c]
            if bits:
                if not explored[r, c]:
                    found |= bits
                    obstacle[r, c] = bits & SOLID > 0
                    for index in range(len(categories)):
                        categories[index, r, c] = bits >> index & 1
                if bits & SOLID:
                    end = min(end, distance + (0 if bits & OPAQUE else past))
            explored[r, c] = True
            distance += 0.8
    return found


def _turned(plan: FloorPlan, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """At any angle, as an episode's frame is, and perhaps mirrored. The sides are even."""
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)
    matrix[0] *= rng.choice([-1, 1])
    corners = np.array([(x, y) for x in (0, plan.cells.shape[1]) for y in (0, len(plan.cells))]) @ matrix[:, :2].T
    matrix[:, 2] = _BORDER_CELLS - corners.min(0)
    size = tuple((np.ptp(corners, axis=0) // 2 + _BORDER_CELLS).astype(int) * 2)
    return (
        cv2.warpAffine(plan.cells, matrix, size, flags=cv2.INTER_NEAREST, borderValue=SOLID | OPAQUE),
        cv2.warpAffine(plan.in_reach, matrix, size, flags=cv2.INTER_NEAREST),
    )


class Walk:
    """`cells` is the whole plan, on the grid of `map`. `found` is set once the target has been in view."""

    def __init__(self, plans: Sequence[FloorPlan], targets: Sequence[str], rng: np.random.Generator) -> None:
        start = next(filter(None, (self._place(plans, targets, rng) for _ in range(_TRIES))), None)
        if start is None:
            raise HeightnavError(f"the training scenes have no {', '.join(targets)} that can be reached")
        self.map = SemanticMap.blank(-2 * np.array(start), self.cells.shape)
        self.pose, self.steps, self.found, self.walked_m = Pose(), 0, False, 0.0
        self.shortest_m = self.left_m
        self._planner, self._past_cells = Planner(_BODY), rng.choice(_SEES_PAST_M) / CELL_M
        self.visits = np.zeros(self._left_m.shape, np.float32)
        self._observe()

    def _place(self, plans: Sequence[FloorPlan], targets: Sequence[str], rng: np.random.Generator) -> tuple[int, ...]:
        """Draw a plan and a target, and return a start on the wide grid, or nothing. Far starts are likelier."""
        plan, self.target = plans[rng.integers(len(plans))], targets[rng.integers(len(targets))]
        self._bit = 1 << category_index(self.target)
        if not (plan.in_reach & self._bit).any():
            return ()
        self.cells, in_reach = _turned(plan, rng)
        self._room_m = distance_to_m(self.cells & SOLID > 0)
        costs = np.where(halved(self._room_m > _BODY.clearance_m / 2), np.float32(_WIDE_CELL_M), np.float32(np.inf))
        room_m = self._room_m[::2, ::2]
        goals = (in_reach[::2, ::2] & self._bit > 0) & (room_m >= _BODY.clearance_m)
        self._left_m = march(costs, np.where(goals, 0, np.inf))
        starts = np.flatnonzero((room_m >= 0.35) & (self._left_m >= _LEAST_START_M) & (self._left_m < np.inf))
        if not len(starts):
            return ()
        weights = self._left_m.ravel()[starts].astype(float)
        return np.unravel_index(rng.choice(starts, p=weights / weights.sum()), room_m.shape)

    def _cell(self, pose: Pose) -> tuple[int, int]:
        row, column = self.map.to_cell(pose.xy_m)
        return round(row), round(column)

    @property
    def left_m(self) -> float:
        """The true walking distance to the target."""
        row, column = self._cell(self.pose)
        return float(self._left_m[row // 2, column // 2])

    def _observe(self) -> None:
        m, (row, column) = self.map, self._cell(self.pose)
        view = self.pose.yaw_rad, _CAMERA.hfov_rad, _CAMERA.max_depth_m / CELL_M, self._past_cells
        new = _look(self.cells, *m.to_cell(self.pose.xy_m), *view, m.obstacle, m.explored, m.categories)
        self.found |= bool(new & self._bit)
        cv2.circle(m.visited.view(np.uint8), (column, row), round(_BODY.radius_m / CELL_M), 1, cv2.FILLED)
        self.visits[row // 2, column // 2] += 1

    def known(self) -> SemanticMap:
        return self.map.known_part()

    def _aim(self, point_m: Point, radius_m: float) -> tuple[SemanticMap, Costs, np.ndarray]:
        """The known map, aligned with the wide grid, and the costs and the goal on that grid."""
        known = self.known()
        known = known.view(tuple(known.origin % 2), known.shape)
        obstacle = halved(known.obstacle)
        costs = Costs(obstacle, obstacle, known.explored[::2, ::2], _WIDE_CELL_M, _BODY)
        return known, costs, np.ascontiguousarray(goal_near(known, point_m, radius_m)[::2, ::2])

    def go(self, point_m: Point, radius_m: float, steps: int, until_found: bool = True) -> None:
        """Take that many steps towards a point, or fewer if it is reached or there is no way; at least one."""
        stale = True
        for number in range(min(steps, MAX_STEPS - self.steps)):
            if stale or number % _STEPS_PER_COSTS == 0:
                known, costs, goal_m = self._aim(point_m, radius_m)
            row, column = (value / 2 for value in known.to_cell(self.pose.xy_m))
            self._planner.observe(self.pose)
            there = goal_m[round(row), round(column)] == 0
            action = None if there else self._planner.step_towards(costs, goal_m, self.pose, (row, column))
            if action is None and number:
                return
            stale = not self._act(action or Action.LEFT)
            if action is None or (self.found and until_found):
                return

    def _act(self, action: Action) -> bool:
        """False if it bumped into something, which it then knows of."""
        self.steps += 1
        if action != Action.FORWARD:
            self.pose = self.pose.turned(_BODY.turn_rad * (1 if action == Action.LEFT else -1))
        else:
            way = [self._cell(self.pose.ahead(share * _BODY.step_m)) for share in (0.5, 1)]
            if blocked := [cell for cell in way if self._room_m[cell] <= _BODY.clearance_m / 2]:
                self.map.obstacle[blocked[0]] = True
                return False
            self.pose, self.walked_m = self.pose.ahead(_BODY.step_m), self.walked_m + _BODY.step_m
        self._observe()
        return True
