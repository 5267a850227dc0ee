"""How far it is from the robot to everywhere else."""

import cv2
import numpy as np

from habitat_heightnav.core.marching import march


def halved(cells: np.ndarray) -> np.ndarray:
    """A mask with cells twice as wide, each set if any of its four is."""
    return np.ascontiguousarray(cv2.dilate(cells.view(np.uint8), np.ones((2, 2)), anchor=(0, 0))[::2, ::2]).view(bool)


def travel_m(walkable: np.ndarray, cell: tuple[float, float], cell_m: float) -> np.ndarray:
    """Walking distances from a cell, (R, C) float32, to the nearest two cells; infinite where there is no way."""
    costs = np.where(halved(walkable), np.float32(2 * cell_m), np.float32(np.inf))
    row, column = round(cell[0]) // 2, round(cell[1]) // 2
    costs[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = 2 * cell_m  # The robot may stand in a margin.
    start = np.full(costs.shape, np.inf, np.float32)
    start[row, column] = 0
    return march(costs, start).repeat(2, 0).repeat(2, 1)[: walkable.shape[0], : walkable.shape[1]]
