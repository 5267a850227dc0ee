"""Frontier (Yu et al., 2023): a network picks one of the four best frontiers every 25 steps."""

import cv2
import numpy as np
from scipy.special import expit

from habitat_heightnav.agents.approach import target_cells
from habitat_heightnav.agents.exploring import open_frontiers
from habitat_heightnav.agents.goals import Point, Situation
from habitat_heightnav.agents.networks.goal_network import SLOTS
from habitat_heightnav.agents.networks.models import Design
from habitat_heightnav.agents.networks.window import Window, category_layers, geometry_layers
from habitat_heightnav.agents.published.base import GOAL_STEPS, Choice, Published
from habitat_heightnav.agents.published.semexp import extras
from habitat_heightnav.agents.scores import ScoreRule
from habitat_heightnav.core.geometry import Pose
from habitat_heightnav.mapping.semantic_map import CELL_M, SemanticMap
from habitat_heightnav.planning.frontiers import piece_sizes
from habitat_heightnav.planning.travel import travel_m

_LEAST_CELLS = 5
_LEAST_M = 1.8
_NEAR_M, _NEAR_BONUS = 3.0, 8


def candidates(on: SemanticMap, walkable: np.ndarray, robot_m: Point) -> list[tuple[np.ndarray, Point]]:
    """The best frontiers by size and distance, best first: each one's cells, and the one nearest to their centre."""
    frontiers = open_frontiers(on, walkable)
    labels, away_m = (
        cv2.connectedComponents(frontiers.view(np.uint8))[1],
        travel_m(walkable, on.to_cell(robot_m), CELL_M),
    )
    cells = np.column_stack(np.divmod(np.flatnonzero(frontiers), on.shape[1]))
    label_of, scored = labels[tuple(cells.T)], []
    for label in np.flatnonzero(np.bincount(label_of) >= _LEAST_CELLS):
        own = cells[label_of == label]
        middle = own[np.square(own - own.mean(0)).sum(1).argmin()]
        if _LEAST_M < (distance_m := away_m[tuple(middle)]) < np.inf:
            scored.append((-len(own) - _NEAR_BONUS * (distance_m < _NEAR_M), label, tuple(on.to_metres(middle))))
    return [(labels == label, middle_m) for _, label, middle_m in sorted(scored)[:SLOTS]]


def slot_choice(design: Design, on: SemanticMap, walkable: np.ndarray, pose: Pose, target: str) -> Choice | None:
    """A channel for each candidate, then the geometry and the categories. None if there is no candidate."""
    if not (found := candidates(on, walkable, pose.xy_m)):
        return None
    slots = [*(cells for cells, _ in found), *[None] * (SLOTS - len(found))]
    layers = [*slots, *geometry_layers(on, pose.xy_m), *category_layers(on, design.categories)]
    seen = {
        "map": design.window(pose.xy_m).draw(on, layers),
        "filled": (np.arange(SLOTS) < len(found)).astype(np.uint8),
    }
    return Choice({**seen, **extras(design, pose, target)}, lambda slot: found[int(slot.item())][1])


def random_point_m(robot_m: Point, rng: np.random.Generator) -> Point:
    """Mostly near the corners of a 24 m window."""
    return Window(robot_m, 480, 1).point_m(*expit(6 * rng.standard_normal(2)))


class Frontier(Published):
    name, published_scores = "frontier", ScoreRule(0.9, 0.9)

    def accept(self, now: Situation) -> np.ndarray:
        """The largest piece. A screen is thin, so its parts are joined first."""
        if not (target := target_cells(now)).any():
            return target
        joined = cv2.dilate(target.view(np.uint8), np.ones((7, 7) if now.target == "tv_monitor" else (3, 3)))
        sizes = piece_sizes(joined.view(np.bool_))
        return target & (sizes == sizes.max())

    def choose(self, now: Situation) -> Point:
        pose = now.frame.pose
        choice = now.step >= GOAL_STEPS and slot_choice(self._model.design, now.map, now.walkable, pose, now.target)
        if not choice:
            return random_point_m(pose.xy_m, now.rng)
        slots, _ = self._model(choice.seen)
        return choice.point_m(np.argmax(slots.logits[0].tolist() + now.rng.gumbel(size=SLOTS), keepdims=True))
