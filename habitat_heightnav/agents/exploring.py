"""Parts of a search that several policies share."""

import math

import cv2
import numpy as np

from habitat_heightnav.agents.goals import Point, Proposals, Situation, discs, goal_at, turns_to_look_around
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.geometry import Action
from habitat_heightnav.mapping.semantic_map import CELL_M, SemanticMap
from habitat_heightnav.planning.frontiers import frontier_cells

_LOOKOUT_SPACING_M = 1.5
_MARGIN_CELLS = 40


def open_frontiers(on: SemanticMap, walkable: np.ndarray) -> np.ndarray:
    """Right beside the trail the depth camera is blind, so a frontier there could never be resolved."""
    beside_trail = cv2.dilate(on.visited.view(np.uint8), None, iterations=4).view(np.bool_)
    return frontier_cells(on.explored, walkable & ~beside_trail)


def goal_near(on: SemanticMap, point_m: Point, radius_m: float) -> np.ndarray:
    """A goal around a point. One beyond the known map moves to its edge, outside which nothing is in the way."""
    cell = np.clip(on.to_cell(point_m), 1, np.array(on.shape) - 2)
    return goal_at(discs(on, [tuple(on.to_metres(cell))], max(radius_m, CELL_M)))


def with_margin(now: Situation) -> tuple[SemanticMap, np.ndarray]:
    """The explored layer of the known map, and its walkable cells, with unknown space all round."""
    on = SemanticMap()
    on.origin = now.map.origin - _MARGIN_CELLS
    on.obstacle, on.explored = np.pad(now.map.obstacle, _MARGIN_CELLS), np.pad(now.map.explored, _MARGIN_CELLS)
    return on, np.pad(now.walkable, _MARGIN_CELLS, constant_values=True)


class Glimpses:
    """Heads for a target that was in view but beyond the depth range."""

    def __init__(self) -> None:
        self._towards_m: Point | None = None

    def note(self, now: Situation) -> None:
        camera, index = now.frame.camera, category_index(now.target)
        for mask, name in zip(now.detections.masks, now.detections.categories, strict=True):
            if category_index(name) == index:
                beyond = mask & np.isinf(now.frame.depth_m)
                if 2 * np.count_nonzero(beyond) > np.count_nonzero(mask):
                    bearing_rad = math.atan2(
                        camera.width_px / 2 - np.median(np.flatnonzero(beyond.any(0))), camera.focal_px
                    )
                    self._towards_m = now.frame.pose.turned(bearing_rad).ahead(camera.max_depth_m).xy_m

    def propose(self, now: Situation) -> Proposals:
        if self._towards_m is not None and math.dist(self._towards_m, now.frame.pose.xy_m) > 1.5:
            yield goal_at(discs(now.map, [self._towards_m], 1.0) & now.walkable)
        self._towards_m = None


class Lookouts:
    """Full turns on the spot, which cost steps but no distance."""

    def __init__(self) -> None:
        self.places_m: list[Point] = []
        self._turns_left = 0

    def begin(self, now: Situation) -> None:
        self.places_m.append(now.frame.pose.xy_m)
        self._turns_left = turns_to_look_around(now)

    def turn(self) -> Proposals:
        if self._turns_left:
            self._turns_left -= 1
            yield Action.LEFT

    def search(self, now: Situation) -> Proposals:
        """For when all is explored, yet the target was not seen: it is hidden from the places passed so far."""
        fresh = now.map.explored & now.walkable & ~discs(now.map, self.places_m, _LOOKOUT_SPACING_M)
        if fresh[now.here]:
            self.begin(now)
            yield from self.turn()
        yield goal_at(fresh)
