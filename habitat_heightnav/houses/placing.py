"""Finding places for pieces in a room, so that nothing overlaps and everything stays within reach."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from habitat_heightnav.houses.designer import Designer
from habitat_heightnav.houses.layout import Room, Wall
from habitat_heightnav.houses.shapes import Piece, Vector, rotation

_CELL_M = 0.05
_PASSAGE_M = 0.7
_TRIES = 30


@dataclass(frozen=True, eq=False)
class Placed:
    """A piece, its own bounds (2, 3), and where its origin and its bounding box (2, 3) are in the house."""

    piece: Piece
    bounds_m: np.ndarray
    at_m: np.ndarray
    yaw_rad: float
    box_m: np.ndarray

    @property
    def half_width_m(self) -> float:
        return float(self.bounds_m[1, 0])

    def point_m(self, x_m: float, y_m: float, z_m: float = 0.0) -> np.ndarray:
        return self.at_m + rotation(self.yaw_rad) @ (x_m, y_m, z_m)

    def in_house(self) -> Piece:
        turn = rotation(self.yaw_rad)
        return replace(self.piece, parts=[part.moved(turn, self.at_m) for part in self.piece.parts])


def _box_in_house(bounds_m: np.ndarray, at_m: Vector, yaw_rad: float) -> np.ndarray:
    turn = rotation(yaw_rad)
    centre, half = turn @ bounds_m.mean(0) + at_m, np.abs(turn) @ (bounds_m[1] - bounds_m[0]) / 2
    return np.array([centre - half, centre + half])


def _overlap(a_m: np.ndarray, b_m: np.ndarray) -> bool:
    return bool((a_m[0] < b_m[1] - 0.004).all() and (b_m[0] < a_m[1] - 0.004).all())


class Placer:
    """Each method returns None, and places nothing, if there is no room."""

    def __init__(self, d: Designer, room: Room) -> None:
        self.d, self.room = d, room
        self.placed: list[Placed] = []
        self._solid: list[Placed] = []
        self._doorways_m: list[np.ndarray] = []
        self._must_reach_m: list[np.ndarray] = []
        for wall in room.walls:
            for start_m, end_m in wall.doors_m:
                zone_m = np.array([(start_m - 0.06, 0, 0), (end_m + 0.06, 0.8, 2.15)])
                self._doorways_m.append(_box_in_house(zone_m, (*wall.start_m, 0), wall.yaw_rad))
                self._must_reach_m.append(wall.point_m((start_m + end_m) / 2, 0.42))

    def _all_connected(self, boxes_m: list[np.ndarray], points_m: list[np.ndarray]) -> bool:
        low_m = self.room.low_m
        free = np.pad(np.ones(((self.room.high_m - low_m) / _CELL_M).astype(int), np.uint8), 1)
        for box_m in boxes_m:
            if box_m[0, 2] < 1.1:
                (x0, y0), (x1, y1) = ((box_m[:, :2] - low_m) / _CELL_M + 1).astype(int).clip(0)
                free[x0 : x1 + 1, y0 : y1 + 1] = 0
        wide = cv2.distanceTransform(free, cv2.DIST_L2, 5) >= _PASSAGE_M / 2 / _CELL_M
        regions = cv2.connectedComponents(wide.astype(np.uint8))[1]
        cells = ((np.array(points_m) - low_m) / _CELL_M + 1).astype(int).clip(0, np.array(free.shape) - 1)
        found = set(regions[tuple(cells.T)])
        return len(found) == 1 and 0 not in found

    def put(
        self, piece: Piece, at_m: Vector, yaw_rad: float, approach: bool = False, touching: Sequence[Placed] = (),
        solid: bool = True,
    ) -> Placed | None:  # fmt: skip
        """With `approach`, the floor in front stays reachable. A piece that is not `solid` may overlap anything."""
        bounds_m = piece.bounds_m()
        placed = Placed(piece, bounds_m, np.array(at_m, float), yaw_rad, _box_in_house(bounds_m, at_m, yaw_rad))
        box_m = placed.box_m
        if (box_m[0, :2] < self.room.low_m - 1e-6).any() or (box_m[1, :2] > self.room.high_m + 1e-6).any():
            return None
        if solid:
            others_m = self._doorways_m + [other.box_m for other in self._solid if other not in touching]
            if any(_overlap(box_m, other_m) for other_m in others_m):
                return None
            points_m = self._must_reach_m + [placed.point_m(0, bounds_m[1, 1] + 0.45)[:2]] * approach
            if not self._all_connected([box_m] + [other.box_m for other in self._solid], points_m):
                return None
            self._must_reach_m = points_m
            self._solid.append(placed)
        self.placed.append(placed)
        return placed

    def at_wall(
        self, piece: Piece, wall: Wall, along_m: float, lift_m: float = 0.0, approach: bool = False
    ) -> Placed | None:
        gap_m = 0.003 if lift_m else 0.02
        return self.put(piece, (*wall.point_m(along_m, gap_m - piece.bounds_m()[0, 1]), lift_m), wall.yaw_rad, approach)

    def against_wall(
        self,
        role: str,
        lift_m: float = 0.0,
        approach: bool = False,
        walls: Sequence[Wall] | None = None,
        margin_m: float = 0.02,
    ) -> Placed | None:
        """Anywhere along the walls, at least `margin_m` from the corners."""
        piece, walls = self.d.make(role), self.room.walls if walls is None else walls
        left_m, right_m = piece.bounds_m()[:, 0]
        for _ in range(_TRIES if walls else 0):
            wall, share = self.d.pick(walls), min(max(self.d.size(-0.2, 1.2), 0), 1)
            along_m = margin_m - left_m + share * (wall.length_m - 2 * margin_m - right_m + left_m)
            if placed := self.at_wall(piece, wall, along_m, lift_m, approach):
                return placed
        return None

    def in_the_open(self, role: str, margin_m: float, askew: bool = False) -> Placed | None:
        """Away from the walls: square to them, or turned towards the middle of the room if `askew`."""
        piece, low_m, high_m = self.d.make(role), self.room.low_m, self.room.high_m
        for _ in range(_TRIES):
            at_m = low_m + margin_m + self.d.rng.random(2) * (high_m - low_m - 2 * margin_m)
            dx, dy = (low_m + high_m) / 2 - at_m
            yaw_rad = math.atan2(-dx, dy) if askew else self.d.count(0, 3) * math.pi / 2
            if placed := self.put(piece, (*at_m, 0), yaw_rad, approach=askew):
                return placed
        return None

    def beside(self, anchor: Placed, piece: Piece, side: int) -> Placed | None:
        """Along the same wall as `anchor`, on its +x or -x side."""
        bounds_m = piece.bounds_m()
        x_m = side * (anchor.half_width_m + bounds_m[1, 0] + 0.03)
        return self.put(piece, anchor.point_m(x_m, anchor.bounds_m[0, 1] - bounds_m[0, 1]), anchor.yaw_rad)

    def on(self, support: Placed | None, piece: Piece, x_m: float | None = None, y_m: float = 0.0) -> Placed | None:
        """On top of `support`: at `x_m` from its middle, or anywhere along it."""
        if support is None:
            return None
        slack_m = max(0.85 * support.half_width_m - piece.bounds_m()[1, 0], 0)
        for _ in range(4 if x_m is None else 1):
            at_m = support.point_m(self.d.size(-slack_m, slack_m) if x_m is None else x_m, y_m, support.piece.top_m)
            if placed := self.put(piece, at_m, support.yaw_rad, touching=[support]):
                return placed
        return None
