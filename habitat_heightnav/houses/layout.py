"""Floor plans: rectangular rooms grown around a living room and its corridors."""

import math
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from habitat_heightnav.houses.designer import Designer

HALF_WALL_M = 0.06
_GRID_M = 0.1
# The range of each kind of room's longer and shorter side.
_SIDES_M = {
    "living room": ((5.0, 6.4), (4.1, 5.0)),
    "kitchen": ((4.2, 5.2), (3.4, 4.2)),
    "dining room": ((4.0, 4.8), (3.6, 4.2)),
    "bedroom": ((4.0, 5.0), (3.5, 4.2)),
    "bathroom": ((2.9, 3.6), (2.4, 2.9)),
    "office": ((3.3, 4.2), (2.9, 3.4)),
    "gym": ((3.6, 4.4), (3.2, 3.8)),
    "laundry": ((2.6, 3.2), (2.2, 2.6)),
}
_SHARED = ("living room", "kitchen", "dining room", "corridor")

Rect = tuple[int, int, int, int]  # x0, y0, x1, y1 of the walls' centre lines, in grid units


@dataclass
class Wall:
    """One side of a room, seen from inside. `doors_m` holds (start, end) distances from `start_m` along `along`."""

    start_m: np.ndarray
    along: np.ndarray
    length_m: float
    doors_m: list[tuple[float, float]] = field(default_factory=list)
    is_outer: bool = True

    @property
    def inward(self) -> np.ndarray:
        return np.array([-self.along[1], self.along[0]])

    @property
    def yaw_rad(self) -> float:
        """The yaw of a piece that stands with its back to this wall."""
        return math.atan2(self.along[1], self.along[0])

    def point_m(self, along_m: float, inward_m: float = 0.0) -> np.ndarray:
        return self.start_m + along_m * self.along + inward_m * self.inward


class Room:
    """`low_m` and `high_m` bound the inside. The walls run counter-clockwise from the one at the lowest y."""

    def __init__(self, kind: str, rect: Rect) -> None:
        self.kind, self.rect = kind, rect
        self.low_m, self.high_m = np.array(rect[:2]) * _GRID_M + HALF_WALL_M, np.array(rect[2:]) * _GRID_M - HALF_WALL_M
        (x0, y0), (x1, y1) = self.low_m, self.high_m
        corners = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        sides = np.roll(corners, -1, axis=0) - corners
        self.walls = [
            Wall(at, np.sign(side), float(np.abs(side).sum())) for at, side in zip(corners, sides, strict=True)
        ]


def _contact(a: Rect, b: Rect) -> tuple[int, int, int]:
    """The wall of `a` that `b` touches, and where their shared stretch starts and ends. It is empty if they do not."""
    for wall, touches in enumerate((a[1] == b[3], a[2] == b[0], a[3] == b[1], a[0] == b[2])):
        axis = wall % 2
        if touches and (low := max(a[axis], b[axis])) < (high := min(a[axis + 2], b[axis + 2])):
            return wall, low, high
    return 0, 0, 0


def _shared(a: Rect, b: Rect) -> int:
    _, low, high = _contact(a, b)
    return high - low


def _attach(d: Designer, rooms: list[Room], parent: Room, sides: tuple[int, int], end_on: bool) -> Rect | None:
    """A free place against `parent`, favouring those that make the house compact."""
    x0, y0, x1, y1 = parent.rect
    options = []
    for along, away in [sides[::-1]] if end_on else [sides, sides[::-1]]:
        overlap = min(along, 16)
        for x in range(x0 + overlap - along, x1 - overlap + 1):
            options += [(x, y0 - away, x + along, y0), (x, y1, x + along, y1 + away)]
        for y in range(y0 + overlap - along, y1 - overlap + 1):
            options += [(x0 - away, y, x0, y + along), (x1, y, x1 + away, y + along)]
    taken = [room.rect for room in rooms]
    free = [a for a in options if not any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for b in taken)]
    if end_on:  # A corridor needs its sides free for the rooms that it will serve.
        return d.pick(clear) if (clear := [a for a in free if sum(_shared(a, b) for b in taken) == sides[1]]) else None
    return max(free, key=lambda a: sum(_shared(a, b) for b in taken) + d.size(0, 12), default=None)


def _add_door(d: Designer, a: Room, b: Room) -> None:
    wall, low, high = _contact(a.rect, b.rect)
    span_m = (high - low) * _GRID_M - 2 * HALF_WALL_M - 0.16
    width_m = min(d.size(1.1, 1.8) if a.kind in _SHARED and b.kind in _SHARED else d.size(0.9, 1.0), span_m)
    # Doors near a corner leave longer walls for furniture.
    start_m = (
        low * _GRID_M
        + HALF_WALL_M
        + 0.08
        + (span_m - width_m) * d.pick([d.size(0, 0.15), d.size(0.85, 1), d.size(0, 1)])
    )
    for side in (a.walls[wall], b.walls[(wall + 2) % 4]):
        first, second = sorted(abs(end - side.start_m[wall % 2]) for end in (start_m, start_m + width_m))
        side.doors_m.append((first, second))


def plan_rooms(d: Designer, count: int) -> list[Room] | None:
    """`count` connected rooms, from 4 to 10, and their corridors; None if this draw does not fit together."""
    extras = ["bedroom", "bedroom", "bathroom", "dining room", "office", "gym", "laundry"]
    kinds = ["kitchen", "bedroom", "bathroom", *(str(kind) for kind in d.rng.permutation(extras)[: count - 4])]
    private = [str(kind) for kind in d.rng.permutation([kind for kind in kinds if kind not in _SHARED])]

    def sides_of(kind: str) -> tuple[int, int]:
        long_m, short_m = _SIDES_M[kind]
        return round(d.size(*long_m) / _GRID_M), round(d.size(*short_m) / _GRID_M)

    rooms = [Room("living room", (0, 0, *sides_of("living room")))]
    links: list[tuple[Room, Room]] = []

    def grow(kind: str, parents: list[Room], sides: tuple[int, int]) -> bool:
        for parent in parents:
            if rect := _attach(d, rooms, parent, sides, end_on=kind == "corridor"):
                rooms.append(Room(kind, rect))
                links.append((parent, rooms[-1]))
                return True
        return False

    for kind in (kind for kind in kinds if kind in _SHARED):
        if not grow(kind, [d.pick(rooms), *rooms], sides_of(kind)):
            return None
    for wing in [private] if len(private) < 5 else [private[::2], private[1::2]]:
        hubs = [room for room in rooms if room.kind in _SHARED]
        if not grow("corridor", [d.pick(hubs), *hubs], (16 * len(wing) + d.count(8, 20), d.count(13, 16))):
            return None
        corridor = rooms[-1]
        for kind in wing:
            en_suite = kind == "bathroom" and rooms[-1].kind == "bedroom" and d.chance(0.4)
            if not grow(kind, [rooms[-1]] * en_suite + [corridor], sides_of(kind)):
                return None
    for a, b in combinations(rooms, 2):
        if shared := _shared(a.rect, b.rect):
            wall = _contact(a.rect, b.rect)[0]
            a.walls[wall].is_outer = b.walls[(wall + 2) % 4].is_outer = False
            if (a, b) in links or (shared >= 16 and a.kind in _SHARED and b.kind in _SHARED and d.chance(0.5)):
                _add_door(d, a, b)
    return rooms
