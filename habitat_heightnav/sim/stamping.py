"""Triangles pressed onto a grid from above. Upright ones leave a line, which a camera above would not see."""

import math

import numpy as np
from numba import njit

CELL_M = 0.025
_DEEPEST_M = 1e5


@njit(cache=True, fastmath=True)
def _stamp(corners: np.ndarray, origin: np.ndarray, low: float, high: float, grid: np.ndarray) -> None:
    """Samples each triangle at half a cell."""
    for number, triangle in enumerate(corners):
        z0, z1, z2 = triangle[0, 2], triangle[1, 2], triangle[2, 2]
        if max(z0, z1, z2) < low or min(z0, z1, z2) > high:
            continue
        # Fan out from the corner opposite the shortest side, so that slivers stay cheap.
        apex, shortest, longest = 0, np.inf, 0.0
        for k in range(3):
            p, q = triangle[(k + 1) % 3], triangle[(k + 2) % 3]
            side = math.sqrt((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2 + (p[2] - q[2]) ** 2)
            longest = max(longest, side)
            if side < shortest:
                apex, shortest = k, side
        a, b, c = triangle[apex], triangle[(apex + 1) % 3], triangle[(apex + 2) % 3]
        rungs = int(2 * longest / CELL_M) + 1
        for rung in range(rungs + 1):
            along = rung / rungs
            samples = int(2 * along * shortest / CELL_M) + 1
            for sample in range(samples + 1):
                across = along * sample / samples
                z = a[2] + along * (b[2] - a[2]) + across * (c[2] - b[2])
                if low <= z <= high:
                    x = a[0] + along * (b[0] - a[0]) + across * (c[0] - b[0])
                    y = a[1] + along * (b[1] - a[1]) + across * (c[1] - b[1])
                    cell = int((x - origin[0]) / CELL_M + 0.5), int((y - origin[1]) / CELL_M + 0.5)
                    grid[cell] = max(grid[cell], int((z + _DEEPEST_M) * 1000) << 32 | number)


def grid_around(low_m: np.ndarray, high_m: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """The centre of cell (0, 0) and the shape of a grid that holds a box."""
    origin_m = low_m[:2].astype(float) - 2 * CELL_M
    return origin_m, tuple(((high_m[:2] - origin_m) / CELL_M).astype(int) + 4)


def highest(
    corners_m: np.ndarray, origin_m: np.ndarray, shape: tuple[int, ...], low_m: float, high_m: float
) -> np.ndarray:
    """For each cell, the highest point between two heights, in a form that `unpack` reads; negative where none is."""
    grid = np.full(shape, -1, np.int64)
    _stamp(corners_m, origin_m, float(low_m), float(high_m), grid)
    return grid


def unpack(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their heights and their triangles."""
    return (points >> 32) / 1000 - _DEEPEST_M, points & 0xFFFFFFFF
