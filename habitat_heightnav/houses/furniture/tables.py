"""Tables, desks and gym equipment: the things that stand on frames."""

from habitat_heightnav.houses.designer import BLACK, STEEL, Designer, style
from habitat_heightnav.houses.shapes import Finish, Piece


def _table(m: Piece, d: Designer, w: float, depth: float, height: float) -> Finish:
    wood, splay = d.board(), d.pick([0, 0, 0.06])
    m.legs(d.pick([wood, wood, d.metal()]), w - 0.06, depth - 0.06, height - 0.03, d.size(0.04, 0.075), splay)
    m.box(wood.darker(), (w - 0.16, depth - 0.16, 0.07), (0, 0, height - 0.1))
    m.box(d.pick([wood, wood, d.stone()]), (w, depth, 0.035), (0, 0, height - 0.035), 0.008)
    m.top_m = height
    return wood


def _round_table(m: Piece, d: Designer, radius: float, height: float) -> None:
    stem = d.pick([d.board(), d.metal()])
    m.lathe(stem, [(radius * 0.55, 0), (radius * 0.5, 0.03), (0.05, 0.1), (0.035, height / 2), (0.08, height - 0.03)])
    m.drum(d.pick([d.board(), d.stone()]), radius, 0.035, (0, 0, height - 0.035))
    m.top_m = height


def _trestle(m: Piece, d: Designer, w: float, depth: float, height: float) -> None:
    frame, y = d.pick([d.wood(), d.metal()]), depth / 2 - 0.06
    for x in (0.12 - w / 2, w / 2 - 0.12):
        m.rod(frame, 0.028, (x, -y, 0), (x, y, height - 0.03))
        m.rod(frame, 0.028, (x, y, 0), (x, -y, height - 0.03))
    m.rod(frame, 0.02, (0.12 - w / 2, 0, height / 2), (w / 2 - 0.12, 0, height / 2))
    m.box(d.wood(), (w, depth, 0.05), (0, 0, height - 0.05))
    m.top_m = height


@style("dining table")
def four_legged_table(m: Piece, d: Designer) -> None:
    _table(m, d, d.size(1.1, 1.7), d.size(0.75, 0.95), d.size(0.73, 0.77))


@style("dining table", "table")
def pedestal_table(m: Piece, d: Designer) -> None:
    _round_table(m, d, d.size(0.45, 0.58), 0.75)


@style("dining table", held_out=True)
def trestle_table(m: Piece, d: Designer) -> None:
    _trestle(m, d, d.size(1.3, 1.7), 0.85, 0.76)


@style("coffee table")
def shelved_coffee_table(m: Piece, d: Designer) -> None:
    w, depth = d.size(0.8, 1.15), d.size(0.45, 0.6)
    wood = _table(m, d, w, depth, d.size(0.38, 0.47))
    if d.chance(0.5):
        m.box(wood, (w - 0.12, depth - 0.12, 0.02), (0, 0, 0.12))


@style("coffee table")
def round_coffee_table(m: Piece, d: Designer) -> None:
    _round_table(m, d, d.size(0.3, 0.42), d.size(0.38, 0.45))


@style("side table")
def square_side_table(m: Piece, d: Designer) -> None:
    _table(m, d, d.size(0.4, 0.5), d.size(0.36, 0.45), d.size(0.48, 0.62))


@style("side table", "end table")
def round_side_table(m: Piece, d: Designer) -> None:
    _round_table(m, d, d.size(0.19, 0.26), d.size(0.48, 0.62))


@style("desk")
def writing_desk(m: Piece, d: Designer) -> None:
    _table(m, d, d.size(1.0, 1.5), d.size(0.55, 0.7), 0.75)


@style("desk")
def panel_desk(m: Piece, d: Designer) -> None:
    board, w = d.board(), d.size(1.1, 1.5)
    for x in (0.02 - w / 2, w / 2 - 0.02):
        m.box(board, (0.03, 0.6, 0.72), (x, 0, 0))
    m.box(board.darker(), (w - 0.04, 0.02, 0.35), (0, -0.24, 0.37))
    m.box(board, (w, 0.62, 0.03), (0, 0, 0.72))
    m.top_m = 0.75


@style("desk", held_out=True)
def trestle_desk(m: Piece, d: Designer) -> None:
    _trestle(m, d, d.size(1.1, 1.5), 0.62, 0.75)


@style("gym equipment", "treadmill")
def treadmill(m: Piece, d: Designer) -> None:
    frame, length = d.pick([BLACK, STEEL, d.plastic()]), d.size(1.4, 1.7)
    m.legs(BLACK, 0.62, length - 0.1, 0.09, 0.07)
    m.box(frame, (0.7, length, 0.14), (0, 0, 0.08), 0.03)
    m.box(BLACK, (0.5, length - 0.1, 0.02), (0, 0, 0.215))
    m.box(frame, (0.7, 0.32, 0.16), (0, 0.16 - length / 2, 0.17), 0.05)
    for x in (-0.33, 0.33):
        m.rod(frame, 0.028, (x, 0.3 - length / 2, 0.2), (x, 0.15 - length / 2, 1.05), (x, 0.65 - length / 2, 1.0))
    m.box(BLACK, (0.66, 0.07, 0.3), (0, 0.2 - length / 2, 1.02), 0.02, lean=0.5)


@style("gym equipment", "exercise bike")
def exercise_bike(m: Piece, d: Designer) -> None:
    frame = d.plastic()
    for y in (-0.42, 0.42):
        m.rod(BLACK, 0.03, (-0.25, y, 0.03), (0.25, y, 0.03), capped=True)
    m.rod(frame, 0.035, (0, 0.42, 0.05), (0, 0.1, 0.35), (0, -0.42, 0.05), (0, -0.28, 1.05))
    m.rod(frame, 0.03, (0, 0.1, 0.35), (0, 0.27, 0.86))
    m.rod(d.metal(), d.size(0.2, 0.26), (-0.05, -0.16, 0.33), (0.05, -0.16, 0.33), capped=True)
    m.rod(BLACK, 0.017, (-0.2, -0.45, 1.15), (-0.2, -0.28, 1.05), (0.2, -0.28, 1.05), (0.2, -0.45, 1.15))
    m.box(BLACK, (0.19, 0.27, 0.07), (0, 0.27, 0.86), 0.035)


@style("gym equipment", "exercise ball")
def exercise_ball(m: Piece, d: Designer) -> None:
    radius = d.size(0.27, 0.35)
    m.ball(d.plastic(), radius, (0, 0, radius))


@style("gym equipment", "weight bench", held_out=True)
def weight_bench(m: Piece, d: Designer) -> None:
    frame = d.pick([d.metal(), d.plastic()])
    m.legs(frame, 0.3, 1.05, 0.4)
    m.box(d.pick([BLACK, d.plastic()]), (0.3, 1.15, 0.07), (0, 0, 0.39), 0.03)
    m.rod(STEEL, 0.014, (-0.7, -0.45, 1.0), (0.7, -0.45, 1.0))
    for side in (-1, 1):
        m.box(frame, (0.05, 0.05, 1.0), (side * 0.4, -0.48, 0))
        m.rod(BLACK, 0.17, (side * 0.52, -0.45, 1.0), (side * 0.6, -0.45, 1.0), capped=True)
