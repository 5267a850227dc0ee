"""Algorithm 1 of the VPN paper, on the places that its moves can reach: a square lattice around the robot.

Up is ahead. A heading or a bearing counts quarter turns to the right.
"""

import math
from enum import IntEnum

import cv2
import numpy as np

from habitat_heightnav.core.geometry import Body, Pose
from habitat_heightnav.core.marching import march

SIDE = 29
CENTRE = SIDE // 2, SIDE // 2
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))


class Move(IntEnum):
    """`BACK` reverses. The side moves turn a quarter, then advance."""

    DONE = 0
    FORWARD = 1
    BACK = 2
    LEFT_FORWARD = 3
    RIGHT_FORWARD = 4

    @property
    def bearing(self) -> int:
        return (0, 0, 2, 3, 1)[self]

    def from_pose(self, pose: Pose, step_m: float) -> Pose:
        """Where it leads if nothing is in the way."""
        return pose.ahead(-step_m) if self == Move.BACK else pose.turned(-self.bearing * math.pi / 2).ahead(step_m)


MOVES = tuple(Move)[1:]


def heading_after(move: Move, heading: int) -> int:
    return heading if move == Move.BACK else (heading + move.bearing) % 4


def lattice_of(floor: np.ndarray, extent_m: float, body: Body | None = None) -> np.ndarray:
    """The places at which the body fits, (SIDE, SIDE), from a top-down mask of the floor."""
    body, cell_m = body or Body(), extent_m / len(floor)
    room_m = cv2.distanceTransform(np.ascontiguousarray(floor).view(np.uint8), cv2.DIST_L2, 5) * cell_m
    scale = body.step_m / cell_m
    shift = (len(floor) - 1) / 2 - CENTRE[0] * scale
    to_cells = np.array([[scale, 0, shift], [0, scale, shift]])
    return (
        cv2.warpAffine(room_m, to_cells, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        >= body.clearance_m
    )


def best_move(free: np.ndarray, visited: np.ndarray, cell: tuple[int, ...] = CENTRE, heading: int = 0) -> Move:
    """The first of the moves that end nearest to a free cell that has not been visited."""
    ends = {}
    for move in MOVES:
        step = STEPS[(heading + move.bearing) % 4]
        end = cell[0] + step[0], cell[1] + step[1]
        if min(end) >= 0 and max(end) < SIDE and free[end]:
            if not visited[end]:
                return move
            ends[move] = end
    away = march(np.where(free, 1, np.inf), np.where(free & ~visited, 0, np.inf))
    return min(
        (move for move in ends if away[ends[move]] < np.inf), key=lambda move: away[ends[move]], default=Move.DONE
    )
