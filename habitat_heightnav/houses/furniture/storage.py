"""Cabinets, chests of drawers, counters and shelves."""

import numpy as np

from habitat_heightnav.houses.designer import BLACK, Designer, style
from habitat_heightnav.houses.shapes import Finish, Piece


def _carcass(
    m: Piece, d: Designer, size: tuple[float, float, float], columns: int, rows: int, legs: float | None = None,
    front: Finish | None = None,
) -> None:  # fmt: skip
    """A body on legs or a plinth, fronted by doors, or by drawers if there are several rows."""
    (w, depth, top), board, handle, knobs = size, d.board(), d.metal(), d.chance(0.4)
    legs = d.pick([0.07, 0.07, 0.13, 0.2]) if legs is None else legs
    if legs > 0.1:
        m.legs(board.darker(), w - 0.04, depth - 0.04, legs, 0.045, d.pick([0, 0.03]))
    elif legs:
        m.box(board.darker(0.55), (w - 0.04, depth - 0.08, legs))
    m.box(board.darker(0.7), (w - 0.01, depth, top - legs - 0.02), (0, 0, legs))
    m.box(board, (w + 0.01, depth + 0.03, 0.025), (0, 0.015, top - 0.025))
    across, up, panelled = (w - 0.02) / columns, (top - legs - 0.04) / rows, d.chance(0.5)
    for column, x in enumerate((np.arange(columns) - (columns - 1) / 2) * across):
        for z in legs + 0.01 + np.arange(rows) * up:
            m.box(front or board, (across - 0.012, 0.018, up - 0.012), (x, depth / 2 + 0.009, z))
            if panelled and up > 0.3:
                m.box((front or board).darker(0.9), (across - 0.13, 0.004, up - 0.13), (x, depth / 2 + 0.02, z + 0.06))
            grip_x = x if rows > 1 else x + (across / 2 - 0.045) * (-1) ** column
            grip = (0.028, 0.03, 0.028) if knobs else (0.12, 0.025, 0.014) if rows > 1 else (0.014, 0.025, 0.14)
            m.box(handle, grip, (grip_x, depth / 2 + 0.03, z + min(up / 2, 0.9)))
    m.top_m = top


@style("sideboard", "cabinet")
def sideboard(m: Piece, d: Designer) -> None:
    _carcass(m, d, (d.size(0.8, 1.5), d.size(0.36, 0.45), d.size(0.7, 1.0)), d.count(2, 3), 1)


@style("sideboard", "cabinet", held_out=True)
def cane_cabinet(m: Piece, d: Designer) -> None:
    _carcass(m, d, (d.size(0.8, 1.2), 0.4, d.size(0.9, 1.25)), 2, 1, 0.3, d.wood("wicker", 0.3))


@style("media cabinet", "cabinet")
def media_cabinet(m: Piece, d: Designer) -> None:
    _carcass(m, d, (d.size(1.1, 1.7), 0.4, d.size(0.42, 0.6)), d.count(2, 4), 1)


@style("wardrobe", "closet")
def wardrobe(m: Piece, d: Designer) -> None:
    doors = d.count(2, 3)
    _carcass(m, d, (doors * d.size(0.42, 0.52), 0.56, d.size(1.85, 2.2)), doors, 1, 0.07)


@style("wall cabinet", "kitchen upper cabinet")
def wall_cabinet(m: Piece, d: Designer) -> None:
    doors = d.count(2, 3)
    _carcass(m, d, (doors * 0.45, 0.32, d.size(0.55, 0.75)), doors, 1, 0)


@style("base cabinet", "kitchen lower cabinet")
def base_cabinet(m: Piece, d: Designer) -> None:
    doors = d.count(3, 5)
    _carcass(m, d, (doors * 0.5, 0.56, 0.87), doors, 1, 0.1)


@style("vanity", "bathroom cabinet")
def vanity(m: Piece, d: Designer) -> None:
    _carcass(m, d, (d.size(0.6, 1.0), 0.46, d.size(0.68, 0.76)), 2, 1)


@style("dresser")
def wide_dresser(m: Piece, d: Designer) -> None:
    _carcass(m, d, (d.size(1.0, 1.4), 0.45, d.size(0.75, 0.92)), 2, 3)


@style("dresser", "chest of drawers")
def tall_chest(m: Piece, d: Designer) -> None:
    _carcass(m, d, (d.size(0.55, 0.85), 0.44, d.size(0.95, 1.3)), 1, d.count(4, 5))


@style("dresser", "chest of drawers", held_out=True)
def apothecary_chest(m: Piece, d: Designer) -> None:
    _carcass(m, d, (d.size(0.8, 1.1), 0.38, d.size(0.9, 1.1)), 4, 4, 0.25, d.board())


@style("nightstand")
def nightstand(m: Piece, d: Designer) -> None:
    _carcass(m, d, (d.size(0.38, 0.5), 0.37, d.size(0.48, 0.62)), 1, d.count(2, 3))


def worktop(d: Designer, w: float, depth: float) -> Piece:
    """The counter that lies on a cabinet of this size."""
    m, slab = Piece("countertop", "worktop", top_m=0.04), d.pick([d.stone(), d.stone(), d.wood()])
    m.box(slab, (w + 0.02, depth + 0.03, 0.04), (0, 0.02, 0), 0.008)
    m.box(slab, (w + 0.02, 0.02, d.size(0.06, 0.12)), (0, 0.025 - depth / 2, 0.04))
    return m


@style("island", "kitchen island")
def cupboard_island(m: Piece, d: Designer) -> None:
    w = d.size(1.0, 1.5)
    _carcass(m, d, (w, 0.55, 0.87), 3, 1, 0.1)
    m.box(d.stone(), (w + 0.08, 0.82, 0.045), (0, -0.08, 0.87), 0.008)
    m.top_m = 0.915


@style("island", "kitchen counter")
def breakfast_bar(m: Piece, d: Designer) -> None:
    w, m.top_m = d.size(1.1, 1.5), 1.04
    m.box(d.pick([d.paint(), d.wood("planks", 1.0), d.paint("tiles")]), (w - 0.1, 0.3, 1.0))
    m.box(d.pick([d.wood(), d.stone()]), (w, 0.6, 0.04), (0, -0.08, 1.0))


@style("island", "kitchen island", held_out=True)
def waterfall_island(m: Piece, d: Designer) -> None:
    w, slab, m.top_m = d.size(1.1, 1.5), d.stone(), 0.92
    m.box(d.board(), (w - 0.1, 0.4, 0.86), (0, 0.12, 0))
    m.box(slab, (w, 0.75, 0.06), (0, 0, 0.86))
    for x in (0.03 - w / 2, w / 2 - 0.03):
        m.box(slab, (0.06, 0.75, 0.86), (x, 0, 0))


@style("bookshelf")
def bookshelf(m: Piece, d: Designer) -> None:
    board, w, shelves = d.board(), d.size(0.6, 1.1), d.count(3, 5)
    m.top_m = 0.085 + shelves * 0.36
    m.box(board.darker(0.6), (w - 0.02, 0.015, m.top_m), (0, -0.14, 0))
    for x in (-w / 2, w / 2):
        m.box(board, (0.025, 0.3, m.top_m), (x, 0, 0))
    for shelf in range(shelves + 1):
        z = 0.06 + shelf * 0.36
        m.box(board, (w, 0.29, 0.025), (0, 0, z))
        for side in (-1, 1) if shelf < shelves else ():
            row, filling = (
                d.size(0.12, w / 2 - 0.03),
                d.pick([Finish("books", (1, 1, 1), d.size(0.4, 0.7))] * 4 + [BLACK]),
            )
            m.box(filling, (row, 0.2, d.size(0.17, 0.29)), (side * (w - row - 0.03) / 2, 0, z + 0.025))
