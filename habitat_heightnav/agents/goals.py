"""What a goal policy sees, and what it answers."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from habitat_heightnav.core.frame import Detections, Frame
from habitat_heightnav.core.geometry import Action, Body
from habitat_heightnav.mapping.semantic_map import CELL_M, SemanticMap

Point = tuple[float, float]
Proposals = Iterator[Action | np.ndarray]


@dataclass(frozen=True)
class Situation:
    """`map` is the known part of the map. `walkable`, of the same shape, marks where the body fits.

    `detections` were mapped. `sightings` are all that the segmenter reported, doubtful ones too if the policy asked for
    them, with calibrated scores. `step` counts from 0, and `steps_left` includes this one. With a VPN map,
    `predicted` marks the cells that no depth has measured.
    """

    target: str
    frame: Frame
    detections: Detections
    map: SemanticMap
    walkable: np.ndarray
    body: Body
    rng: np.random.Generator
    sightings: Detections
    step: int
    steps_left: float
    predicted: np.ndarray | None = None

    @property
    def cell(self) -> tuple[float, float]:
        return self.map.to_cell(self.frame.pose.xy_m)

    @property
    def here(self) -> tuple[int, int]:
        row, column = self.cell
        return round(row), round(column)


def goal_at(cells: np.ndarray, handicap_m: float | np.ndarray = 0.0) -> np.ndarray:
    """A goal for the planner, from an (R, C) mask. It heads for the cell with the least travel plus handicap."""
    return np.where(cells, np.asarray(handicap_m, np.float32), np.float32(np.inf))


def discs(on: SemanticMap, centres_m: Iterable[Point], radius_m: float) -> np.ndarray:
    """The cells within a radius of any of some points, (R, C) bool."""
    cells = np.zeros(on.shape, np.uint8)
    for centre_m in centres_m:
        row, column = on.to_cell(centre_m)
        cv2.circle(cells, (round(column), round(row)), round(radius_m / CELL_M), 1, cv2.FILLED)
    return cells.view(np.bool_)


def distance_to_m(cells: np.ndarray) -> np.ndarray:
    """The straight distance from each cell to the nearest set one."""
    return cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, 5) * np.float32(CELL_M)


def turns_to_look_around(now: Situation) -> int:
    return math.ceil((math.tau - now.frame.camera.hfov_rad) / now.body.turn_rad)


class GoalPolicy(Protocol):
    """A new instance is made for each episode.

    Optional attributes: `weight_files`, which are hashed into each run, and `score_rule`, a `scores.ScoreRule`.
    """

    def propose(self, now: Situation) -> Iterable[Action | np.ndarray]:
        """Yield actions and goals (see `goal_at`), best first. The first action or reachable goal is taken."""
