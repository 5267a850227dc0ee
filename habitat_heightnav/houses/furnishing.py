"""What each kind of room holds, and how it is arranged."""

import math
from collections.abc import Callable

from habitat_heightnav.houses.designer import Designer
from habitat_heightnav.houses.furniture.clutter import curtains
from habitat_heightnav.houses.furniture.storage import worktop
from habitat_heightnav.houses.layout import Room
from habitat_heightnav.houses.placing import Placed, Placer


class DoesNotFit(Exception):
    """A room has no space for the piece that defines it."""


def _required(placed: Placed | None) -> Placed:
    if placed is None:
        raise DoesNotFit
    return placed


def _dress(p: Placer, support: Placed | None, *roles: str) -> None:
    """Put a few small things on a surface."""
    for role in (*roles, "ornament"):
        if p.d.chance(0.12 if role == "table plant" else 0.6):
            p.on(support, p.d.make(role))


def _maybe(p: Placer, probability: float, role: str, approach: bool = False) -> Placed | None:
    return p.against_wall(role, approach=approach) if p.d.chance(probability) else None


def _dining_set(p: Placer) -> None:
    table = p.in_the_open("dining table", 1.25)
    if table is None:
        return
    d, chair, (x_m, y_m) = p.d, p.d.make("dining chair"), table.bounds_m[1, :2]
    along = (-x_m / 2, x_m / 2) if x_m > 0.62 else (0.0,)
    seats = [(x, side * y_m, side * math.pi / 2 + math.pi / 2) for x in along for side in (-1, 1)]
    for x, y, yaw_rad in seats + [(side * x_m, 0.0, side * math.pi / 2) for side in (-1, 1) if d.chance(0.5)]:
        out_m = d.size(0.0, 0.25)
        at_m = table.point_m(x + out_m * math.sin(yaw_rad), y - out_m * math.cos(yaw_rad))
        p.put(chair, at_m, table.yaw_rad + yaw_rad + d.size(-0.2, 0.2), touching=[table])
    _dress(p, table, "ornament")


def _workplace(p: Placer) -> Placed | None:
    desk = p.against_wall("desk")
    if desk:
        chair, at_m = (
            p.d.make(p.d.pick(["office chair", "office chair", "dining chair"])),
            desk.point_m(0, p.d.size(0.45, 0.65)),
        )
        p.put(chair, at_m, desk.yaw_rad + math.pi + p.d.size(-0.6, 0.6), touching=[desk])
        if p.d.chance(0.7):
            p.on(desk, p.d.make("monitor"), 0.0, -0.08)
        _dress(p, desk, "table lamp")
    return desk


def _living_room(p: Placer) -> None:
    d, sofa = p.d, _required(p.against_wall("sofa", margin_m=0.5))
    for side in (-1, 1):
        if d.chance(0.8):
            at_m = sofa.point_m(side * (sofa.half_width_m - d.size(0.42, 0.55)), 0.03, sofa.piece.top_m)
            p.put(d.make("cushion"), at_m, sofa.yaw_rad + side * d.size(0, 0.4), solid=False)
    front_m = sofa.bounds_m[1, 1]
    p.put(d.make("rug"), sofa.point_m(0, front_m + 0.8), sofa.yaw_rad, solid=False)
    _dress(p, p.put(d.make("coffee table"), sofa.point_m(0, front_m + d.size(0.65, 0.9)), sofa.yaw_rad), "ornament")
    _dress(p, p.beside(sofa, d.make("side table"), d.pick([-1, 1])), "table lamp", "table plant")
    facing = [wall for wall in p.room.walls if math.cos(wall.yaw_rad - sofa.yaw_rad) < -0.5]
    stand = p.against_wall("media cabinet", approach=True, walls=facing, margin_m=0.8)
    if not p.on(stand or p.against_wall("media cabinet", approach=True), d.make("tv"), 0.0):
        p.against_wall("wall tv", d.size(0.8, 1.1), approach=True)
    _maybe(p, 0.55, "fireplace", approach=True)
    for _ in range(d.pick([0, 1, 1, 2])):
        p.in_the_open("armchair", 0.7, askew=True)
    if d.chance(0.3):
        _dining_set(p)
    _maybe(p, 0.6, "floor plant", approach=True)
    _dress(p, _maybe(p, 0.5, "sideboard"), "table lamp", "table plant")
    for role in ("bookshelf", "floor lamp", "stool", "bench"):
        _maybe(p, 0.65, role)


def _kitchen(p: Placer) -> None:
    d = p.d
    for run in range(2):
        cabinet = p.against_wall("base cabinet", approach=True)
        if run and not cabinet:
            break
        cabinet = _required(cabinet)
        counter = p.on(cabinet, worktop(d, 2 * cabinet.half_width_m - 0.02, 0.56), 0.0)
        p.on(counter, d.make("microwave" if run else "kitchen sink"), y_m=0.02)
        _dress(p, counter, "ornament", "ornament")
        p.put(d.make("wall cabinet"), cabinet.point_m(0, -0.12, 1.45), cabinet.yaw_rad)
        if not run:
            _ = p.beside(cabinet, d.make("oven"), 1) or p.beside(cabinet, d.make("oven"), -1)
            p.against_wall("refrigerator", approach=True)
    if d.chance(0.5):
        _dining_set(p)
    elif island := p.in_the_open("island", 1.1):
        stool = d.make("stool")
        for x_m in (-0.32, 0.32):
            p.put(stool, island.point_m(x_m, island.bounds_m[0, 1] - 0.25), island.yaw_rad)
        _dress(p, island, "table plant")
    _maybe(p, 0.8, "bin")


def _dining_room(p: Placer) -> None:
    _dining_set(p)
    _dress(p, _maybe(p, 0.8, "sideboard"), "table lamp", "table plant")
    for role in ("floor plant", "bench", "fireplace"):
        _maybe(p, 0.3, role, approach=True)


def _bedroom(p: Placer) -> None:
    d, bed = p.d, _required(p.against_wall("bed", approach=True, margin_m=0.5))
    pillow, nightstand = d.make("pillow"), d.make("nightstand")
    for x_m in (-0.36, 0.36) if bed.half_width_m > 0.65 else (0.0,):
        p.put(pillow, bed.point_m(x_m, -0.72, bed.piece.top_m - 0.03), bed.yaw_rad, solid=False)
        if d.chance(0.4):
            p.put(d.make("cushion"), bed.point_m(0.8 * x_m, -0.42, bed.piece.top_m + 0.02), bed.yaw_rad, solid=False)
    for side in (-1, 1):
        _dress(p, p.beside(bed, nightstand, side), "table lamp")
    _maybe(p, 0.75, "wardrobe", approach=True)
    dresser = _maybe(p, 0.75, "dresser", approach=True)
    if d.chance(0.15):
        p.against_wall("wall tv", d.size(0.9, 1.2), approach=True)
    _dress(p, dresser, "table lamp", "table plant")
    if d.chance(0.2):
        _workplace(p)
    if d.chance(0.5):
        p.put(d.make("rug"), bed.point_m(0, 0.9), bed.yaw_rad, solid=False)
    for probability, role in ((0.5, "clothes"), (0.25, "bench"), (0.15, "armchair"), (0.12, "gym equipment")):
        _maybe(p, probability, role)


def _bathroom(p: Placer) -> None:
    d = p.d
    first, second = d.pick([("bathtub", "shower"), ("shower", "bathtub")])
    p.against_wall(first)
    _required(p.against_wall("toilet", approach=True, margin_m=0.25))
    if d.chance(0.55) and (sink := p.against_wall("vanity", approach=True)):
        p.on(p.on(sink, worktop(d, 2 * sink.half_width_m - 0.02, 0.46), 0.0), d.make("basin"), 0.0, 0.02)
    else:
        sink = p.against_wall("standing sink", approach=True)
    if sink:
        p.put(d.make("mirror"), sink.point_m(0, sink.bounds_m[0, 1] + 0.005, 1.2), sink.yaw_rad)
    _maybe(p, 0.4, second)
    for _ in range(d.count(1, 3)):
        p.against_wall("towel", d.size(0.55, 0.95))
    p.on(_maybe(p, 0.3, "side table"), d.make("folded towels"))
    _maybe(p, 0.6, "bin")


def _office(p: Placer) -> None:
    _required(_workplace(p))
    for probability, role in (
        (0.9, "bookshelf"),
        (0.4, "bookshelf"),
        (0.25, "sofa"),
        (0.3, "floor plant"),
        (0.6, "bin"),
    ):
        _maybe(p, probability, role, approach=True)
    _dress(p, _maybe(p, 0.6, p.d.pick(["sideboard", "dresser"])), "table lamp")


def _gym(p: Placer) -> None:
    _required(p.against_wall("gym equipment"))
    for role in ("gym equipment", "gym equipment", "gym equipment", "stool"):
        _maybe(p, 0.7, role)
    p.against_wall("bench")
    p.against_wall("towel", 0.9)
    p.against_wall("mirror", 1.0)


def _laundry(p: Placer) -> None:
    machine = _required(p.against_wall("washing machine", approach=True))
    p.on(machine, p.d.make("folded towels"))
    p.beside(machine, machine.piece, p.d.pick([-1, 1]))
    for role in ("clothes", "standing sink", "clothes", "wardrobe"):
        _maybe(p, 0.65, role)
    p.against_wall("wall cabinet", 1.5)


def _corridor(p: Placer) -> None:
    p.against_wall("door", 0.001, walls=[wall for wall in p.room.walls if wall.is_outer])
    if p.d.chance(0.7):
        p.against_wall("hanging clothes", 0.7)
    for probability, role in ((0.3, "bench"), (0.3, "sideboard"), (0.7, "shoes"), (0.4, "shoes")):
        _maybe(p, probability, role)


_RECIPES: dict[str, Callable[[Placer], None]] = {
    "living room": _living_room, "kitchen": _kitchen, "dining room": _dining_room, "bedroom": _bedroom,
    "bathroom": _bathroom, "office": _office, "gym": _gym, "laundry": _laundry, "corridor": _corridor,
}  # fmt: skip


def _windows(p: Placer) -> None:
    d = p.d
    for wall in p.room.walls:
        window = (
            p.against_wall("window", 0.95, walls=[wall], margin_m=0.4) if wall.is_outer and d.chance(0.85) else None
        )
        if window and d.chance(0.5):
            p.put(d.make("radiator"), window.point_m(0, 0.06, 0.13), wall.yaw_rad)
        if window and p.room.kind not in ("bathroom", "kitchen", "laundry") and d.chance(0.65):
            p.put(curtains(d, 2 * window.half_width_m, 2.28), window.point_m(0, 0.13, -0.95), wall.yaw_rad, solid=False)


def furnish(d: Designer, room: Room, ceiling_m: float) -> list[Placed]:
    p = Placer(d, room)
    _RECIPES[room.kind](p)
    if room.kind not in ("corridor", "living room"):
        for wall in room.walls:
            for start_m, end_m in wall.doors_m:
                if end_m - start_m <= 1.0:  # The leaf stands fully open, flat against the wall.
                    _ = p.at_wall(leaf := d.make("door"), wall, start_m - 0.5) or p.at_wall(leaf, wall, end_m + 0.5)
    _windows(p)
    for _ in range(d.count(0, 1) if room.kind in ("bathroom", "laundry", "kitchen") else d.count(1, 4)):
        p.against_wall("mirror" if d.chance(0.12) else "picture", d.size(1.0, 1.45), margin_m=0.35)
    for _ in range(d.count(0, 2)):
        p.against_wall("clutter")
    p.put(d.make("ceiling lamp"), (*(room.low_m + room.high_m) / 2, ceiling_m - 0.4), 0, solid=False)
    return p.placed
