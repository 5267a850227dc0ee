"""The way to a mapped target, and the stop beside it."""

import cv2
import numpy as np

from habitat_heightnav.agents.goals import (
    Point,
    Proposals,
    Situation,
    discs,
    distance_to_m,
    goal_at,
    turns_to_look_around,
)
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.geometry import Action
from habitat_heightnav.mapping.mapper import REACH_M
from habitat_heightnav.mapping.semantic_map import CELL_M

_OUT_OF_SIGHT_M = 3.0  # The handicap of places near the target from which it has not been seen.
# In a tight spot no step may land on a goal cell. After that many steps there, each one widens where it may stop.
_PATIENCE_STEPS, _SLACK_M = 60, 0.003


def target_cells(now: Situation) -> np.ndarray:
    return now.map.categories[category_index(now.target)] > 0


class Approach:
    """It stops on a line along which the target was seen, and so on the target's own side of any wall."""

    def __init__(self) -> None:
        self._turns_left = self._steps_beside = 0
        self._given_up_m: list[Point] = []

    def propose(
        self, now: Situation, target: np.ndarray, sight: np.ndarray | None = None, reach_m: float = REACH_M
    ) -> Proposals:
        """`target` marks the cells that are taken for it, if any, and `sight` those lines; by default, the map's."""
        if not target.any():
            return
        if sight is None:
            sight = now.map.in_reach & 1 << category_index(now.target) > 0
        distance_m, sight = distance_to_m(target), cv2.dilate(sight.view(np.uint8), None).view(np.bool_)
        self._steps_beside += distance_m[now.here] <= reach_m + 2 * now.body.step_m
        overdue = self._steps_beside - _PATIENCE_STEPS
        if (sight[now.here] or overdue > 0) and distance_m[now.here] <= reach_m + _SLACK_M * max(overdue, 0):
            yield Action.STOP
        near = (distance_m <= reach_m - CELL_M) & now.walkable & ~discs(now.map, self._given_up_m, 0.5)
        if near[now.here]:  # Close but unseen: either a look confirms it, or a wall is in between.
            self._given_up_m.append(now.frame.pose.xy_m)
            self._turns_left = turns_to_look_around(now)
        if self._turns_left:
            self._turns_left -= 1
            yield Action.LEFT
        yield goal_at(near | (sight & now.walkable & (distance_m < reach_m)), ~sight * _OUT_OF_SIGHT_M)
