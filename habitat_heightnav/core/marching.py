"""Fast marching: travel costs over a grid.

Written here because it can stop at the robot and start each source at its own cost, and needs no C++ compiler.
"""

import math

import numpy as np
from numba import njit


@njit(cache=True, inline="always")
def _push(keys: np.ndarray, cells: np.ndarray, size: int, key: float, cell: int) -> None:
    while size > 0 and keys[(size - 1) >> 1] > key:
        parent = (size - 1) >> 1
        keys[size], cells[size] = keys[parent], cells[parent]
        size = parent
    keys[size], cells[size] = key, cell


@njit(cache=True, inline="always")
def _drop_least(keys: np.ndarray, cells: np.ndarray, size: int) -> None:
    """Remove the root of a heap that will then hold `size` entries."""
    key, cell, at = keys[size], cells[size], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += keys[child + 1] < keys[child]
        if keys[child] >= key:
            break
        keys[at], cells[at] = keys[child], cells[child]
        at = child
    keys[at], cells[at] = key, cell


@njit(cache=True)
def _march(cost: np.ndarray, trial: np.ndarray, columns: int, stop_cell: int, overshoot: float) -> np.ndarray:
    final = np.full(cost.size, np.inf, np.float32)
    # A cell is pushed once as a source and once by each of its four neighbours at most.
    keys, cells, size = np.empty(5 * cost.size, np.float32), np.empty(5 * cost.size, np.int32), 0
    for cell in range(cost.size):
        if trial[cell] < np.inf and cost[cell] < np.inf:
            _push(keys, cells, size, trial[cell], cell)
            size += 1
    limit = np.inf
    while size > 0 and keys[0] <= limit:
        value, cell = keys[0], cells[0]
        size -= 1
        _drop_least(keys, cells, size)
        if final[cell] < np.inf:
            continue
        final[cell] = value
        if cell == stop_cell:
            limit = value + overshoot
        for near in (cell - 1, cell + 1, cell - columns, cell + columns):
            step = cost[near]
            if step == np.inf or final[near] < np.inf:
                continue
            # The upwind solution of (T - a)^2 + (T - b)^2 = step^2.
            a = min(final[near - 1], final[near + 1])
            b = min(final[near - columns], final[near + columns])
            gap = abs(a - b)
            arrival = min(a, b) + step if gap >= step else (a + b + math.sqrt(2 * step * step - gap * gap)) / 2
            if arrival < trial[near]:
                trial[near] = arrival
                _push(keys, cells, size, arrival, near)
                size += 1
    return final


def march(
    cost: np.ndarray, start: np.ndarray, stop_at: tuple[int, int] | None = None, overshoot: float = 0.0
) -> np.ndarray:
    """The least cost from any source to each cell, (R, C) float32; infinite where the front did not arrive.

    `cost` is the price of crossing each cell, infinite for walls. `start` is finite at the sources and holds their own
    cost. With `stop_at`, the front halts once it is `overshoot` past that cell.
    """
    walled = np.full((2, cost.shape[0] + 2, cost.shape[1] + 2), np.inf, np.float32)
    walled[0, 1:-1, 1:-1], walled[1, 1:-1, 1:-1] = cost, start
    columns = walled.shape[2]
    stop_cell = -1 if stop_at is None else int((stop_at[0] + 1) * columns + stop_at[1] + 1)
    field = _march(walled[0].ravel(), walled[1].ravel(), columns, stop_cell, float(overshoot))
    return np.ascontiguousarray(field.reshape(-1, columns)[1:-1, 1:-1])


@njit(cache=True)
def interpolate(field: np.ndarray, row: float, column: float) -> float:
    """Bilinear value between cell centres, which lie at whole numbers. Infinite cells take no part."""
    top, left = math.floor(row), math.floor(column)
    total = weights = 0.0
    for r in range(max(top, 0), min(top + 2, field.shape[0])):
        for c in range(max(left, 0), min(left + 2, field.shape[1])):
            if field[r, c] < np.inf:
                weight = (1 - abs(row - r)) * (1 - abs(column - c))
                total += weight * field[r, c]
                weights += weight
    return total / weights if weights > 0 else np.inf
