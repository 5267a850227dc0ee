"""Toilets, sinks, baths, showers and towels."""

from habitat_heightnav.houses.designer import STEEL, Designer, style
from habitat_heightnav.houses.shapes import Finish, Piece, Vector


def _tap(m: Piece, d: Designer, at: Vector, rise: float = 0.16) -> None:
    x, y, z = at
    m.rod(d.metal(), 0.013, at, (x, y, z + rise), (x, y + 0.12, z + rise + 0.02), (x, y + 0.14, z + rise - 0.03))


def _bowl(
    m: Piece, finish: Finish, radius: float, height: float, at: Vector, stretch: float, square: float = 1.0
) -> None:
    outside = [(0, 0), (0.6 * radius, 0), (0.92 * radius, 0.45 * height), (radius, height)]
    m.lathe(finish, [*outside, (radius - 0.03, height + 0.005)], at, stretch, 20, square)
    inside = [(radius - 0.03, height + 0.005), (0.75 * radius, 0.4 * height), (0, 0.2 * height)]
    m.lathe(finish.darker(0.85), inside, at, stretch, 20, square)


def _pan(m: Piece, d: Designer, china: Finish, foot: float, square: float = 1.0) -> None:
    radius, rim, stretch = d.size(0.175, 0.195), d.size(0.37, 0.41), d.size(1.2, 1.4)
    _bowl(m, china, radius, 0.22, (0, 0.1, rim - 0.22), stretch, square)
    if foot:
        m.lathe(china, [(foot, 0), (foot * 0.85, 0.08), (foot, rim - 0.17)], (0, 0.03, 0), 1.7, square=square)
    m.box(china, (0.26, 0.26, 0.2), (0, -0.16, rim - 0.2), 0.04)
    seat = d.pick([china, china, china, d.wood()])
    if d.chance(0.6):
        m.drum(seat, radius + 0.005, 0.035, (0, 0.1, rim + 0.005), stretch)
    else:
        m.lathe(
            seat, [(radius, 0), (radius, 0.025), (radius - 0.06, 0.025), (radius - 0.06, 0)], (0, 0.1, rim), stretch
        )
        m.box(seat, (2 * radius - 0.02, 0.025, 0.42), (0, -0.11, rim + 0.02), 0.012, lean=0.05)


@style("toilet")
def close_coupled_toilet(m: Piece, d: Designer) -> None:
    china, w, tank = d.china(), d.size(0.36, 0.46), d.size(0.32, 0.42)
    _pan(m, d, china, 0.115)
    m.box(china, (w, 0.18, tank), (0, -0.24, 0.38), 0.035)
    m.box(china, (w + 0.02, 0.2, 0.035), (0, -0.24, 0.38 + tank), 0.015)
    m.box(STEEL, (0.06, 0.02, 0.015), (w / 3, -0.14, 0.3 + tank))


@style("toilet")
def skirted_toilet(m: Piece, d: Designer) -> None:
    china = d.china()
    _pan(m, d, china, 0.15, 0.7)
    m.box(china, (0.37, 0.2, d.size(0.68, 0.82)), (0, -0.24, 0), 0.06)


@style("toilet")
def high_tank_toilet(m: Piece, d: Designer) -> None:
    china = d.china()
    _pan(m, d, china, 0.1)
    m.rod(d.metal(), 0.02, (0, -0.26, 0.35), (0, -0.26, 1.5))
    m.box(china, (0.42, 0.18, 0.28), (0, -0.22, 1.5), 0.03)


@style("toilet", held_out=True)
def wall_hung_toilet(m: Piece, d: Designer) -> None:
    _pan(m, d, d.china(), 0, 0.65)
    m.box(STEEL, (0.22, 0.015, 0.14), (0, -0.283, 0.92))


@style("standing sink", "sink")
def pedestal_sink(m: Piece, d: Designer) -> None:
    china = d.china()
    m.lathe(china, [(0.12, 0), (0.08, 0.1), (0.07, 0.5), (0.1, 0.7)], (0, -0.04, 0))
    _bowl(m, china, d.size(0.25, 0.31), 0.17, (0, 0, 0.68), 0.8, d.size(0.6, 1))
    _tap(m, d, (0, -0.18, 0.84), 0.1)


@style("standing sink", "sink", held_out=True)
def console_sink(m: Piece, d: Designer) -> None:
    m.legs(d.metal(), 0.56, 0.38, 0.76, 0.025)
    _bowl(m, d.china(), 0.32, 0.14, (0, 0, 0.72), 0.7, 0.3)
    m.rod(STEEL, 0.02, (0, 0, 0.72), (0, 0, 0.5), (0, -0.2, 0.5))
    _tap(m, d, (0, -0.19, 0.85), 0.12)


@style("basin", "wash basin")
def vessel_sink(m: Piece, d: Designer) -> None:
    _bowl(m, d.china(), d.size(0.19, 0.24), d.size(0.1, 0.14), (0, 0.02, 0), 0.8, d.size(0.4, 1))
    _tap(m, d, (0, -0.18, 0), 0.22)


@style("kitchen sink")
def kitchen_sink(m: Piece, d: Designer) -> None:
    _bowl(m, d.pick([STEEL, d.china()]), d.size(0.26, 0.33), 0.05, (0, 0.02, 0), 0.7, 0.25)
    _tap(m, d, (0, -0.21, 0), 0.28)


@style("bathtub")
def built_in_bath(m: Piece, d: Designer) -> None:
    china, half, top = d.china(), d.size(0.72, 0.85), d.size(0.5, 0.58)
    panel = d.pick([china, d.paint("tiles", 0.6)])
    m.lathe(panel, [(half, 0), (half, top - 0.04)], stretch=0.45, sides=24, square=0.12)
    rim = [(half, top - 0.04), (half + 0.01, top), (half - 0.12, top), (half - 0.25, 0.15), (0, 0.12)]
    m.lathe(china, rim, stretch=0.45, sides=24, square=0.15)
    _tap(m, d, (0, -0.33, top), 0.1)


@style("bathtub", "tub")
def oval_bath(m: Piece, d: Designer) -> None:
    _bowl(m, d.china(), d.size(0.74, 0.85), d.size(0.54, 0.62), (0, 0, 0), 0.47, d.size(0.5, 0.8))
    _tap(m, d, (0.2, -0.4, 0), 0.8)


@style("bathtub", held_out=True)
def clawfoot_bath(m: Piece, d: Designer) -> None:
    m.legs(d.metal(), 0.95, 0.46, 0.2, 0.08, 0.05)
    _bowl(m, d.pick([d.china(), d.plastic()]), d.size(0.74, 0.82), 0.48, (0, 0, 0.15), 0.47, 0.6)
    _tap(m, d, (0, -0.35, 0.62), 0.12)


def _stall(m: Piece, d: Designer, side: float) -> Finish:
    metal, back = d.metal(), 0.03 - side / 2
    m.box(d.china(), (side, side, d.size(0.08, 0.14)), r=0.02)
    m.box(d.pick([d.paint("tiles", 0.5), d.stone()]), (side, 0.02, 2.1), (0, back - 0.02, 0))
    m.rod(metal, 0.012, (0, back + 0.02, 0.9), (0, back + 0.02, 2.0), (0, back + 0.3, 2.03))
    m.drum(metal, 0.1, 0.02, (0, back + 0.3, 1.99))
    m.box(metal, (0.24, 0.05, 0.05), (0, back + 0.03, 0.9), 0.02)
    return metal


@style("shower")
def shower_cabin(m: Piece, d: Designer) -> None:
    side = d.size(0.8, 0.95)
    metal, frosted = _stall(m, d, side), Finish("plain", d.colour((0.45, 0.58), (0.08, 0.2), (0.75, 0.9)))
    m.legs(metal, side, side, 2.0, 0.03)
    for x in (0.015 - side / 2, side / 2 - 0.015):
        m.box(frosted, (0.01, side - 0.04, 1.85), (x, 0, 0.12))
    m.box(frosted, (side / 2, 0.01, 1.85), (side / 4 - 0.02, side / 2 - 0.015, 0.12))
    m.box(metal, (side, 0.03, 0.03), (0, side / 2 - 0.015, 1.98))


@style("shower")
def curtained_shower(m: Piece, d: Designer) -> None:
    x = d.size(0.4, 0.47)
    m.rod(_stall(m, d, 2 * x), 0.012, (-x, -x, 2.0), (-x, x, 2.0), (x, x, 2.0), (x, -x, 2.0))
    m.drape(d.paint(d.pick(["stripes", "blossom", "plain"]), 0.4), 1.2 * x, 1.8, (0.4 * x, x - 0.02, 1.98), 0.03)


@style("shower", held_out=True)
def gridded_shower(m: Piece, d: Designer) -> None:
    x = d.size(0.42, 0.5)
    metal = _stall(m, d, 2 * x)
    m.legs(metal, 2 * x, 2 * x, 2.0, 0.025)
    for z in (0.15, 0.6, 1.05, 1.5, 1.98):
        m.rod(metal, 0.012, (-x, -x, z), (-x, x, z), (x, x, z), (x, -x, z))


@style("towel")
def hanging_towel(m: Piece, d: Designer) -> None:
    cloth, w, drop = d.cloth(), d.size(0.3, 0.55), d.size(0.4, 0.7)
    m.rod(STEEL, 0.009, (-w / 2 - 0.05, 0, drop), (w / 2 + 0.05, 0, drop))
    m.box(cloth, (w, 0.035, drop + 0.015), r=0.017)
    m.box(cloth.darker(), (w, 0.04, 0.04), (0, 0, 0.07))


@style("towel", "bath towel")
def hooked_towel(m: Piece, d: Designer) -> None:
    drop = d.size(0.55, 0.8)
    m.lathe(d.cloth(), [(0, 0.03), (0.16, 0), (0.13, drop * 0.6), (0.02, drop)], stretch=0.3, sides=8)


@style("folded towels", "stack of towels")
def folded_towels(m: Piece, d: Designer) -> None:
    for layer in range(d.count(2, 4)):
        m.box(d.cloth(), (0.3, 0.22, 0.055), (0, 0, layer * 0.05), 0.025, yaw=d.size(-0.1, 0.1))


@style("folded towels", "towels", held_out=True)
def rolled_towels(m: Piece, d: Designer) -> None:
    cloth = d.cloth()
    for x, z in ((-0.06, 0.06), (0.06, 0.06), (0, 0.16)):
        m.rod(cloth, 0.06, (x, -0.13, z), (x, 0.13, z), capped=True)
