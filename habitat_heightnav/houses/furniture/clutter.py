"""Things outside the 21 categories. Many look like one: a mirror or a microwave like a screen, a bin like a toilet."""

import numpy as np

from habitat_heightnav.houses.designer import BLACK, STEEL, WHITE, Designer, style
from habitat_heightnav.houses.shapes import Finish, Piece


def _shade(m: Piece, d: Designer, radius: float, z: float) -> None:
    glow = Finish("weave", d.colour((0.08, 0.15), (0.05, 0.35), (0.95, 1)), glows=True)
    m.lathe(glow, [(0, 0.03), (radius, 0), (radius * d.size(0.55, 1), radius * 1.3), (0, radius * 1.3)], (0, 0, z))


@style("floor lamp", "lamp")
def floor_lamp(m: Piece, d: Designer) -> None:
    top = d.size(1.2, 1.5)
    m.lathe(d.metal(), [(0.14, 0), (0.13, 0.025), (0.014, 0.04), (0.014, top + 0.05)])
    _shade(m, d, d.size(0.15, 0.2), top)


@style("table lamp", "lamp")
def table_lamp(m: Piece, d: Designer) -> None:
    m.lathe(d.plastic(), [(0.06, 0), (d.size(0.02, 0.08), 0.09), (0.012, 0.2), (0.012, 0.27)])
    _shade(m, d, d.size(0.09, 0.13), 0.24)


@style("ceiling lamp")
def ceiling_lamp(m: Piece, d: Designer) -> None:
    m.rod(BLACK, 0.008, (0, 0, 0.1), (0, 0, 0.4))
    _shade(m, d, d.size(0.12, 0.22), 0)


@style("ornament", "vase")
def vase(m: Piece, d: Designer) -> None:
    h = d.size(0.16, 0.34)
    m.lathe(d.plastic(), [(0.04, 0), (d.size(0.05, 0.09), h * 0.4), (0.025, h * 0.8), (0.035, h), (0, h - 0.02)])


@style("ornament", "book")
def book_pile(m: Piece, d: Designer) -> None:
    for layer in range(d.count(1, 4)):
        m.box(d.plastic(), (0.21, 0.15, 0.03), (0, 0, 0.03 * layer), yaw=d.size(-0.3, 0.3))


@style("ornament", "bottle")
def bottle(m: Piece, d: Designer) -> None:
    m.lathe(d.plastic(), [(0.035, 0), (0.035, 0.14), (0.013, 0.19), (0.013, 0.25), (0, 0.25)], sides=8)


@style("bin", "trashcan")
def pedal_bin(m: Piece, d: Designer) -> None:
    finish, radius, h = d.pick([STEEL, d.china(), d.plastic()]), d.size(0.12, 0.18), d.size(0.3, 0.6)
    m.drum(finish, radius, h)
    m.drum(finish.darker(0.9), radius + 0.008, 0.03, (0, 0, h))


@style("clutter", "basket")
def basket(m: Piece, d: Designer) -> None:
    h = d.size(0.32, 0.6)
    profile = [(0, 0), (0.17, 0), (0.21, h), (0.19, h), (0, h / 2)]
    m.lathe(d.pick([d.wood("wicker", 0.35), d.paint("wicker", 0.35)]), profile, square=d.size(0.4, 1))


@style("clutter", "box")
def cartons(m: Piece, d: Designer) -> None:
    z = 0.0
    for _ in range(d.count(1, 3)):
        h, card = d.size(0.25, 0.38), Finish("weave", d.colour((0.07, 0.1), (0.3, 0.45), (0.6, 0.8)))
        m.box(card, (d.size(0.3, 0.48), 0.34, h), (0, 0, z), yaw=d.size(-0.2, 0.2))
        z += h


@style("clutter", "vase")
def floor_vase(m: Piece, d: Designer) -> None:
    h = d.size(0.5, 0.8)
    m.lathe(d.pick([d.plastic(), d.china()]), [(0.09, 0), (0.17, h * 0.45), (0.06, h * 0.85), (0.08, h), (0, h - 0.03)])


@style("clutter", "suitcase")
def suitcase(m: Piece, d: Designer) -> None:
    h = d.size(0.5, 0.7)
    m.legs(BLACK, 0.36, 0.18, 0.06)
    m.box(d.pick([BLACK, d.plastic()]), (0.43, 0.24, h), (0, 0, 0.05), 0.05)
    m.rod(STEEL, 0.008, (-0.08, -0.08, h), (-0.08, -0.08, h + 0.3), (0.08, -0.08, h + 0.3), (0.08, -0.08, h))


@style("clutter", "ladder")
def stepladder(m: Piece, d: Designer) -> None:
    frame = d.pick([STEEL, d.wood()])
    for x in (-0.19, 0.19):
        m.rod(frame, 0.016, (x, 0.24, 0), (x, -0.05, 1.0), (x, -0.24, 0))
    for z in (0.24, 0.48, 0.72):
        m.box(frame, (0.38, 0.13, 0.025), (0, 0.22 - 0.29 * z, z))


@style("shoes", "shoe")
def shoes(m: Piece, d: Designer) -> None:
    leather = d.plastic()
    for x in (-0.06, 0.06):
        m.box(leather, (0.09, 0.26, 0.06), (x, 0, 0), 0.03)
        m.box(leather, (0.085, 0.12, 0.11), (x, -0.07, 0), 0.03)


@style("rug")
def rug(m: Piece, d: Designer) -> None:
    pile = d.pick([Finish("rug", d.colour(saturation=(0, 0.3), value=(0.6, 0.9)), 0), d.cloth()])
    m.box(pile, (d.size(1.5, 2.4), d.size(1.1, 1.7), 0.01))


@style("mirror")
def mirror(m: Piece, d: Designer) -> None:
    w, h = d.size(0.45, 0.9), d.size(0.5, 0.8)
    m.box(d.pick([d.metal(), d.wood()]), (w, 0.025, h))
    m.box(
        Finish("marble", d.colour((0.5, 0.6), (0.03, 0.15), (0.35, 0.9)), 4),
        (w - 0.04, 0.004, h - 0.04),
        (0, 0.013, 0.02),
    )


@style("radiator")
def radiator(m: Piece, d: Designer) -> None:
    fins, h = d.count(8, 14), d.size(0.45, 0.58)
    m.box(WHITE.darker(0.7), (fins * 0.07, 0.04, h - 0.06), (0, 0, 0.03))
    for x in (np.arange(fins) - (fins - 1) / 2) * 0.07:
        m.box(WHITE, (0.045, 0.08, h), (x, 0, 0))


@style("window")
def window(m: Piece, d: Designer) -> None:
    frame, w, h = d.pick([WHITE, WHITE, d.wood()]), d.size(0.8, 1.6), d.size(1.0, 1.25)
    m.box(Finish("outside", (1, 1, 1), 0, glows=True), (w, 0.004, h))
    for x in np.linspace(-w / 2, w / 2, d.count(2, 4)):
        m.box(frame, (0.055, 0.04, h), (x, 0.018, 0))
    for z in (0, h * d.pick([0.5, 0.7, 1]), h):
        m.box(frame, (w + 0.08, 0.05 if z else 0.1, 0.045), (0, 0.025 if z else 0.05, z - 0.02))


def curtains(d: Designer, w: float, top: float) -> Piece:
    m, cloth, drop = Piece("curtain", "curtains"), d.cloth(), d.pick([top - 0.06, 1.45])
    m.rod(d.metal(), 0.012, (-w / 2 - 0.2, 0, top), (w / 2 + 0.2, 0, top))
    for x in (-w / 2, w / 2):
        m.drape(cloth, 0.4, drop, (x, 0, top), 0.025)
    return m


@style("door")
def door(m: Piece, d: Designer) -> None:
    leaf = d.pick([WHITE, WHITE, d.wood()])
    m.box(leaf, (0.84, 0.04, 2.02), (0, 0, 0.01))
    for x in (-0.19, 0.19):
        for z, h in ((0.18, 0.65), (1.0, 0.85)):
            m.box(leaf.darker(0.9), (0.26, 0.006, h), (x, 0.02, z))
    m.box(d.metal(), (0.12, 0.03, 0.02), (0.32, 0.035, 0.92))


@style("refrigerator")
def refrigerator(m: Piece, d: Designer) -> None:
    shell, w, h, split = d.pick([STEEL, WHITE, d.paint()]), d.size(0.6, 0.8), d.size(1.6, 1.9), d.size(0.6, 1.1)
    m.box(shell.darker(0.7), (w - 0.01, 0.58, h))
    for z, tall in ((0.06, split - 0.07), (split, h - split)):
        m.box(shell, (w, 0.06, tall), (0, 0.32, z), 0.02)
        m.box(STEEL.darker(), (0.02, 0.04, 0.3), (w / 2 - 0.07, 0.36, z + 0.12))


@style("oven")
def oven(m: Piece, d: Designer) -> None:
    m.box(d.pick([STEEL, WHITE]), (0.6, 0.58, 0.89), r=0.01)
    m.box(BLACK, (0.48, 0.01, 0.38), (0, 0.29, 0.25))
    m.box(BLACK, (0.57, 0.54, 0.015), (0, 0, 0.89))
    m.box(STEEL, (0.48, 0.04, 0.02), (0, 0.31, 0.67))
    for x in np.linspace(-0.21, 0.21, 4):
        m.box(BLACK, (0.035, 0.03, 0.035), (x, 0.3, 0.78))


@style("microwave")
def microwave(m: Piece, d: Designer) -> None:
    m.box(d.pick([STEEL, WHITE, BLACK]), (0.48, 0.34, 0.29), r=0.012)
    m.box(BLACK, (0.33, 0.006, 0.22), (0.05, 0.17, 0.035))


@style("washing machine")
def washing_machine(m: Piece, d: Designer) -> None:
    m.box(d.china(), (0.6, 0.56, 0.85), r=0.02)
    m.rod(STEEL, 0.21, (0, 0.27, 0.42), (0, 0.31, 0.42), capped=True)
    m.rod(BLACK, 0.16, (0, 0.29, 0.42), (0, 0.32, 0.42), capped=True)
    m.box(STEEL.darker(), (0.5, 0.006, 0.07), (0, 0.28, 0.74))
    m.top_m = 0.85
