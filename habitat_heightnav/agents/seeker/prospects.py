"""Which frontier leads to the most of a predicted target for the least travel."""

import math

import cv2
import numpy as np
from numba import njit

_BEYOND_M = 4.0  # What lies this far past a frontier counts for 1/e.
_OVERHEAD_M = 3.0


@njit(cache=True)
def _drain(mass: np.ndarray, away_m: np.ndarray, unknown: np.ndarray, order: np.ndarray) -> None:
    """Move the mass of unknown cells, farthest first, along the shortest ways to the robot, onto known cells."""
    columns = mass.shape[1]
    for cell in order:
        row, column = cell // columns, cell % columns
        steepest, to = 0.0, (row, column)
        for r in range(max(row - 1, 0), min(row + 2, len(mass))):
            for c in range(max(column - 1, 0), min(column + 2, columns)):
                slope = (away_m[row, column] - away_m[r, c]) * (0.707 if r != row and c != column else 1.0)
                if slope > steepest:
                    steepest, to = slope, (r, c)
        moved, mass[row, column] = mass[row, column], 0
        mass[to] += moved * math.exp((away_m[to] - away_m[row, column]) / _BEYOND_M)


def best_gateway(chance: np.ndarray, explored: np.ndarray, away_m: np.ndarray) -> tuple[int, ...] | None:
    """The known cell through which the most chance can be reached for its distance. Arrays have 10 cm cells."""
    unknown = ~explored & (away_m < np.inf)
    mass, cells = chance * unknown, np.flatnonzero(unknown)
    _drain(mass, away_m, unknown, cells[np.argsort(-away_m.ravel()[cells])])
    value = cv2.blur(mass, (9, 9)) * (mass > 0) / (away_m + _OVERHEAD_M)
    return np.unravel_index(value.argmax(), value.shape) if value.any() else None
