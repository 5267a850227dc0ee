"""Go to token: one prediction, then a blind drive to the named object."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from habitat_heightnav.agents.goals import Point, distance_to_m, goal_at
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Action, Body, Pose
from habitat_heightnav.core.top_down import TopDown
from habitat_heightnav.mapping.semantic_map import CELL_M
from habitat_heightnav.planning.frontiers import piece_sizes
from habitat_heightnav.planning.planner import Costs, Planner
from habitat_heightnav.planning.travel import travel_m
from habitat_heightnav.topdown.views import class_number

_MOST_STEPS = 200
_MARGIN_CELLS = 8  # Of wall all round, so that no step leaves the grid.


class TokenMap:
    """A prediction as 5 cm cells. Points are metres ahead and to the left of where it was made."""

    def __init__(self, seen: TopDown, body: Body | None = None) -> None:
        side, self._body, self._classes = round(seen.extent_m / CELL_M), body or Body(), seen.classes
        if "floor" not in seen.classes:
            raise HeightnavError("the model predicts no floor to drive on")
        self._labels = np.pad(seen.labels(side)[::-1, ::-1], _MARGIN_CELLS, constant_values=255)
        self._centre = (len(self._labels) - 1) / 2
        blocked = (self._labels != list(seen.classes).index("floor")).view(np.uint8)
        cv2.circle(blocked, (round(self._centre),) * 2, round(self._body.clearance_m / CELL_M), 0, cv2.FILLED)
        self._costs = Costs(blocked > 0, np.zeros_like(blocked, bool), np.ones_like(blocked, bool), CELL_M, self._body)

    def _cell(self, point_m: Point) -> Point:
        return self._centre + point_m[0] / CELL_M, self._centre + point_m[1] / CELL_M

    def _point_m(self, cell: np.ndarray) -> Point:
        ahead_m, left_m = ((cell - self._centre) * CELL_M).tolist()
        return ahead_m, left_m

    def locate(self, name: str, largest: bool = False) -> Point | None:
        """The centre of a class's cells, or None if it was not seen. That of two objects lies between them, unless only
        the `largest` piece is taken."""
        if (number := class_number(name, self._classes, {})) < 0:
            raise HeightnavError(f"the model has no class '{name}'; choose from {', '.join(self._classes)}")
        if not (cells := self._labels == number).any():
            return None
        if largest:
            cells = (sizes := piece_sizes(cells)) == sizes.max()
        return self._point_m(np.argwhere(cells).mean(0))

    def drive(self, point_m: Point) -> Iterator[Action]:
        """The actions to the nearest free place that can be reached, if each has exactly its nominal effect."""
        body, pose, planner = self._body, Pose(), Planner(self._body)
        places = np.argwhere(travel_m(self._costs.walkable, self._cell((0, 0)), CELL_M) < np.inf)
        goal = np.zeros(self._labels.shape, np.bool_)
        goal[tuple(nearest := places[np.hypot(*(places - self._cell(point_m)).T).argmin()])] = True
        goal_m = goal_at(distance_to_m(goal) < body.step_m / 2)
        for _ in range(_MOST_STEPS):
            planner.observe(pose)
            arrived = math.dist(pose.xy_m, self._point_m(nearest)) < body.step_m
            if arrived or (action := planner.step_towards(self._costs, goal_m, pose, self._cell(pose.xy_m))) is None:
                break
            yield action
            pose = body.after(pose, action)
        yield Action.STOP
