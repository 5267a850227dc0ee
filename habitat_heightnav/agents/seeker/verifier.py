"""Seeker's rule for accepting a target: look again at what is doubtful, and go only to what the evidence supports."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

import cv2
import numpy as np

from habitat_heightnav.agents.approach import Approach, target_cells
from habitat_heightnav.agents.goals import Point, Proposals, Situation, discs, goal_at
from habitat_heightnav.agents.scores import ScoreRule
from habitat_heightnav.agents.seeker.evidence import GOOD_RANGE_M, VIEW_SPACING_M, Evidence, Instance
from habitat_heightnav.agents.seeker.sightings import Sighting
from habitat_heightnav.core.geometry import Action
from habitat_heightnav.mapping.semantic_map import CELL_M, SemanticMap
from habitat_heightnav.planning.travel import travel_m

# In log-odds. The longer nothing better has turned up, the less it takes.
_NEEDED_AT_FIRST, _NEEDED_AT_LAST = 4.0, -1.0
_AS_GOOD, _BEYOND_DOUBT = 1.0, 7.0  # Of several, the nearest is taken only if it is about as likely as the best.
_KEEP_GOING = 1.0
_WORTH_A_LOOK = 3.5

_DOUBTFUL = 0.3
_LOOK_RANGE_M = (GOOD_RANGE_M[0] + 0.1, 3.0)
_LOOK_SPREAD_RAD = math.radians(60)
_ENOUGH_VIEWS = 3
_STEPS_PER_LOOK = 20
_SPARE_STEPS, _STEPS_PER_METRE = 25, 6
_LONGEST_WAY_STEPS, _CHECK_EVERY_STEPS = 200, 4
_REACHES_M = (0.78, 0.98)  # Nearer than usual, as a mask's edge may be off; or, if it cannot get there, farther.
_LINES = 30
_JUDGED_M = 1.5


def _cells(on: SemanticMap, points_m: np.ndarray) -> np.ndarray:
    return (np.rint(points_m[..., :2] / CELL_M).astype(np.int32) - on.origin).clip(0, np.array(on.shape) - 1)


def _footprint(on: SemanticMap, sightings: Sequence[Sighting]) -> tuple[np.ndarray, np.ndarray]:
    """The cells of their points, and those on the last stretch of the lines of sight to them."""
    cells, sight = np.zeros((2, *on.shape), np.uint8)
    for seen in sightings:
        cells[tuple(_cells(on, seen.points_m).T)] = 1
        ends_m = seen.points_m[:: len(seen.points_m) // _LINES + 1, :2]
        back_m = seen.from_m - ends_m
        starts_m = ends_m + back_m * np.minimum(_REACHES_M[-1] / np.hypot(*back_m.T).clip(1e-6), 1)[:, None]
        lines = _cells(on, np.stack([starts_m, ends_m], 1))[..., ::-1]
        cv2.polylines(sight, np.ascontiguousarray(lines, np.int32), False, 1, 2)
    return cells.view(np.bool_), sight.view(np.bool_)


def _vantage_points(now: Situation, instance: Instance) -> np.ndarray:
    """New places at a good range, with no obstacle before the object, and on a side from which it has been seen."""
    seen = instance.best[0]
    towards_rad = math.atan2(seen.from_m[1] - seen.centre_m[1], seen.from_m[0] - seen.centre_m[0])
    angles_rad = towards_rad + np.linspace(-_LOOK_SPREAD_RAD, _LOOK_SPREAD_RAD, 120)
    ranges_m = np.arange(min(0.4 + seen.length_m / 2, 1.2), _LOOK_RANGE_M[1], 0.7 * CELL_M)
    rays_m = np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])[:, None] * ranges_m[:, None]
    rays = _cells(now.map, rays_m + seen.centre_m)
    clear = ~np.logical_or.accumulate(now.map.obstacle[rays[..., 0], rays[..., 1]], 1) & (ranges_m > _LOOK_RANGE_M[0])
    cells = np.zeros(now.map.shape, np.bool_)
    cells[tuple(rays[clear].T)] = True
    return cells & now.walkable & ~discs(now.map, [view.from_m for view in instance.views], VIEW_SPACING_M + CELL_M)


def _face(now: Situation, point_m: Point) -> Proposals:
    if abs(bearing_rad := now.frame.pose.bearing_to(point_m)) > 0.6 * now.body.turn_rad:
        yield Action.LEFT if bearing_rad > 0 else Action.RIGHT


def _time_to_go(now: Situation, seen: Sighting) -> bool:
    """Whether the steps that are left just reach it, by way of the place that it was seen from."""
    if now.steps_left > _LONGEST_WAY_STEPS or now.step % _CHECK_EVERY_STEPS:
        return False
    row, column = _cells(now.map, np.array(seen.from_m))
    away_m = travel_m(now.walkable, now.cell, CELL_M)[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4].min()
    return now.steps_left < _SPARE_STEPS + _STEPS_PER_METRE * (away_m + seen.range_m if away_m < np.inf else 0)


class Verifier:
    """Update its `evidence` on every step. `without` may name `geometry`, `misses`, `looks` and `patience`."""

    score_rule = ScoreRule(doubtful=_DOUBTFUL)

    def __init__(self, without: Collection[str] = ()) -> None:
        self.evidence, self._without, self._approach = Evidence(without), without, Approach()
        self._accepted: list[Instance] = []
        self._steps_looking: Counter[Instance] = Counter()
        self._in_vain_m: list[Point] = []
        self._settled = False

    def _needed(self, now: Situation) -> float:
        spent = 0 if "patience" in self._without else now.step / (now.step + now.steps_left)
        return _NEEDED_AT_FIRST + (_NEEDED_AT_LAST - _NEEDED_AT_FIRST) * spent**2

    def propose(self, now: Situation) -> Proposals:
        ranked, needed = sorted(self.evidence.instances, key=lambda instance: -instance.belief), self._needed(now)
        bar = max(needed, min(ranked[0].belief - _AS_GOOD, _BEYOND_DOUBT)) if ranked else needed
        self._accepted = [own for own in ranked if own.belief >= bar - _KEEP_GOING * (own in self._accepted)]
        looks = "looks" not in self._without and not self._settled
        if looks and self._accepted and all(len(own.best) == 1 and own.belief < math.inf for own in self._accepted):
            yield from self._look_at(now, self._accepted[0])
        yield from self._go_to(now, self._accepted)
        if now.predicted is not None:  # Evidence needs depth, so what only VPN has placed is taken as it is.
            judged = discs(now.map, [instance.centre_m for instance in ranked], _JUDGED_M)
            yield from self._approach.propose(now, target_cells(now) & now.predicted & ~judged)
        if ranked and "patience" not in self._without and not self._settled:
            self._settled = _time_to_go(now, ranked[0].best[0])
        if self._settled:
            yield from self.settle(now)
        if looks:
            for instance in ranked:
                if instance.belief >= needed - _WORTH_A_LOOK and instance not in self._accepted:
                    yield from self._look_at(now, instance)

    def settle(self, now: Situation, least: float = -math.inf) -> Proposals:
        """Go to the likeliest that can be reached, of those with at least that belief."""
        for instance in sorted(self.evidence.instances, key=lambda instance: -instance.belief)[:3]:
            yield from self._go_to(now, [instance] if instance.belief >= least else [])

    def _go_to(self, now: Situation, instances: Sequence[Instance]) -> Proposals:
        if any(instance.belief == math.inf for instance in instances):
            yield from self._approach.propose(now, target_cells(now))
        elif instances:
            footprint = _footprint(now.map, [seen for instance in instances for seen in instance.best])
            for reach_m in _REACHES_M:
                yield from self._approach.propose(now, *footprint, reach_m)

    def _look_at(self, now: Situation, instance: Instance) -> Proposals:
        good_views = sum(math.dist(view.from_m, instance.centre_m) > GOOD_RANGE_M[0] for view in instance.views)
        if good_views >= _ENOUGH_VIEWS or self._steps_looking[instance] >= _STEPS_PER_LOOK:
            return
        self._steps_looking[instance] += 1
        places = _vantage_points(now, instance) & ~discs(now.map, self._in_vain_m, VIEW_SPACING_M / 2)
        row, column = now.here
        if places[row - 1 : row + 2, column - 1 : column + 2].any():
            yield from _face(now, instance.centre_m)
            self._in_vain_m.append(now.frame.pose.xy_m)  # Something hides it from here after all.
            places &= ~discs(now.map, self._in_vain_m[-1:], VIEW_SPACING_M / 2)
        yield goal_at(places)
        self._steps_looking[instance] = _STEPS_PER_LOOK
