"""A map from top-down predictions alone.

A prediction blurs a thin wall until no cell of it is likelier blocked than free. So each direction is scanned outwards
until the blocked chances add up to a wall, and those ranges vote, the near ones most, as a range sensor's would.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from habitat_heightnav.core.categories import CATEGORIES, category_index
from habitat_heightnav.core.frame import Detections, Frame
from habitat_heightnav.core.geometry import Body, Pose
from habitat_heightnav.core.marching import interpolate
from habitat_heightnav.core.top_down import TopDown
from habitat_heightnav.mapping.mapper import REACH_M, mark_body
from habitat_heightnav.mapping.semantic_map import CELL_M, SemanticMap

SECTORS = 360
_PER_RAD = SECTORS / math.tau
_NOISE, _WALL_M, _THICKNESS_M = 0.2, 0.04, 0.2  # Chances above the noise add up, over distance, to a wall.
_EXPLORED_M, _MOST_VOTES = 2.8, 1.0
_HIDDEN_WEIGHT, _HIDDEN_SURE = 0.1, 0.75
_LEAST_PEAK, _OF_PEAK = 0.1, 0.6  # An object's cells come near to its best chance in the prediction.


def sighted_categories(ring: Sequence[Frame], found: Sequence[Detections], pose: Pose) -> np.ndarray:
    """For each degree to the left of ahead, bit k is set if a mask of category k lies that way."""
    bits = np.zeros(SECTORS, np.uint32)
    for view, own in zip(ring, found, strict=True):
        for columns, name in zip(own.masks.any(1), own.categories, strict=True):
            if (index := category_index(name)) >= 0:
                left = (
                    view.camera.width_px / 2 - np.flatnonzero(columns)[:, None] - (0, 0.5, 1)
                ) / view.camera.focal_px
                angles_rad = np.arctan(left) + view.pose.yaw_rad - pose.yaw_rad
                bits[np.rint(angles_rad * _PER_RAD).astype(int) % SECTORS] |= 1 << index
    return bits


@njit(cache=True)
def _chance(image: np.ndarray, cell_m: float, ahead_m: float, left_m: float) -> float:
    centre = (len(image) - 1) / 2
    return interpolate(image, centre - ahead_m / cell_m, centre - left_m / cell_m)


@njit(cache=True)
def _scan(blocked: np.ndarray, cell_m: float, first_m: float, last_m: float) -> np.ndarray:
    ranges_m = np.full(SECTORS, np.inf)
    for sector in range(SECTORS):
        cos, sin, mass_m = math.cos(sector / _PER_RAD), math.sin(sector / _PER_RAD), 0.0
        for range_m in np.arange(first_m, last_m, CELL_M):
            mass_m = max(mass_m + (_chance(blocked, cell_m, range_m * cos, range_m * sin) - _NOISE) * CELL_M, 0.0)
            if mass_m > _WALL_M:
                ranges_m[sector] = range_m
                break
    return ranges_m


@njit(cache=True)
def _peaks(objects: np.ndarray, cell_m: float, sighted: np.ndarray, last_m: float) -> np.ndarray:
    """Each category's best chance in the directions of its masks."""
    peaks = np.zeros(len(objects))
    for sector in range(SECTORS):
        cos, sin = math.cos(sector / _PER_RAD), math.sin(sector / _PER_RAD)
        for k in range(len(objects)):
            if sighted[sector] >> k & 1:
                for range_m in np.arange(cell_m, last_m, cell_m / 2):
                    peaks[k] = max(peaks[k], _chance(objects[k], cell_m, range_m * cos, range_m * sin))
    return peaks


@njit(cache=True)
def _vote(
    at: tuple[float, float, float], last_m: float, ranges_m: np.ndarray, blocked: np.ndarray, objects: np.ndarray,
    cell_m: float, sighted: np.ndarray, bars: np.ndarray, votes: np.ndarray, obstacle: np.ndarray,
    explored: np.ndarray, categories: np.ndarray,
) -> None:  # fmt: skip
    """`votes` is (R, C, 2 + categories): for an obstacle, for each category, and whether any category has had one."""
    cos, sin, reach = math.cos(at[2]), math.sin(at[2]), int(last_m / CELL_M)
    for row in range(round(at[0]) - reach, round(at[0]) + reach + 1):
        for column in range(round(at[1]) - reach, round(at[1]) + reach + 1):
            x_m, y_m = (row - at[0]) * CELL_M, (column - at[1]) * CELL_M
            range_m = math.sqrt(x_m * x_m + y_m * y_m)
            if range_m >= last_m:
                continue
            ahead_m, left_m = x_m * cos + y_m * sin, y_m * cos - x_m * sin
            sector = round(np.arctan2(left_m, ahead_m) * _PER_RAD) % SECTORS
            weight, behind_m, own = (
                1 / math.sqrt((1 + range_m * range_m) ** 3),
                range_m - ranges_m[sector],
                votes[row, column],
            )
            in_sight = behind_m < _THICKNESS_M
            if in_sight:
                vote = 1.0 if behind_m >= 0 else -1.0
                explored[row, column] |= range_m < _EXPLORED_M
            else:
                vote = _HIDDEN_WEIGHT * (_chance(blocked, cell_m, ahead_m, left_m) - _HIDDEN_SURE)
            own[0] = min(max(own[0] + weight * vote, -_MOST_VOTES), _MOST_VOTES)
            obstacle[row, column] = own[0] > 0
            own[-1] += sighted[sector] > 0
            for k in range(len(objects) if sighted[sector] or (in_sight and own[-1]) else 0):
                if sighted[sector] >> k & 1:
                    vote = min(_chance(objects[k], cell_m, ahead_m, left_m) / bars[k] - 1, 1.0)
                elif in_sight and own[k + 1] > 0:
                    vote = -0.5
                else:
                    continue
                own[k + 1] = min(max(own[k + 1] + weight * vote, -_MOST_VOTES), _MOST_VOTES)
                categories[k, row, column] = 255 * (own[k + 1] > 0)


@njit(cache=True)
def _mark_reach(
    at: tuple[float, float, float], last_m: float, sighted: np.ndarray, categories: np.ndarray, in_reach: np.ndarray
) -> None:
    """The last stretch of each line of sight to a mapped object."""
    for sector in range(SECTORS):
        cos, sin = math.cos(at[2] + sector / _PER_RAD), math.sin(at[2] + sector / _PER_RAD)
        for k in range(len(categories)):
            for step in range(int(last_m / CELL_M) * (sighted[sector] >> k & 1)):
                if categories[k, round(at[0] + step * cos), round(at[1] + step * sin)]:
                    for back in range(max(step - int(REACH_M / CELL_M), 0), step + 1):
                        in_reach[round(at[0] + back * cos), round(at[1] + back * sin)] |= 1 << k
                    break


class PredictedMapper:
    """What is in sight counts as explored. Hidden obstacles are filled in where the prediction is sure of them.

    An object is mapped only in directions in which a mask shows it, so none is made up.
    """

    def __init__(self, body: Body) -> None:
        self._body, self.map = body, SemanticMap()
        self._votes, self._origin = np.zeros((0, 0, 2 + len(CATEGORIES)), np.float32), np.zeros(2, np.int64)

    def _follow_the_map(self) -> None:
        if self._votes.shape[:2] != self.map.shape:
            before = (self._origin - self.map.origin) * bool(self._votes.size)
            after = np.array(self.map.shape) - before - self._votes.shape[:2]
            self._votes, self._origin = np.pad(self._votes, [*zip(before, after, strict=True), (0, 0)]), self.map.origin

    def update(self, pose: Pose, seen: TopDown, sighted: np.ndarray) -> None:
        """`sighted` is from `sighted_categories`."""
        m, cell_m, last_m = self.map, seen.cell_m, (seen.extent_m - seen.cell_m) / 2
        m.cover(pose, last_m + 1)
        self._follow_the_map()
        blocked, at = 1 - seen.chance_of("floor"), (*map(float, m.to_cell(pose.xy_m)), pose.yaw_rad)
        objects = np.zeros((len(CATEGORIES), *blocked.shape), np.float32)
        for number, name in enumerate(seen.classes):
            if (index := category_index(name)) >= 0:
                objects[index] += seen.chances[..., number]
        ranges_m = _scan(blocked, cell_m, self._body.clearance_m, last_m)
        bars = np.maximum(_OF_PEAK * _peaks(objects, cell_m, sighted, last_m), _LEAST_PEAK)
        _vote(
            at, last_m, ranges_m, blocked, objects, cell_m, sighted, bars, self._votes, m.obstacle, m.explored,
            m.categories,
        )  # fmt: skip
        _mark_reach(at, last_m, sighted, m.categories, m.in_reach)
        mark_body(m, pose, self._body)
        m.obstacle &= ~m.visited
        m.floor_seen[:] = m.explored
