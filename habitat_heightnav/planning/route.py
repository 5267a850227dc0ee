"""A field of travel costs that is kept from step to step, for as long as its best way stays the best."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from habitat_heightnav.core.marching import march

Cell = tuple[int, int]

_TOLERANCE_M = 0.1
_MOST_USES = 10  # Cells that get cheaper go unnoticed until then.


@njit(cache=True)
def _rise_m(
    field_m: np.ndarray, old_costs: np.ndarray, old_goal_m: np.ndarray, costs: np.ndarray, goal_m: np.ndarray,
    shift: Cell, start: Cell,
) -> float:  # fmt: skip
    """How much dearer the way down the field has become. A cell of the new grids is `shift` further on in the old."""
    rows, columns = field_m.shape
    for r in range(goal_m.shape[0]):
        for c in range(goal_m.shape[1]):
            if goal_m[r, c] < np.inf:
                row, column = r + shift[0], c + shift[1]
                if not (0 <= row < rows and 0 <= column < columns and goal_m[r, c] >= old_goal_m[row, column]):
                    return np.inf
    rise_m, row, column = 0.0, start[0] + shift[0], start[1] + shift[1]
    while True:
        r, c = row - shift[0], column - shift[1]
        inside = 0 < row < rows - 1 and 0 < column < columns - 1 and 0 <= r < len(costs) and 0 <= c < costs.shape[1]
        if not inside or field_m[row, column] == np.inf:
            return np.inf
        rise_m += max(costs[r, c] - old_costs[row, column], 0.0)
        if field_m[row, column] >= old_goal_m[row, column]:
            return rise_m + goal_m[r, c] - old_goal_m[row, column]
        steepest, down, across = 0.0, 0, 0
        for i in (-1, 0, 1):
            for j in (-1, 0, 1):
                slope = (field_m[row, column] - field_m[row + i, column + j]) * (0.707 if i and j else 1.0)
                if slope > steepest:
                    steepest, down, across = slope, i, j
        if steepest == 0:
            return np.inf
        row, column = row + down, column + across


@dataclass
class Route:
    """`origin` places its grids in the world, in cells, since the known map grows from step to step."""

    per_cell: np.ndarray
    goal_m: np.ndarray
    origin: Cell
    field_m: np.ndarray
    uses: int = 0

    @classmethod
    def plan(cls, per_cell: np.ndarray, goal_m: np.ndarray, origin: Cell, here: Cell, overshoot_m: float) -> "Route":
        return cls(per_cell, goal_m.copy(), origin, march(per_cell, goal_m, here, overshoot_m))

    def shift(self, origin: Cell) -> Cell:
        return origin[0] - self.origin[0], origin[1] - self.origin[1]

    def serves(self, per_cell: np.ndarray, goal_m: np.ndarray, origin: Cell, here: Cell) -> bool:
        """Whether no goal is new or better than it was, and nothing has come in the way."""
        self.uses += 1
        old = self.field_m, self.per_cell, self.goal_m
        return self.uses < _MOST_USES and _rise_m(*old, per_cell, goal_m, self.shift(origin), here) <= _TOLERANCE_M
