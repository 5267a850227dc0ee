"""The height warp: what a camera at another height or pitch would see of an RGB-D frame."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from habitat_heightnav.core.geometry import Camera

# Neighbours that land this few pixels apart are one stretched surface. A wider gap is something newly uncovered.
_MAX_STRETCH_PX = 5
_index = np.uint64  # Spares Numba its check for negative indices.
_real = np.float32


class _Move(NamedTuple):
    """A tilt upwards by the angle with this cosine and sine, then a shift of the points in the target's frame."""

    focal_px: float
    cos: float
    sin: float
    right_m: float
    down_m: float
    ahead_m: float


@dataclass(frozen=True)
class Warped:
    """Arrays of the source's shapes and types. Where `valid` is False, no source pixel landed and the others are 0."""

    rgb: np.ndarray
    depth_m: np.ndarray
    instance_ids: np.ndarray
    valid: np.ndarray


@njit(cache=True, error_model="numpy", inline="always")
def _project_row(
    depth_m: np.ndarray, v: int, move: _Move, to_u: np.ndarray, to_v: np.ndarray, to_w: np.ndarray
) -> None:
    """Where each pixel of a row lands, and its inverse depth there. Unknown ones land far outside the image.

    In the camera frame (x right, y down, z forward) a ray r with inverse depth w moves to q = R r + t w.
    """
    rows, columns = depth_m.shape
    slope, centre_u = (v - (rows - 1) / 2) / move.focal_px, _real((columns - 1) / 2)
    ray_y, ray_z = _real(move.focal_px * (move.cos * slope + move.sin)), _real(move.cos - move.sin * slope)
    shift_y, shift_z = _real(move.focal_px * move.down_m), _real(move.ahead_m)
    shift_x = _real(move.focal_px * move.right_m)
    for u in range(columns):
        w = _real(1) / depth_m[v, u]
        scale = _real(1) / (ray_z + shift_z * w)
        usable = (w > _real(0)) & (w < _real(1000)) & (scale > _real(0)) & (scale < _real(1000))
        column = np.floor((_real(np.int32(u)) - centre_u + shift_x * w) * scale + _real(columns / 2))
        row = np.floor((ray_y + shift_y * w) * scale + _real(rows / 2))
        to_u[u], to_v[u], to_w[u] = column if usable else _real(-9), row if usable else _real(-9), w * scale


@njit(cache=True, inline="always")
def _keep_nearest(winners: np.ndarray, at: int, candidate: int) -> None:
    winners[_index(at)] = max(winners[_index(at)], candidate)


@njit(cache=True, error_model="numpy", nogil=True)
def _splat(depth_m: np.ndarray, move: _Move) -> np.ndarray:
    """For each target pixel, the nearest source pixel that lands there, or 0.

    The high half of an entry is the bits of its inverse depth, which sort as the number does; the low half its place.
    """
    rows, columns = depth_m.shape
    winners, to_w = np.zeros(rows * columns, np.int64), np.empty(columns, _real)
    to_u, to_v, above = np.empty(columns, np.int32), np.empty(columns, np.int32), np.full(columns, -9, np.int32)
    bits = to_w.view(np.int32)
    for v in range(rows):
        _project_row(depth_m, v, move, to_u, to_v, to_w)
        for u in range(columns):
            if _index(to_v[u]) < _index(rows) and _index(to_u[u]) < _index(columns):
                _keep_nearest(winners, to_v[u] * columns + to_u[u], np.int64(bits[u]) << 32 | v * columns + u)
        for u in range(columns):  # Close the cracks between this pixel and those above it and to its left.
            down, across = to_v[u] - above[u], to_u[u] - to_u[_index(max(u - 1, 0))]
            if (down > 1) | (across > 1):
                top = above[u] + 1 if 1 < down <= _MAX_STRETCH_PX else to_v[u]
                left = to_u[u] - across + 1 if 1 < across <= _MAX_STRETCH_PX else to_u[u]
                for row in range(max(top, 0), min(to_v[u] + 1, rows)):
                    for column in range(max(left, 0), min(to_u[u] + 1, columns)):
                        _keep_nearest(winners, row * columns + column, np.int64(bits[u]) << 32 | v * columns + u)
        above, to_v = to_v, above
    return winners


@njit(cache=True, error_model="numpy", nogil=True)
def _gather(winners: np.ndarray, rgb: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, ...]:
    """The fields of `Warped`, flat."""
    valid, to_rgb, to_ids = np.empty(len(ids), np.bool_), np.zeros_like(rgb), np.zeros_like(ids)
    depth_m = np.empty(len(ids), _real)
    bits = depth_m.view(np.int32)
    for at in range(len(ids)):
        bits[at], valid[at] = winners[at] >> 32, winners[at] != 0
    for at in range(len(ids)):
        depth_m[at] = _real(1) / depth_m[at] if depth_m[at] > _real(0) else _real(0)
    for at in range(len(ids)):
        if valid[at]:
            pixel = winners[at] & 0xFFFFFFFF
            to_ids[at] = ids[pixel]
            to_rgb[3 * at], to_rgb[3 * at + 1], to_rgb[3 * at + 2] = (
                rgb[3 * pixel],
                rgb[3 * pixel + 1],
                rgb[3 * pixel + 2],
            )
    return to_rgb, depth_m, to_ids, valid


def warp(
    rgb: np.ndarray,
    depth_m: np.ndarray,
    instance_ids: np.ndarray,
    source: Camera,
    target: Camera,
    step_m: tuple[float, float] = (0.0, 0.0),
) -> Warped:
    """`rgb` is (H, W, 3). `depth_m` is (H, W), where 0, infinity and NaN mean unknown. `instance_ids` is (H, W).

    The two cameras may differ in height and pitch only. The target stands `step_m` ahead and to the left of the source.
    """
    shape = source.height_px, source.width_px
    if (target.height_px, target.width_px, target.hfov_rad) != (*shape, source.hfov_rad):
        raise ValueError("the cameras must share their image size and field of view")
    if rgb.shape != (*shape, 3) or not depth_m.shape == instance_ids.shape == shape:
        raise ValueError(
            f"rgb {rgb.shape}, depth {depth_m.shape} and ids {instance_ids.shape} do not fit a {shape} camera"
        )
    if depth_m.dtype.kind != "f":
        raise ValueError(f"depth_m must be floating-point metres, not {depth_m.dtype}")
    rise_m, tilt_rad = target.height_m - source.height_m, target.pitch_rad - source.pitch_rad
    cos, sin = math.cos(target.pitch_rad), math.sin(target.pitch_rad)
    shift_m = step_m[1], rise_m * cos - step_m[0] * sin, -rise_m * sin - step_m[0] * cos
    move = _Move(source.focal_px, math.cos(tilt_rad), math.sin(tilt_rad), *shift_m)
    to_rgb, *others = _gather(_splat(np.ascontiguousarray(depth_m, _real), move), rgb.ravel(), instance_ids.ravel())
    return Warped(to_rgb.reshape(rgb.shape), *(image.reshape(shape) for image in others))


@njit(cache=True, nogil=True)
def _fill(rgb: np.ndarray, depth_m: np.ndarray, valid: np.ndarray) -> None:
    rows = len(valid)
    for u in range(valid.shape[1]):
        start = 0
        while start < rows:
            end = start
            while end < rows and not valid[end, u]:
                end += 1
            if end - start < rows:
                edge = start - 1 if end == rows or (start > 0 and depth_m[start - 1, u] > depth_m[end, u]) else end
                for v in range(start, end):
                    for channel in range(3):
                        rgb[v, u, channel] = rgb[edge, u, channel]
            start = end + 1


def fill_holes(warped: Warped) -> np.ndarray:
    """The colour image, with the farther of the pixels above and below each hole drawn across it."""
    rgb = warped.rgb.copy()
    _fill(rgb, warped.depth_m, warped.valid)
    return rgb
