"""Chairs, stools, benches, sofas, beds and cushions."""

import math

import numpy as np

from habitat_heightnav.houses.designer import BLACK, STEEL, WHITE, Designer, style
from habitat_heightnav.houses.shapes import Finish, Piece


def _star_base(m: Piece, finish: Finish, radius: float, height: float, spokes: int) -> None:
    m.rod(finish, 0.025, (0, 0, 0.08), (0, 0, height))
    for angle in np.linspace(0, math.tau, spokes, endpoint=False):
        x, y = radius * math.sin(angle), radius * math.cos(angle)
        m.rod(finish, 0.018, (0, 0, 0.12), (x, y, 0.06))
        m.ball(BLACK, 0.03, (x, y, 0.03))


def _curved_back(m: Piece, finish: Finish, radius: float, low: float, high: float, sweep: float) -> None:
    """A thick shell around the back of a seat, lower towards its ends."""
    angle = np.linspace(-sweep, sweep, 13)[:, None]
    reach = radius + np.array([0, 0.03, 0, -0.04, -0.05, 0])
    z = low + (high - low) * np.array([0, 0.9, 1, 0.95, 0, 0]) * (1 - 0.35 * (angle / sweep) ** 2)
    m.sheet(finish, np.stack([reach * np.sin(angle), -reach * np.cos(angle), z], axis=-1), both_sides=True)


@style("dining chair")
def slatted_chair(m: Piece, d: Designer) -> None:
    wood, w, seat, top = d.board(), d.size(0.4, 0.47), d.size(0.42, 0.46), d.size(0.84, 1.02)
    m.legs(wood, w, w, seat, 0.035)
    m.box(wood, (w - 0.02, w - 0.02, 0.05), (0, 0, seat - 0.05))
    m.box(d.pick([wood, d.cloth()]), (w, w, 0.035), (0, 0, seat), 0.015)
    for side in (-1, 1):
        m.box(wood, (0.035, 0.035, top - seat), (side * (w - 0.035) / 2, 0.018 - w / 2, seat))
        m.box(wood, (0.02, w - 0.04, 0.025), (side * (w - 0.035) / 2, 0, 0.17))
    if d.chance(0.5):
        for z in np.linspace(seat + 0.17, top - 0.06, d.count(2, 4)):
            m.box(wood, (w - 0.04, 0.02, 0.055), (0, 0.018 - w / 2, z))
    else:
        m.box(wood, (w, 0.03, 0.07), (0, 0.018 - w / 2, top - 0.05))
        for x in np.linspace(-w / 3.5, w / 3.5, d.count(3, 5)):
            m.box(wood, (0.025, 0.015, top - seat), (x, 0.018 - w / 2, seat))


@style("dining chair")
def upholstered_chair(m: Piece, d: Designer) -> None:
    cloth, w, seat = d.cloth(), d.size(0.44, 0.5), d.size(0.36, 0.4)
    m.legs(d.wood(), w - 0.02, w - 0.02, seat, 0.045, d.pick([0, 0.03]))
    m.box(cloth, (w, w, 0.1), (0, 0, seat), 0.03)
    m.box(cloth, (w, 0.07, d.size(0.45, 0.62)), (0, 0.05 - w / 2, seat + 0.04), 0.03, lean=0.1)


@style("dining chair", "chair")
def shell_chair(m: Piece, d: Designer) -> None:
    shell, radius = d.pick([d.plastic(), d.cloth()]), d.size(0.22, 0.25)
    m.legs(d.pick([d.wood(), d.metal()]), 0.46, 0.46, 0.43, 0.03, 0.1)
    m.drum(shell, radius, 0.04, (0, 0, 0.42))
    _curved_back(m, shell, radius, 0.43, d.size(0.78, 0.88), d.size(1.1, 1.7))


@style("dining chair", "chair", held_out=True)
def cantilever_chair(m: Piece, d: Designer) -> None:
    tube, pad, x, top = d.metal(), d.cloth(), d.size(0.21, 0.24), d.size(0.8, 0.9)
    for s in (-x, x):
        m.rod(
            tube,
            0.013,
            (0, -0.22, 0.013),
            (s, -0.22, 0.013),
            (s, 0.22, 0.013),
            (s, 0.21, 0.44),
            (s, -0.2, 0.44),
            (s, -0.25, top),
        )
    m.box(pad, (2 * x, 0.42, 0.05), (0, 0, 0.43), 0.02)
    m.box(pad, (2 * x, 0.04, 0.24), (0, -0.21, top - 0.23), 0.018, lean=0.12)


@style("office chair")
def swivel_chair(m: Piece, d: Designer) -> None:
    pad, w, seat = d.pick([BLACK, d.cloth()]), d.size(0.44, 0.52), d.size(0.42, 0.5)
    _star_base(m, d.metal(), 0.28, seat, 5)
    m.box(pad, (w, w, 0.08), (0, 0, seat), 0.035)
    m.rod(BLACK, 0.022, (0, 0, seat - 0.02), (0, -w / 2 - 0.02, seat), (0, -w / 2 - 0.04, seat + 0.3))
    m.box(pad, (w - 0.03, 0.06, d.size(0.35, 0.62)), (0, 0.02 - w / 2, seat + 0.14), 0.03, lean=0.1)
    for x in (-w / 2, w / 2) if d.chance(0.7) else ():
        m.rod(BLACK, 0.018, (x, 0, seat), (x * 1.1, 0, seat + 0.25))
        m.box(BLACK, (0.06, 0.26, 0.03), (x * 1.1, 0, seat + 0.24), 0.012)


def _upholstery(m: Piece, d: Designer, w: float, seats: int, legs: float, rolled: bool = False) -> Finish:
    cloth, depth, arm, top = d.cloth(), d.size(0.8, 0.95), d.size(0.1, 0.2), d.size(0.76, 0.95)
    arm_top, inner = d.size(0.54, 0.66), (w - 2 * arm) / seats
    m.legs(d.pick([d.wood(), d.metal()]), w - 0.08, depth - 0.08, legs + 0.02, 0.055, 0.03 * (legs > 0.1))
    m.box(cloth.darker(0.9), (w - 0.03, depth - 0.03, 0.32 - legs), (0, 0, legs), 0.02)
    m.box(cloth, (w - 0.02, 0.16, top - legs - 0.06), (0, 0.08 - depth / 2, legs), 0.05)
    for x in ((arm - w) / 2, (w - arm) / 2):
        m.box(cloth, (arm, depth, arm_top - legs), (x, 0, legs), 0.045)
        if rolled:
            m.rod(
                cloth,
                arm / 2 + 0.035,
                (x, -depth / 2, arm_top - 0.02),
                (x, depth / 2 + 0.01, arm_top - 0.02),
                capped=True,
            )
    for x in (np.arange(seats) - (seats - 1) / 2) * inner:
        m.box(cloth, (inner - 0.005, depth - 0.18, 0.15), (x, 0.1, 0.31), 0.05)
        m.box(cloth, (inner - 0.01, 0.17, top - 0.42), (x, 0.26 - depth / 2, 0.43), 0.07, lean=0.18)
    m.top_m = 0.46
    return cloth


@style("armchair")
def club_armchair(m: Piece, d: Designer) -> None:
    _upholstery(m, d, d.size(0.75, 0.92), 1, d.size(0.04, 0.2), d.chance(0.3))


def _open_frame(m: Piece, d: Designer, w: float, seats: int) -> None:
    wood, cloth = d.wood(), d.cloth()
    m.legs(wood, w, 0.72, 0.57, 0.05)
    m.box(wood, (w - 0.04, 0.68, 0.05), (0, 0, 0.26))
    m.box(wood, (w - 0.08, 0.03, 0.5), (0, -0.29, 0.28), lean=0.2)
    for side in (-1, 1):
        m.box(wood, (0.07, 0.76, 0.03), (side * (w - 0.05) / 2, 0, 0.57))
    inner = (w - 0.11) / seats
    for x in (np.arange(seats) - (seats - 1) / 2) * inner:
        m.box(cloth, (inner, 0.62, 0.13), (x, 0.05, 0.31), 0.05)
        m.box(cloth, (inner, 0.13, 0.45), (x, -0.19, 0.41), 0.05, lean=0.22)
    m.top_m = 0.44


@style("armchair", "lounge chair")
def frame_armchair(m: Piece, d: Designer) -> None:
    _open_frame(m, d, d.size(0.64, 0.76), 1)


@style("armchair", held_out=True)
def tub_armchair(m: Piece, d: Designer) -> None:
    cloth, radius = d.cloth(), d.size(0.33, 0.39)
    _star_base(m, d.metal(), 0.28, 0.28, 4)
    m.drum(cloth, radius - 0.01, 0.19, (0, 0, 0.26))
    _curved_back(m, cloth, radius, 0.27, d.size(0.8, 1.0), 2.0)


@style("sofa", "couch")
def block_sofa(m: Piece, d: Designer) -> None:
    _upholstery(m, d, d.size(1.6, 2.4), d.count(2, 3), d.size(0.03, 0.07), d.chance(0.4))


@style("sofa")
def legged_sofa(m: Piece, d: Designer) -> None:
    _upholstery(m, d, d.size(1.5, 2.2), d.count(1, 3), d.size(0.14, 0.22))


@style("sofa", "l-shaped sofa")
def corner_sofa(m: Piece, d: Designer) -> None:
    w = d.size(2.2, 2.6)
    cloth, x = _upholstery(m, d, w, 3, 0.05), d.pick([-1, 1]) * (w / 2 - 0.5)
    m.box(BLACK, (0.55, 0.5, 0.05), (x, 0.7, 0))
    m.box(cloth.darker(0.9), (0.7, 0.7, 0.27), (x, 0.7, 0.05), 0.02)
    m.box(cloth, (0.7, 0.72, 0.15), (x, 0.71, 0.31), 0.05)


@style("sofa", "couch", held_out=True)
def frame_sofa(m: Piece, d: Designer) -> None:
    _open_frame(m, d, d.size(1.6, 2.1), d.count(2, 3))


def _bedding(m: Piece, d: Designer, base: float) -> tuple[float, float]:
    w, length, cover = d.pick([0.95, 1.4, 1.6, 1.8]), d.size(1.95, 2.1), d.cloth()
    m.top_m = base + d.size(0.2, 0.27)
    m.box(d.pick([WHITE, d.paint("weave")]), (w, length, m.top_m - base), (0, 0, base), 0.06)
    hang = d.size(0.12, m.top_m - base + 0.08)
    m.box(cover, (w + 0.07, length * 0.72, hang + 0.04), (0, length * 0.15, m.top_m - hang), 0.06)
    m.box(d.cloth(), (w + 0.09, d.size(0.2, 0.45), hang), (0, d.pick([-0.3, 0.7]), m.top_m - hang + 0.06), 0.05)
    return w, length


@style("bed")
def wooden_bed(m: Piece, d: Designer) -> None:
    wood, base = d.board(), d.size(0.3, 0.38)
    w, length = _bedding(m, d, base)
    m.legs(wood, w + 0.06, length + 0.06, base, 0.07)
    m.box(wood, (w + 0.04, length + 0.04, 0.13), (0, 0, base - 0.12))
    m.box(wood, (w + 0.08, 0.05, d.size(0.6, 0.9)), (0, -length / 2 - 0.03, base - 0.1), 0.015)
    if d.chance(0.5):
        m.box(wood, (w + 0.08, 0.05, 0.45), (0, length / 2 + 0.05, base - 0.12), 0.015)


@style("bed")
def divan_bed(m: Piece, d: Designer) -> None:
    cloth, top = d.cloth(), d.size(1.0, 1.3)
    w, length = _bedding(m, d, 0.34)
    m.legs(BLACK, w - 0.1, length - 0.1, 0.06, 0.06)
    m.box(cloth, (w + 0.02, length, 0.3), (0, 0, 0.05), 0.03)
    panels = d.count(1, 6)
    for x in (np.arange(panels) - (panels - 1) / 2) * (w + 0.1) / panels:
        m.box(cloth, ((w + 0.1) / panels, 0.1, top), (x, -length / 2 - 0.05, 0.03), 0.04)


@style("bed")
def platform_bed(m: Piece, d: Designer) -> None:
    wood = d.wood()
    w, length = _bedding(m, d, 0.25)
    m.box(wood.darker(0.5), (w - 0.3, length - 0.3, 0.16))
    m.box(wood, (w + 0.2, length + 0.16, 0.09), (0, 0.05, 0.16))
    m.box(wood, (w + 0.2, 0.04, 0.6), (0, -length / 2, 0.2), lean=0.12)


@style("bed", held_out=True)
def iron_bed(m: Piece, d: Designer) -> None:
    iron = d.pick([d.metal(), WHITE])
    w, length = _bedding(m, d, 0.38)
    m.box(iron, (w, length, 0.04), (0, 0, 0.34))
    for y, top in ((-length / 2 - 0.03, d.size(1.05, 1.3)), (length / 2 + 0.08, d.size(0.75, 0.9))):
        m.rod(iron, 0.02, (-w / 2, y, 0), (-w / 2, y, top), (w / 2, y, top), (w / 2, y, 0))
        for x in np.linspace(-w / 2, w / 2, 9)[1:-1]:
            m.rod(iron, 0.009, (x, y, 0.36), (x, y, top))


@style("pillow")
def sleeping_pillow(m: Piece, d: Designer) -> None:
    m.box(d.pick([WHITE, d.cloth()]), (d.size(0.52, 0.66), 0.15, 0.42), (0, 0.15, 0.05), 0.07, lean=d.size(0.7, 1.2))


@style("cushion")
def square_cushion(m: Piece, d: Designer) -> None:
    side = d.size(0.34, 0.46)
    m.box(d.cloth(), (side, 0.13, side), r=0.065, lean=d.size(0.25, 0.5))


@style("cushion")
def round_cushion(m: Piece, d: Designer) -> None:
    radius = d.size(0.16, 0.21)
    m.rod(d.cloth(), radius, (0, -0.08, radius - 0.02), (0, 0.03, radius + 0.02), capped=True)


@style("cushion", held_out=True)
def bolster(m: Piece, d: Designer) -> None:
    half = d.size(0.2, 0.28)
    m.rod(d.cloth(), 0.09, (-half, 0, 0.09), (half, 0, 0.09), capped=True)


@style("stool")
def wooden_stool(m: Piece, d: Designer) -> None:
    wood, top = d.board(), d.size(0.42, 0.72)
    m.legs(wood, 0.36, 0.36, top, 0.04, 0.07)
    m.drum(wood, d.size(0.15, 0.19), 0.04, (0, 0, top))
    m.rod(wood, 0.01, *[(0.14 * x, 0.14 * y, top / 3) for x, y in ((1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1))])


@style("stool", "ottoman")
def ottoman(m: Piece, d: Designer) -> None:
    w, legs = d.size(0.4, 0.6), d.size(0.04, 0.2)
    m.legs(d.wood(), w - 0.05, 0.37, legs + 0.02)
    m.box(d.cloth(), (w, 0.42, 0.42 - legs), (0, 0, legs), 0.05)


@style("stool")
def step_stool(m: Piece, d: Designer) -> None:
    wood, top = d.board(), d.size(0.38, 0.48)
    m.legs(wood, 0.36, 0.3, top)
    m.box(wood, (0.32, 0.26, 0.02), (0, 0, top / 2))
    m.box(wood, (0.4, 0.33, 0.03), (0, 0, top))


@style("stool", held_out=True)
def pedestal_stool(m: Piece, d: Designer) -> None:
    top = d.size(0.6, 0.75)
    m.lathe(STEEL, [(0.2, 0), (0.19, 0.02), (0.04, 0.05), (0.025, 0.1), (0.025, top)])
    m.drum(d.cloth(), 0.19, 0.08, (0, 0, top))


@style("bench")
def padded_bench(m: Piece, d: Designer) -> None:
    w = d.size(0.9, 1.3)
    m.legs(d.pick([d.wood(), d.metal()]), w - 0.04, 0.34, 0.37, 0.045, d.pick([0, 0.04]))
    m.box(d.cloth(), (w, 0.38, 0.1), (0, 0, 0.36), 0.04)


@style("bench")
def plank_bench(m: Piece, d: Designer) -> None:
    wood, w = d.board(), d.size(0.9, 1.4)
    for x in (0.1 - w / 2, w / 2 - 0.1):
        m.box(wood, (0.04, 0.3, 0.42), (x, 0, 0))
    m.box(wood, (w - 0.2, 0.26, 0.025), (0, 0, 0.14))
    m.box(wood, (w, 0.35, 0.04), (0, 0, 0.42))


@style("bench", "pouffe")
def pouffe(m: Piece, d: Designer) -> None:
    m.ball(d.cloth(), 0.29, (0, 0, 0.2), squash=0.7)


@style("bench", held_out=True)
def spindle_bench(m: Piece, d: Designer) -> None:
    wood, w = d.board(), d.size(1.0, 1.3)
    m.legs(wood, w, 0.4, 0.43, 0.04, 0.06)
    m.box(wood, (w, 0.4, 0.035), (0, 0, 0.42), 0.012)
    m.box(wood, (w, 0.03, 0.06), (0, -0.2, 0.76))
    for x in np.linspace(0.04 - w / 2, w / 2 - 0.04, 10):
        m.rod(wood, 0.009, (x, -0.16, 0.44), (x, -0.2, 0.77))
