"""States for the imitation baseline, from walks of Algorithm 1 on a true map."""

import numpy as np

from habitat_heightnav.agents.coverage.lattice import CENTRE, STEPS, Move, best_move, heading_after

_LONGEST_WALK, _TRIES, _START_CELLS = 150, 8, 5


def demonstration(free: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, Move, int]:
    """Walk from nearby until the walk passes the centre, where the views were taken.

    Returns the visited cells and the next move as the robot sees them, and its heading.
    """
    free = free.copy()
    free[CENTRE] = True
    starts = np.argwhere(free)
    starts = starts[np.abs(starts - CENTRE).max(1) <= _START_CELLS]
    for attempt in range(_TRIES + 1):
        cell, heading = tuple(rng.choice(starts).tolist()) if attempt < _TRIES else CENTRE, int(rng.integers(4))
        visited = np.zeros_like(free)
        for _ in range(_LONGEST_WALK):
            visited[cell] = True
            move = best_move(free, visited, cell, heading)
            if cell == CENTRE:
                return np.rot90(visited, heading).astype(np.uint8), move, heading
            if move == Move.DONE:
                break
            step = STEPS[(heading + move.bearing) % 4]
            cell, heading = (cell[0] + step[0], cell[1] + step[1]), heading_after(move, heading)
    raise AssertionError("the last walk starts at the centre")
