"""Plants, screens, pictures, fireplaces and clothes."""

import math

import numpy as np

from habitat_heightnav.houses.designer import BLACK, WHITE, Designer, style
from habitat_heightnav.houses.shapes import Finish, Piece, Vector, rotation


def _pot(m: Piece, d: Designer, radius: float, height: float) -> None:
    finish = d.pick([d.plastic(), d.china(), d.wood("wicker", 0.3), Finish("weave", (0.75, 0.42, 0.28))])
    m.lathe(finish, [(0, 0), (radius * d.size(0.6, 1), 0), (radius * d.size(0.9, 1.15), height / 2), (radius, height)])
    m.lathe(Finish("leaf", (0.2, 0.14, 0.1)), [(radius, height), (0, height - 0.02)])


def _leaves(
    m: Piece, d: Designer, count: int, root: Vector, length: float, width: float, spread: float, droop: float
) -> None:
    green, along = d.foliage(), np.linspace(0, 1, 5)[:, None]
    for leaf in range(count):
        size = d.size(0.6, 1)
        x = np.array([-1, 0, 1]) * size * width * np.sin(0.15 + 2.9 * along**1.3) ** 2
        blade = np.stack(
            [x, 0.3 * np.abs(x) - droop * size * length * along**2, size * length * along + 0 * x], axis=-1
        )
        turn = rotation(leaf * 2.4, d.size(0.05, spread))
        m.sheet(green.darker(d.size(0.7, 1.1)), blade @ turn.T + root, both_sides=True)


@style("floor plant", "plant")
def broad_leaved_plant(m: Piece, d: Designer) -> None:
    height = d.size(0.28, 0.42)
    _pot(m, d, d.size(0.14, 0.19), height)
    _leaves(m, d, d.count(16, 26), (0, 0, height - 0.03), d.size(0.5, 0.7), d.size(0.05, 0.1), 0.4, 0.25)


@style("floor plant", "tree")
def potted_tree(m: Piece, d: Designer) -> None:
    top = d.size(0.95, 1.45)
    _pot(m, d, d.size(0.15, 0.2), d.size(0.28, 0.4))
    m.rod(d.wood(), 0.016, (0, 0, 0.25), (0.02, 0, top / 2), (0, 0, top))
    for _ in range(7):
        tip = (d.size(-0.15, 0.15), d.size(-0.15, 0.15), top + d.size(-0.4, 0.1))
        m.rod(BLACK, 0.005, (0, 0, tip[2] - 0.15), tip)
        _leaves(m, d, 8, tip, 0.19, 0.045, 2.0, 0.2)


@style("floor plant", "plant")
def snake_plant(m: Piece, d: Designer) -> None:
    height = d.size(0.26, 0.45)
    _pot(m, d, d.size(0.12, 0.16), height)
    _leaves(m, d, d.count(12, 18), (0, 0, height - 0.05), d.size(0.6, 0.9), 0.035, 0.28, 0)


@style("floor plant", "plant", held_out=True)
def palm(m: Piece, d: Designer) -> None:
    _pot(m, d, 0.17, 0.33)
    for x in (-0.04, 0.05):
        tip = (2 * x, x, d.size(0.7, 1.3))
        m.rod(d.wood(), 0.02, (x, 0, 0.3), tip)
        _leaves(m, d, 24, tip, 0.34, 0.016, 1.4, 0.45)


@style("table plant", "plant")
def table_plant(m: Piece, d: Designer) -> None:
    _pot(m, d, d.size(0.06, 0.09), 0.13)
    _leaves(m, d, d.count(14, 20), (0, 0, 0.11), d.size(0.2, 0.3), 0.035, 0.6, 0.3)


def _screen(m: Piece, d: Designer, w: float, z: float, thick: float = 0.035, aspect: float = 0.57) -> None:
    dark = Finish("plain", d.colour((0.55, 0.7), (0, 0.3), (0.06, 0.2)))
    m.box(d.pick([BLACK, BLACK, Finish("plain", (0.5, 0.5, 0.52))]), (w, thick, w * aspect), (0, 0, z), 0.01)
    m.box(d.pick([dark, dark, d.picture(glows=True)]), (w - 0.04, 0.004, w * aspect - 0.045), (0, thick / 2, z + 0.025))


@style("tv")
def pedestal_tv(m: Piece, d: Designer) -> None:
    _screen(m, d, d.size(0.8, 1.25), 0.08)
    m.box(BLACK, (0.4, 0.22, 0.015))
    m.box(BLACK, (0.1, 0.03, 0.2), (0, -0.03, 0))


@style("tv")
def footed_tv(m: Piece, d: Designer) -> None:
    w = d.size(0.85, 1.3)
    _screen(m, d, w, 0.06)
    for x in (-0.38 * w, 0.38 * w):
        m.rod(BLACK, 0.01, (x, -0.11, 0.005), (x, 0, 0.08), (x, 0.11, 0.005))


@style("tv", held_out=True)
def tube_tv(m: Piece, d: Designer) -> None:
    _screen(m, d, d.size(0.55, 0.72), 0, 0.34, 0.78)


@style("wall tv", "tv")
def wall_tv(m: Piece, d: Designer) -> None:
    _screen(m, d, d.size(0.85, 1.35), 0, 0.06)


@style("monitor")
def monitor(m: Piece, d: Designer) -> None:
    _screen(m, d, d.size(0.5, 0.68), 0.13)
    m.drum(BLACK, 0.1, 0.012)
    m.box(BLACK, (0.05, 0.025, 0.3), (0, -0.03, 0))


def _framed(m: Piece, d: Designer, w: float, h: float, mount: float) -> None:
    m.box(d.pick([d.wood(), d.metal(), WHITE]), (w, 0.025, h))
    m.box(WHITE, (w - 0.05, 0.003, h - 0.05), (0, 0.013, 0.025))
    m.box(d.picture(), (w - 0.05 - 2 * mount, 0.003, h - 0.05 - 2 * mount), (0, 0.016, 0.025 + mount))


@style("picture")
def framed_picture(m: Piece, d: Designer) -> None:
    _framed(m, d, d.size(0.45, 1.1), d.size(0.4, 0.75), 0)


@style("picture", "framed photo")
def mounted_photo(m: Piece, d: Designer) -> None:
    _framed(m, d, d.size(0.3, 0.55), d.size(0.35, 0.65), 0.055)


@style("picture", "artwork")
def canvas(m: Piece, d: Designer) -> None:
    m.box(d.picture(), (d.size(0.5, 1.2), 0.035, d.size(0.45, 0.8)))


@style("picture", "artwork", held_out=True)
def triptych(m: Piece, d: Designer) -> None:
    art, w, h = d.picture(), d.size(0.24, 0.34), d.size(0.5, 0.8)
    for panel in (-1, 0, 1):
        m.box(art, (w, 0.03, h - 0.12 * abs(panel)), (panel * (w + 0.04), 0, 0.06 * abs(panel)))


def _fire(m: Piece, d: Designer, w: float, h: float, y: float, z: float) -> None:
    m.box(BLACK, (w, 0.01, h), (0, y, z))
    m.rod(d.wood().darker(0.6), 0.035, (-w / 3, y + 0.03, z + 0.05), (w / 3, y + 0.03, z + 0.06), capped=True)
    for x in np.linspace(-w / 4, w / 4, 4) if d.chance(0.5) else ():
        flame = Finish("leaf", (1, d.size(0.45, 0.8), 0.12), 0.2, glows=True)
        m.lathe(flame, [(0.03, 0), (0.045, 0.05), (0, h * d.size(0.3, 0.6))], (x, y + 0.02, z + 0.08), 0.3, 6)


@style("fireplace")
def mantel_fireplace(m: Piece, d: Designer) -> None:
    surround, w, top = d.pick([WHITE, d.stone(), d.wood()]), d.size(1.1, 1.5), d.size(1.0, 1.2)
    m.box(d.stone(), (w - 0.05, 0.2, top), (0, -0.05, 0))
    for x in (0.1 - w / 2, w / 2 - 0.1):
        m.box(surround, (0.2, 0.3, top), (x, 0, 0))
    m.box(surround, (w - 0.02, 0.28, 0.22), (0, 0, top - 0.22))
    m.box(surround, (w + 0.12, 0.36, 0.05), (0, 0.03, top))
    _fire(m, d, w - 0.6, top - 0.42, 0.055, 0.03)


@style("fireplace")
def brick_fireplace(m: Piece, d: Designer) -> None:
    w, brick = d.size(1.1, 1.5), Finish("bricks", d.colour((0.02, 0.09), (0.1, 0.6), (0.55, 0.85)), 0.9)
    m.box(brick, (w, 0.35, d.pick([1.25, 2.35])))
    m.box(d.wood(), (w + 0.06, 0.44, 0.09), (0, 0.045, 1.17))
    _fire(m, d, w * 0.55, 0.6, 0.18, 0.15)


@style("fireplace", "wood burner", held_out=True)
def wood_burner(m: Piece, d: Designer) -> None:
    iron = Finish("plain", d.colour(value=(0.12, 0.3)))
    m.legs(iron, 0.5, 0.38, 0.2, 0.06, 0.03)
    m.box(iron, (0.56, 0.42, 0.58), (0, 0, 0.18), 0.03)
    m.rod(iron, 0.07, (0, -0.05, 0.75), (0, -0.05, 2.35))
    _fire(m, d, 0.38, 0.35, 0.212, 0.3)


def _garment(m: Piece, d: Designer, at: Vector, yaw: float = 0.0) -> None:
    """A shirt or coat whose collar is at `at`."""
    cloth, drop, (x, y, z) = d.cloth(), d.size(0.6, 1.0), at
    m.box(cloth, (0.36, 0.07, drop), (x, y, z - drop), 0.034, yaw=yaw)
    for side in (-1, 1):
        dx, dy = side * math.cos(yaw), side * math.sin(yaw)
        m.rod(
            cloth.darker(0.9),
            0.04,
            at,
            (x + 0.18 * dx, y + 0.18 * dy, z - 0.06),
            (x + 0.23 * dx, y + 0.23 * dy, z - 0.58),
        )


@style("hanging clothes", "coat")
def coats_on_hooks(m: Piece, d: Designer) -> None:
    for n in range(d.count(1, 3)):
        _garment(m, d, (0.26 * n, 0.03 * (n % 2), 1.0))


@style("clothes", "hanging clothes")
def clothes_rail(m: Piece, d: Designer) -> None:
    tube, x = d.metal(), d.size(0.35, 0.5)
    m.rod(tube, 0.013, (-x, 0, 0.02), (-x, 0, 1.55), (x, 0, 1.55), (x, 0, 0.02))
    for end in (-x, x):
        m.rod(tube, 0.013, (end, -0.22, 0.015), (end, 0.22, 0.015))
    for place in np.linspace(0.1 - x, x - 0.1, d.count(4, 6)):
        _garment(m, d, (place, 0, 1.5), math.pi / 2 + d.size(-0.3, 0.3))


@style("clothes", "pile of clothes")
def clothes_pile(m: Piece, d: Designer) -> None:
    for layer in range(d.count(4, 6)):
        at = (d.size(-0.06, 0.06), d.size(-0.06, 0.06), 0.055 * layer)
        m.box(d.cloth(), (0.5 - 0.05 * layer, 0.3, 0.09), at, 0.045, d.size(-0.2, 0.2), d.size(0, 3))


@style("clothes", "jacket", held_out=True)
def coat_stand(m: Piece, d: Designer) -> None:
    m.lathe(d.wood(), [(0.18, 0), (0.03, 0.05), (0.018, 0.1), (0.018, 1.7), (0, 1.72)])
    for y in (-0.06, 0.06):
        _garment(m, d, (0, y, d.size(1.4, 1.6)), d.size(-0.6, 0.6))
