"""What a goal policy sees, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from habitat_heightnav.core.frame import Detections, Frame
from habitat_heightnav.core.geometry import Action, Body
from habitat_heightnav.mapping.semantic_map import SemanticMap


@dataclass(frozen=True)
class Situation:
    """`map` is the known part of the map. `walkable`, of the same shape, marks where the body fits."""

    target: str
    frame: Frame
    detections: Detections
    map: SemanticMap
    walkable: np.ndarray
    body: Body
    rng: np.random.Generator

    @property
    def cell(self) -> tuple[float, float]:
        return self.map.to_cell(self.frame.pose.xy_m)


def goal_at(cells: np.ndarray, handicap_m: float | np.ndarray = 0.0) -> np.ndarray:
    """A goal for the planner, from an (R, C) mask. It heads for the cell with the least travel plus handicap."""
    return np.where(cells, np.asarray(handicap_m, np.float32), np.float32(np.inf))


class GoalPolicy(Protocol):
    """A new instance is made for each episode."""

    def propose(self, now: Situation) -> Iterable[Action | np.ndarray]:
        """Yield actions and goals (see `goal_at`), best first. The first action or reachable goal is taken."""
