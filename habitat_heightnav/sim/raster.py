"""A scanline rasteriser. `draw` finds the triangle at each pixel; `shade` and `label` then look up its textures.

Camera frame: x right, y down, z forward. For corners a, b, c, the ray r through a pixel meets the triangle where
e = (b x c, c x a, a x b) . r / det(a, b, c) is all positive. There e sums to 1 / depth, and e / sum(e) is the
barycentric position. Each e is linear in the pixel's coordinates, so no triangle needs clipping.
"""

import math

import numpy as np
from numba import njit

CLUSTER_SIZE = 32
_NEAR_M = 0.01
_AFFINE_PX = 32  # Perspective is exact this often along a row, and linear in between.
_index = np.uint64  # Unsigned indices spare Numba its check for negative ones, which would stop vectorisation.


@njit(cache=True, inline="always")
def _to_camera(view: np.ndarray, point: np.ndarray) -> tuple[float, float, float]:
    x, y, z = point[0], point[1], point[2]
    return (
        view[0, 0] * x + view[0, 1] * y + view[0, 2] * z + view[0, 3],
        view[1, 0] * x + view[1, 1] * y + view[1, 2] * z + view[1, 3],
        view[2, 0] * x + view[2, 1] * y + view[2, 2] * z + view[2, 3],
    )


@njit(cache=True, inline="always")
def _cross(a: tuple[float, float, float], b: tuple[float, float, float]) -> tuple[float, float, float]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(cache=True, inline="always")
def _pixel_range(low: float, high: float, focal: float, size: int) -> tuple[int, int]:
    """The pixels whose centres lie between two slopes, as a half-open range."""
    centre = (size - 1) / 2
    return math.ceil(min(max(low * focal + centre, 0.0), size)), math.floor(
        max(min(high * focal + centre, size - 1), -1)
    ) + 1


@njit(cache=True, error_model="numpy")
def _clusters_in_view(boxes: np.ndarray, view: np.ndarray, focal: float, rows: int, columns: int) -> np.ndarray:
    """Rows of (nearest depth, cluster, first column, end column, first row, end row), nearest first."""
    found, count = np.empty((len(boxes), 6)), 0
    turn = np.abs(view)
    turn[:, 3] = 0
    for cluster in range(len(boxes)):
        x, y, z = _to_camera(view, boxes[cluster, 0])
        dx, dy, dz = _to_camera(turn, boxes[cluster, 1])
        near, far = max(z - dz, _NEAR_M), z + dz
        if far < _NEAR_M:
            continue
        u0, u1 = _pixel_range(
            min((x - dx) / near, (x - dx) / far), max((x + dx) / near, (x + dx) / far), focal, columns
        )
        v0, v1 = _pixel_range(min((y - dy) / near, (y - dy) / far), max((y + dy) / near, (y + dy) / far), focal, rows)
        if u0 < u1 and v0 < v1:
            for field, value in enumerate((near, float(cluster), float(u0), float(u1), float(v0), float(v1))):
                found[count, field] = value
            count += 1
    return found[np.argsort(found[:count, 0], kind="mergesort")]


@njit(cache=True, inline="always")
def _is_hidden(nearness: np.ndarray, box: np.ndarray) -> bool:
    limit = np.float32(1 / box[0])
    for v in range(_index(box[4]), _index(box[5])):
        open_pixels = 0
        for u in range(_index(box[2]), _index(box[3])):
            open_pixels += nearness[v, u] <= limit
        if open_pixels:
            return False
    return True


@njit(cache=True, error_model="numpy", nogil=True)
def draw(
    corners: np.ndarray, boxes: np.ndarray, view: np.ndarray, focal: float,
    nearness: np.ndarray, visible: np.ndarray, edges: np.ndarray,
) -> None:  # fmt: skip
    """Fill `nearness` (H, W) with 1 / depth and `visible` (H, W) with triangle numbers; 0 and -1 where there is none.

    `corners` is (T, 3, 3), `boxes` the centre and half size of each cluster, and `view` (3, 4) takes world points to
    the camera. `edges` (T, 3, 3) receives e = edges[t] . (u, v, 1) for each triangle drawn. Back faces are skipped.
    """
    rows, columns = nearness.shape
    nearness[:] = 0
    visible[:] = -1
    clusters = _clusters_in_view(boxes, view, focal, rows, columns)
    for place in range(len(clusters)):
        if _is_hidden(nearness, clusters[place]):
            continue
        first = int(clusters[place, 1]) * CLUSTER_SIZE
        for t in range(first, min(first + CLUSTER_SIZE, len(corners))):
            a, b, c = _to_camera(view, corners[t, 0]), _to_camera(view, corners[t, 1]), _to_camera(view, corners[t, 2])
            normals = _cross(b, c), _cross(c, a), _cross(a, b)
            det = a[0] * normals[0][0] + a[1] * normals[0][1] + a[2] * normals[0][2]
            if det > -1e-14 or max(a[2], b[2], c[2]) < _NEAR_M:
                continue
            u0, u1, v0, v1 = 0, columns, 0, rows
            if min(a[2], b[2], c[2]) > 0:
                xa, xb, xc, ya, yb, yc = a[0] / a[2], b[0] / b[2], c[0] / c[2], a[1] / a[2], b[1] / b[2], c[1] / c[2]
                u0, u1 = _pixel_range(min(xa, xb, xc) - 1e-9, max(xa, xb, xc) + 1e-9, focal, columns)
                v0, v1 = _pixel_range(min(ya, yb, yc) - 1e-9, max(ya, yb, yc) + 1e-9, focal, rows)
                if u0 >= u1 or v0 >= v1:
                    continue
            for k in range(3):
                du, dv = normals[k][0] / (det * focal), normals[k][1] / (det * focal)
                edges[t, k, 0], edges[t, k, 1] = du, dv
                edges[t, k, 2] = normals[k][2] / det - du * (columns - 1) / 2 - dv * (rows - 1) / 2
            _fill(nearness, visible, edges, t, u0, u1, v0, v1)


@njit(cache=True, inline="always")
def _bounds(du: float, dv: float, offset: float) -> tuple[float, float, float, float]:
    """Slope and intercept, against the row, of the lower and the upper limit that one edge puts on the column."""
    if abs(du) < 1e-12:
        du = 1e-12
    # The slack of a millionth of a pixel closes cracks between neighbours.
    if du > 0:
        return -dv / du, -offset / du - 1e-6, 0.0, np.inf
    return 0.0, -np.inf, -dv / du, -offset / du + 1e-6


@njit(cache=True, inline="always")
def _fill(nearness: np.ndarray, visible: np.ndarray, e: np.ndarray, t: int, u0: int, u1: int, v0: int, v1: int) -> None:
    p = _bounds(e[t, 0, 0], e[t, 0, 1], e[t, 0, 2])
    q = _bounds(e[t, 1, 0], e[t, 1, 1], e[t, 1, 2])
    r = _bounds(e[t, 2, 0], e[t, 2, 1], e[t, 2, 2])
    du, dv = e[t, 0, 0] + e[t, 1, 0] + e[t, 2, 0], e[t, 0, 1] + e[t, 1, 1] + e[t, 2, 1]
    offset, slope = e[t, 0, 2] + e[t, 1, 2] + e[t, 2, 2], np.float32(du)
    for v in range(v0, v1):
        low = max(p[0] * v + p[1], q[0] * v + q[1], r[0] * v + r[1], float(u0))
        high = min(p[2] * v + p[3], q[2] * v + q[3], r[2] * v + r[3], float(u1 - 1))
        if low > high:
            continue
        left, row = math.ceil(low), _index(v)
        start = np.float32(du * left + dv * v + offset)
        for step in range(int(high) + 1 - left):
            u, value = _index(left + step), start + slope * np.float32(np.int32(step))
            if value > nearness[row, u]:
                nearness[row, u] = value
                visible[row, u] = t


@njit(cache=True, error_model="numpy", fastmath=True, nogil=True)
def depth_from(nearness: np.ndarray) -> np.ndarray:
    depth = np.empty_like(nearness)
    for v in range(nearness.shape[0]):
        for u in range(nearness.shape[1]):
            depth[v, u] = np.float32(1) / nearness[v, u] if nearness[v, u] > 0 else np.float32(0)
    return depth


@njit(cache=True, inline="always")
def _weights(e: np.ndarray, t: int, u: int, v: int) -> tuple[float, float, float, float]:
    """Barycentric weights and depth."""
    a = e[t, 0, 0] * u + e[t, 0, 1] * v + e[t, 0, 2]
    b = e[t, 1, 0] * u + e[t, 1, 1] * v + e[t, 1, 2]
    c = e[t, 2, 0] * u + e[t, 2, 1] * v + e[t, 2, 2]
    depth = 1 / (a + b + c)
    return a * depth, b * depth, c * depth, depth


@njit(cache=True, inline="always")
def _mix(values: np.ndarray, t: int, field: int, w: tuple[float, float, float, float]) -> float:
    return values[t, 0, field] * w[0] + values[t, 1, field] * w[1] + values[t, 2, field] * w[2]


@njit(cache=True, inline="always")
def _ramp(
    values: np.ndarray, t: int, field: int, first: tuple[float, float, float, float],
    last: tuple[float, float, float, float], scale: float, per_px: float,
) -> tuple[int, int]:  # fmt: skip
    """Fixed-point start and step of one corner value along a span."""
    start = _mix(values, t, field, first) * scale
    return int(start), int((_mix(values, t, field, last) * scale - start) * per_px)


@njit(cache=True, error_model="numpy", fastmath=True, nogil=True)
def shade(
    visible: np.ndarray, edges: np.ndarray, values: np.ndarray, texels_per_m: np.ndarray, texture_of: np.ndarray,
    levels: np.ndarray, texels: np.ndarray, focal: float,
) -> np.ndarray:  # fmt: skip
    """Unlit colour, (H, W) uint32 holding RGBA bytes: the nearest texel of a mipmap times the corner colours.

    `values` is (T, 3, 5): s, t, red, green, blue per corner. `levels[texture, level]` is the offset into `texels` and
    the log2 of the side of a square image.
    """
    rows, columns = visible.shape
    image = np.empty((rows, columns), np.uint32)
    texel_of, tint_of = np.zeros(columns, np.uint32), np.zeros(columns, np.int64)
    for v in range(rows):
        u = 0
        while u < columns:
            t, end = visible[v, u], u + 1
            limit = min(u + _AFFINE_PX, columns)
            while end < limit and visible[_index(v), _index(end)] == t:
                end += 1
            if t < 0:
                texel_of[u:end] = 0
                u = end
                continue
            first, last = _weights(edges, t, u, v), _weights(edges, t, end - 1, v)
            # A pixel's footprint grows with depth, and with slant: the relative change of depth per pixel.
            slant = abs(edges[t, 0, 0] + edges[t, 1, 0] + edges[t, 2, 0]) + abs(
                edges[t, 0, 1] + edges[t, 1, 1] + edges[t, 2, 1]
            )
            footprint = texels_per_m[t] * first[3] / focal * math.sqrt(1 + slant * first[3] * focal)
            level = 0
            while footprint > 1.4 and level < levels.shape[1] - 1:
                footprint /= 2
                level += 1
            offset, bits = levels[texture_of[t], level, 0], levels[texture_of[t], level, 1]
            mask, per_px = (1 << bits) - 1, 1 / max(end - 1 - u, 1)
            s, ds = _ramp(values, t, 0, first, last, float(65536 << bits), per_px)
            r, dr = _ramp(values, t, 1, first, last, float(65536 << bits), per_px)
            red, dred = _ramp(values, t, 2, first, last, 65536.0, per_px)
            green, dgreen = _ramp(values, t, 3, first, last, 65536.0, per_px)
            blue, dblue = _ramp(values, t, 4, first, last, 65536.0, per_px)
            # The three tints step together, in 20 bits each.
            tint, dtint = red + (green << 20) + (blue << 40), dred + (dgreen << 20) + (dblue << 40)
            for x in range(_index(u), _index(end)):
                texel_of[x] = texels[_index(offset + (((r >> 16) & mask) << bits) + ((s >> 16) & mask))]
                tint_of[x] = tint
                s, r, tint = s + ds, r + dr, tint + dtint
            u = end
        for x in range(columns):  # Apart from the look-ups, so that it is vectorised.
            texel, tint = texel_of[x], tint_of[x]
            image[v, x] = (
                ((texel & 0xFF) * ((tint >> 8) & 0x1FF)) >> 8
                | ((texel >> 8 & 0xFF) * ((tint >> 28) & 0x1FF)) & 0xFF00
                | ((texel >> 16 & 0xFF) * ((tint >> 48) & 0x1FF)) << 8 & 0xFF0000
            )
    return image


@njit(cache=True, error_model="numpy", nogil=True)
def label(
    visible: np.ndarray, edges: np.ndarray, uniform_id: np.ndarray, st: np.ndarray, texture_of: np.ndarray,
    sheets: np.ndarray, ids: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Instance ids, (H, W) int32.

    `uniform_id[t + 1]` is the id of all of triangle t, or -1 to look each pixel up: `sheets[texture]` then gives the
    offset into `ids`, the rows and the columns of its image.
    """
    image = np.empty(visible.shape, np.int32)
    for v in range(visible.shape[0]):
        for u in range(visible.shape[1]):
            t = visible[v, u]
            found = uniform_id[_index(t + 1)]
            if found < 0:
                offset, rows, columns = sheets[texture_of[t], 0], sheets[texture_of[t], 1], sheets[texture_of[t], 2]
                w = _weights(edges, t, u, v)
                row, column = math.floor(_mix(st, t, 1, w) * rows), math.floor(_mix(st, t, 0, w) * columns)
                found = ids[offset + row % rows * columns + column % columns]
            image[v, u] = found
    return image
