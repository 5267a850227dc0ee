"""The policy without training: go to the target once it is mapped, and to the nearest frontier until then."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from habitat_heightnav.agents.goals import Situation, goal_at
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.geometry import Action
from habitat_heightnav.mapping.mapper import REACH_M
from habitat_heightnav.mapping.semantic_map import CELL_M
from habitat_heightnav.planning.frontiers import frontier_sizes

_OUT_OF_SIGHT_M = 3.0  # The handicap of places near the target from which it has not been seen.
_WIDE_FRONTIER_M = 1.5  # Narrower frontiers count as that much farther away.
_NARROW_HANDICAP = 1.5
_SLIVER_CELLS = 5
_LOOKOUT_SPACING_M = 1.5


def _discs(now: Situation, centres_m: list[tuple[float, float]], radius_m: float) -> np.ndarray:
    cells = np.zeros(now.map.shape, np.uint8)
    for centre_m in centres_m:
        row, column = now.map.to_cell(centre_m)
        cv2.circle(cells, (round(column), round(row)), round(radius_m / CELL_M), 1, cv2.FILLED)
    return cells.view(np.bool_)


class FrontierGreedy:
    def __init__(self) -> None:
        self._turns_left = 0
        self._lookouts_m: list[tuple[float, float]] = []
        self._given_up_m: list[tuple[float, float]] = []
        self._glimpse_m: tuple[float, float] | None = None

    def propose(self, now: Situation) -> Iterator[Action | np.ndarray]:
        if not self._lookouts_m:
            self._look_around(now)
        index, here = category_index(now.target), (round(now.cell[0]), round(now.cell[1]))
        target = now.map.categories[index] > 0
        if target.any():
            distance_m = cv2.distanceTransform((~target).view(np.uint8), cv2.DIST_L2, 5) * np.float32(CELL_M)
            # Lines of sight end on the object's own side of any wall.
            sight = cv2.dilate(((now.map.in_reach & 1 << index) > 0).view(np.uint8), None).view(np.bool_)
            if sight[here] and distance_m[here] <= REACH_M:
                yield Action.STOP
        if self._turns_left:
            self._turns_left -= 1
            yield Action.LEFT
        if target.any():
            near = (distance_m <= REACH_M - CELL_M) & now.walkable & ~_discs(now, self._given_up_m, 0.5)
            if near[here]:  # Close but unseen: either a look confirms it, or a wall is in between.
                self._given_up_m.append(now.frame.pose.xy_m)
                self._look_around(now)
                yield Action.LEFT
            yield goal_at(near | (sight & now.walkable & (distance_m < REACH_M)), ~sight * _OUT_OF_SIGHT_M)
        yield from self._explore(now, here)

    def _look_around(self, now: Situation) -> None:
        self._lookouts_m.append(now.frame.pose.xy_m)
        self._turns_left = math.ceil((math.tau - now.frame.camera.hfov_rad) / now.body.turn_rad)

    def _note_glimpse(self, now: Situation) -> None:
        """Remember the direction of a target that is in view but beyond the depth range."""
        camera, index = now.frame.camera, category_index(now.target)
        for mask, name in zip(now.detections.masks, now.detections.categories, strict=True):
            if category_index(name) == index and len(
                columns := np.flatnonzero((mask & np.isinf(now.frame.depth_m)).any(0))
            ):
                bearing_rad = math.atan2(camera.width_px / 2 - columns[len(columns) // 2], camera.focal_px)
                self._glimpse_m = now.frame.pose.turned(bearing_rad).ahead(camera.max_depth_m).xy_m

    def _explore(self, now: Situation, here: tuple[int, int]) -> Iterator[Action | np.ndarray]:
        self._note_glimpse(now)
        if self._glimpse_m is not None and math.dist(self._glimpse_m, now.frame.pose.xy_m) > 1.5:
            yield goal_at(_discs(now, [self._glimpse_m], 1.0) & now.walkable)
        self._glimpse_m = None

        # Right beside the trail the depth camera is blind, so a frontier there could never be resolved.
        beside_trail = cv2.dilate(now.map.visited.view(np.uint8), None, iterations=4).view(np.bool_)
        sizes = frontier_sizes(now.map.explored, now.walkable & ~beside_trail)
        handicap_m = _NARROW_HANDICAP * (np.float32(_WIDE_FRONTIER_M) - sizes.astype(np.float32) * CELL_M).clip(0)
        yield goal_at(sizes >= _SLIVER_CELLS, handicap_m)
        yield goal_at(sizes > 0)

        # All is explored, yet the target was not seen: it is hidden from the places passed so far.
        fresh = now.map.explored & now.walkable & ~_discs(now, self._lookouts_m, _LOOKOUT_SPACING_M)
        if fresh[here]:
            self._look_around(now)
            yield Action.LEFT
        yield goal_at(fresh)
