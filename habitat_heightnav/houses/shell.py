"""A room's floor, ceiling, walls and door frames."""

import numpy as np

from habitat_heightnav.houses.designer import WHITE, Designer
from habitat_heightnav.houses.layout import HALF_WALL_M, Room, Wall
from habitat_heightnav.houses.shapes import Finish, Piece

_DOOR_HEIGHT_M = 2.05
# habitat-sim rounds heights up to 0.2 m from the lowest vertex, so this puts its navmesh 2 cm above the floor.
_SLAB_M = 0.18


def _wall(wall: Wall, paint: Finish, trim: Finish, ceiling_m: float) -> list[Piece]:
    face, frames = Piece("wall"), []

    def stretch(start_m: float, end_m: float, low_m: float) -> None:
        face.panel(
            paint, (*wall.point_m(end_m), low_m), (*wall.along * (start_m - end_m), 0), (0, 0, ceiling_m - low_m)
        )
        if not low_m:
            face.box(
                trim, (end_m - start_m, 0.014, 0.09), (*wall.point_m((start_m + end_m) / 2, 0.007), 0), yaw=wall.yaw_rad
            )

    reached_m = 0.0
    for start_m, end_m in sorted(wall.doors_m):
        stretch(reached_m, start_m, 0)
        stretch(start_m, end_m, _DOOR_HEIGHT_M)
        reached_m = end_m
        # Each room lines its own half of the doorway.
        frame, depth_m = Piece("door frame"), HALF_WALL_M + 0.018
        for at_m, size_m, z_m in (
            (start_m - 0.025, (0.07, depth_m, _DOOR_HEIGHT_M), 0),
            (end_m + 0.025, (0.07, depth_m, _DOOR_HEIGHT_M), 0),
            ((start_m + end_m) / 2, (end_m - start_m + 0.12, depth_m, 0.07), _DOOR_HEIGHT_M - 0.01),
        ):
            frame.box(trim, size_m, (*wall.point_m(at_m, depth_m / 2 - HALF_WALL_M), z_m), yaw=wall.yaw_rad)
        frames.append(frame)
    stretch(reached_m, wall.length_m, 0)
    return [face, *frames]


def build_shell(d: Designer, room: Room, boards: Finish, ceiling_m: float) -> list[Piece]:
    """`boards` is the flooring that most of the house shares."""
    tiles = d.pick([d.paint("tiles", d.size(1.0, 2.0)).darker(d.size(0.5, 0.95)), d.stone()])
    carpet = Finish("weave", d.colour((0.05, 0.7), (0.03, 0.25), (0.4, 0.8)), 0.5)
    if room.kind in ("bathroom", "laundry"):
        flooring, paint = tiles, d.pick([d.paint("tiles", d.size(0.6, 1.2)), d.paint()])
    else:
        flooring = d.pick([boards, boards, tiles if room.kind in ("kitchen", "corridor") else carpet])
        paint = d.pick([d.paint(), d.paint(), d.paint(), d.paint("wallpaper", 0.5)])
    (x, y), (w, depth) = room.low_m - HALF_WALL_M, room.high_m - room.low_m + 2 * HALF_WALL_M
    floor, ceiling = Piece("floor"), Piece("ceiling")
    floor.panel(flooring, (x, y, 0), (w, 0, 0), (0, depth, 0), 0.18)
    floor.panel(flooring, (x, y, -_SLAB_M), (0, depth, 0), (w, 0, 0), np.hypot(w, depth))
    ceiling.panel(WHITE, (x, y, ceiling_m), (0, depth, 0), (w, 0, 0))
    accent = d.pick([paint, paint, paint, d.paint().darker(0.7), d.paint("bricks", 1.0)])
    trim, paints = d.pick([WHITE, WHITE, d.wood()]), [paint] * 3
    paints.insert(d.count(0, 3), accent)
    walls = [piece for wall, own in zip(room.walls, paints, strict=True) for piece in _wall(wall, own, trim, ceiling_m)]
    return [floor, ceiling, *walls]
