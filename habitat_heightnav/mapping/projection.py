"""Depth pixels binned straight into the 2D map. Positions here are in cells, with centres at whole numbers."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from habitat_heightnav.mapping.semantic_map import CELL_M

_SECTOR_RAD = math.radians(0.75)
_SECTORS = round(math.tau / _SECTOR_RAD)
_HOLE_SHARE = 0.3  # Fewer zeros than this in a sector are holes, since anything that near would hide more.
_SUSPECT_SHARE = 0.85  # Of the least depth: where a surface that is too near to measure is assumed to be.


class Rays(NamedTuple):
    """Per sampled pixel, (V, U): metres ahead, to the left and up per metre of depth, and the sector of its azimuth.

    `spread` is the distance along the floor.
    """

    ahead: np.ndarray
    left: np.ndarray
    up: np.ndarray
    spread: np.ndarray
    sector: np.ndarray


class Viewpoint(NamedTuple):
    row: float
    column: float
    yaw_rad: float
    height_m: float
    min_depth_m: float
    max_depth_m: float


def make_rays(u_slopes: np.ndarray, v_slopes: np.ndarray, pitch_rad: float) -> Rays:
    """Slopes count to the right and down from the optical axis."""
    right, down = np.meshgrid(u_slopes, v_slopes)
    ahead = math.cos(pitch_rad) + down * math.sin(pitch_rad)
    up = math.sin(pitch_rad) - down * math.cos(pitch_rad)
    sector = np.rint(np.arctan2(-right, ahead) / _SECTOR_RAD).astype(np.int64) % _SECTORS
    return Rays(ahead, -right, up, np.hypot(ahead, right), sector)


@njit(cache=True, inline="always")
def _cell(at: Viewpoint, cos: float, sin: float, ahead_m: float, left_m: float) -> tuple[int, int]:
    return (
        int(at.row + 0.5 + (ahead_m * cos - left_m * sin) * (1 / CELL_M)),
        int(at.column + 0.5 + (ahead_m * sin + left_m * cos) * (1 / CELL_M)),
    )


@njit(cache=True, error_model="numpy")
def add_geometry(
    depth_m: np.ndarray, rays: Rays, at: Viewpoint, low_m: float, high_m: float,
    obstacle: np.ndarray, suspect: np.ndarray, explored: np.ndarray, floor_seen: np.ndarray,
) -> None:  # fmt: skip
    """Mark the points between two heights as obstacles, then sweep each sector of azimuth up to its nearest one."""
    cos, sin = math.cos(at.yaw_rad), math.sin(at.yaw_rad)
    blocked_m, seen_m = np.full(_SECTORS, np.inf), np.zeros(_SECTORS)
    near_m, near_votes, floor_from_m = np.zeros(_SECTORS), np.zeros(_SECTORS), np.full(_SECTORS, np.inf)
    for v in range(depth_m.shape[0]):
        for u in range(depth_m.shape[1]):
            depth, up, spread, sector = depth_m[v, u], rays.up[v, u], rays.spread[v, u], rays.sector[v, u]
            # Above the horizon a 0 is usually a hole, and on a steep ray it is the floor.
            if up < 0 and low_m < at.height_m + up * at.min_depth_m < high_m:
                near_votes[sector] += (depth == 0) - _HOLE_SHARE
                near_m[sector] = spread * at.min_depth_m
            if not depth > 0:
                continue
            in_range = depth <= at.max_depth_m
            depth = min(depth, at.max_depth_m)
            height_m = at.height_m + up * depth
            if up < 0:
                floor_from_m[sector] = min(floor_from_m[sector], spread * max(at.height_m - low_m - 0.1, 0) / -up)
            if height_m > max(high_m, at.height_m):
                continue
            seen_m[sector] = max(seen_m[sector], spread * depth)
            if in_range:
                cell = _cell(at, cos, sin, rays.ahead[v, u] * depth, rays.left[v, u] * depth)
                explored[cell] = True
                if low_m < height_m <= high_m:
                    obstacle[cell] = True
                    blocked_m[sector] = min(blocked_m[sector], spread * depth)
    for sector in range(_SECTORS):
        ahead, left = math.cos(sector * _SECTOR_RAD), math.sin(sector * _SECTOR_RAD)
        if near_votes[sector] > 0:
            known = False
            for distance_m in np.arange(CELL_M, near_m[sector] + 2 * CELL_M, CELL_M / 2):
                known |= obstacle[_cell(at, cos, sin, ahead * distance_m, left * distance_m)]
            if not known:
                distance_m = _SUSPECT_SHARE * near_m[sector]
                suspect[_cell(at, cos, sin, ahead * distance_m, left * distance_m)] = True
            continue
        for step in range(int(min(blocked_m[sector], seen_m[sector]) / (0.7 * CELL_M))):
            distance_m = step * 0.7 * CELL_M
            cell = _cell(at, cos, sin, ahead * distance_m, left * distance_m)
            explored[cell] = True
            if distance_m >= floor_from_m[sector]:
                floor_seen[cell] = True
            if distance_m > 0.25:
                suspect[cell] = False


@njit(cache=True)
def add_object(
    mask: np.ndarray, depth_m: np.ndarray, rays: Rays, at: Viewpoint, reach_m: float, bit: int,
    points: np.ndarray, in_reach: np.ndarray,
) -> None:  # fmt: skip
    """Count an object's points, and flag the last `reach_m` of the line of sight to each."""
    cos, sin = math.cos(at.yaw_rad), math.sin(at.yaw_rad)
    for u in range(mask.shape[1]):
        last = (-1, -1)
        for v in range(mask.shape[0]):
            if not (mask[v, u] and 0 < depth_m[v, u] <= at.max_depth_m):
                continue
            ahead_m, left_m = rays.ahead[v, u] * depth_m[v, u], rays.left[v, u] * depth_m[v, u]
            cell = _cell(at, cos, sin, ahead_m, left_m)
            points[cell] = min(points[cell] + 1, 255)
            if cell != last:
                last, range_m = cell, math.hypot(ahead_m, left_m) + 1e-9
                for step in range(int(min(reach_m, range_m + CELL_M) / CELL_M) + 1):
                    share = max(1 - step * CELL_M / range_m, 0.0)
                    in_reach[_cell(at, cos, sin, ahead_m * share, left_m * share)] |= bit
