"""Where a body can stand on one storey: a grid that follows the rules of habitat-sim's navmesh."""

import math

import cv2
import numpy as np
from numba import njit

from habitat_heightnav.core.geometry import Body
from habitat_heightnav.core.marching import interpolate, march
from habitat_heightnav.sim.mesh import UnsupportedScene, area_vectors
from habitat_heightnav.sim.stamping import CELL_M, grid_around, highest

MAX_EXTENT_M = 100.0
_VOXEL_M = 0.2  # habitat-sim rounds heights up to this, counting from the lowest vertex.
_CORNER_BLUR_M = 0.125
_SNAP_CELLS = 8  # Less than the band that two clearances leave around the thinnest wall.

Point = tuple[float, float]


@njit(cache=True)
def _seed(cells: np.ndarray, start: np.ndarray) -> None:
    """Write exact distances around each source, where fast marching would be least accurate."""
    for row, column in cells:
        for r in range(max(round(row) - _SNAP_CELLS, 0), min(round(row) + _SNAP_CELLS + 1, start.shape[0])):
            for c in range(max(round(column) - _SNAP_CELLS, 0), min(round(column) + _SNAP_CELLS + 1, start.shape[1])):
                start[r, c] = min(start[r, c], math.hypot(r - row, c - column) * CELL_M)


def _floor_height_m(corners_m: np.ndarray, areas_m2: np.ndarray, name: object) -> float:
    """The height of the one storey, from the area that faces up at each height."""
    heights = corners_m[:, :, 2].mean(1)
    bins = ((heights - heights.min()) / 0.05).astype(np.int64)
    area_at = np.bincount(bins, areas_m2)
    if area_at.max() < 1:
        raise UnsupportedScene(name, "it has no level floor with z up")
    large = np.flatnonzero(area_at > 0.25 * area_at.max())
    ground = large[large <= large[0] + 4].max()  # A slab or a lawn may lie just under the floor.
    # A roof faces up as well, but has no room above it.
    room_above = large[large * 0.05 + heights.min() < corners_m[:, :, 2].max() - 1.8]
    if (room_above > ground + 12).any():
        raise UnsupportedScene(name, "it has several storeys")
    in_ground = bins == ground
    return float(heights[in_ground][areas_m2[in_ground].argmax()])


class Floor:
    """Collisions and geodesics. Cell (row, column) is centred at `origin_m + CELL_M * (row, column)`."""

    def __init__(self, corners_m: np.ndarray, body: Body, name: object = "the scene") -> None:
        self.low_m, self.high_m = corners_m.min((0, 1)).astype(float), corners_m.max((0, 1)).astype(float)
        if (self.high_m - self.low_m).max() > MAX_EXTENT_M:
            raise UnsupportedScene(name, f"it is over {MAX_EXTENT_M:.0f} m across")
        self.origin_m, self._shape = grid_around(self.low_m, self.high_m)
        vectors = area_vectors(corners_m)
        level = vectors[:, 2] > math.sqrt(0.5) * np.linalg.norm(vectors, axis=1)
        self.height_m = _floor_height_m(corners_m, vectors[:, 2] * level, name)
        voxels = max(math.ceil((self.height_m - self.low_m[2]) / _VOXEL_M), 1)
        self.navmesh_height_m = self.low_m[2] + voxels * _VOXEL_M
        climb_m = self.navmesh_height_m + math.floor(body.max_climb_m / _VOXEL_M + 1e-6) * _VOXEL_M
        head_m = self.navmesh_height_m + math.ceil(body.height_m / _VOXEL_M - 1e-6) * _VOXEL_M
        supported = self.footprint(corners_m[level], self.navmesh_height_m - 2 * _VOXEL_M, climb_m)
        # From the top of something low, such as a coffee table, the navmesh climbs once more.
        second_climb_m = 2 * climb_m - self.navmesh_height_m
        platform = self.footprint(corners_m[level], self.navmesh_height_m, climb_m)
        blocked = self.footprint(corners_m, climb_m, second_climb_m) & (distance_outside_m(~platform) <= 0.1)
        room_m = distance_outside_m(blocked | self.footprint(corners_m, second_climb_m, head_m) | ~supported)
        # Its simplified outline cuts about 3 cm off corners. A blur does the same, and leaves straight walls alone.
        self._room_m = np.maximum(room_m, cv2.GaussianBlur(room_m, (0, 0), _CORNER_BLUR_M / CELL_M) * (room_m > 0.1))
        self._clearance_m = body.clearance_m
        self.navigable = self._room_m >= self._clearance_m - 1e-6

    def footprint(self, corners_m: np.ndarray, low_m: float = -1e9, high_m: float = 1e9) -> np.ndarray:
        """The cells under the parts of the scene's triangles, (T, 3, 3), that lie between two heights."""
        return highest(corners_m, self.origin_m, self._shape, low_m, high_m) >= 0

    def to_cell(self, xy_m: Point) -> Point:
        return (xy_m[0] - self.origin_m[0]) / CELL_M, (xy_m[1] - self.origin_m[1]) / CELL_M

    def to_metres(self, cells: np.ndarray) -> np.ndarray:
        return self.origin_m + CELL_M * cells

    def room_m(self, xy_m: Point) -> float:
        """The distance to the nearest obstacle or edge of the floor."""
        room_m = interpolate(self._room_m, *self.to_cell(xy_m))
        return room_m if room_m < np.inf else 0.0

    def is_navigable(self, xy_m: Point) -> bool:
        return self.room_m(xy_m) >= self._clearance_m - 1e-6

    def move(self, start_m: Point, end_m: Point) -> Point:
        """Go straight until contact. A body that starts too close, as a navmesh allows, may come no closer."""
        least_m = min(self._clearance_m, self.room_m(start_m)) - 1e-6
        length_m, gone_m, reached = math.dist(start_m, end_m), 0.0, start_m
        while gone_m < length_m:
            gone_m = min(gone_m + max(0.7 * (self.room_m(reached) - least_m), 0.004), length_m)
            share = gone_m / length_m
            point = start_m[0] + share * (end_m[0] - start_m[0]), start_m[1] + share * (end_m[1] - start_m[1])
            if self.room_m(point) < least_m:
                return reached
            reached = point
        return end_m


def distance_outside_m(cells: np.ndarray) -> np.ndarray:
    """The distance from each cell of a floor's grid to the nearest set one."""
    return cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * np.float32(CELL_M)


class Geodesics:
    """Walking distances to the nearest of some goals, (N, 2)."""

    def __init__(self, floor: Floor, goals_m: np.ndarray) -> None:
        self._floor, self._goals_m = floor, goals_m
        start = np.full(floor.navigable.shape, np.inf, np.float32)
        _seed((goals_m - floor.origin_m) / CELL_M, start)
        self.field_m = march(np.where(floor.navigable, np.float32(CELL_M), np.float32(np.inf)), start)

    def _best_nearby(self, cell: Point, reach: int) -> tuple[float, np.ndarray]:
        """The shortest distance by way of a cell within `reach`, and that cell."""
        top, left = max(round(cell[0]) - reach, 0), max(round(cell[1]) - reach, 0)
        window = self.field_m[top : max(round(cell[0]) + reach + 1, 0), left : max(round(cell[1]) + reach + 1, 0)]
        cells = np.argwhere(window < np.inf) + np.array([top, left])
        if not len(cells):
            return math.inf, cells
        distances_m = self.field_m[tuple(cells.T)] + CELL_M * np.linalg.norm(cells - cell, axis=1)
        return float(distances_m.min()), cells[distances_m.argmin()]

    def distance_m(self, xy_m: Point) -> float:
        cell = self._floor.to_cell(xy_m)
        distance_m = interpolate(self.field_m, *cell)
        if distance_m == math.inf:
            distance_m = self._best_nearby(cell, _SNAP_CELLS)[0]
        if distance_m < _SNAP_CELLS * CELL_M:  # Success is decided here, so the grid must not blur it.
            return float(np.linalg.norm(self._goals_m - xy_m, axis=1).min())
        return distance_m

    def path_m(self, xy_m: Point) -> np.ndarray:
        """Points along the way, (N, 2); none if there is no way."""
        distance_m, cell = self._best_nearby(self._floor.to_cell(xy_m), _SNAP_CELLS)
        if distance_m == math.inf:
            return np.empty((0, 2))
        ring = np.argwhere(np.abs(np.hypot(*np.mgrid[-4:5, -4:5]) - 3.5) < 1) - 4
        cells = [cell]
        while self.field_m[tuple(cells[-1])] > _SNAP_CELLS * CELL_M:
            around = (cells[-1] + ring).clip(0, np.array(self.field_m.shape) - 1)
            lowest = around[self.field_m[tuple(around.T)].argmin()]
            if self.field_m[tuple(lowest)] >= self.field_m[tuple(cells[-1])]:
                break
            cells.append(lowest)
        points_m = self._floor.to_metres(np.array(cells))
        goal_m = self._goals_m[np.linalg.norm(self._goals_m - points_m[-1], axis=1).argmin()]
        return np.vstack([xy_m, points_m, goal_m])
