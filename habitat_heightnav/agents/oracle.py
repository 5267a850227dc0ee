"""The ceiling: a shortest way to a goal, searched over the very steps that the body can take.

Following the shortest path greedily is not enough. With 30 degree turns it brushes corners, where a body that cannot
slide gets stuck.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator

from habitat_heightnav.agents.goals import Situation
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Action, Body, Pose, first_action

Place = tuple[float, float, float]  # x, y and height

_GREED = 1.15
_COLLISION_COST_M = 3.0
_TURN_COST_M = 0.002
_MERGE_M = 0.04
_MAX_EXPANSIONS = 20_000


def search_actions(
    start: Place, yaw_rad: float, body: Body, success_m: float,
    move: Callable[[Place, Place], Place], distance_m: Callable[[Place], float],
) -> list[Action]:  # fmt: skip
    """Weighted A*. `move` tells where a step towards a place ends, and `distance_m` how far the goal then is."""
    ties = itertools.count()
    queue: list[tuple[float, int, float, float, Place, float, tuple[int, ...]]]
    queue = [(0.0, next(ties), 0.0, distance_m(start), start, yaw_rad, ())]
    least_m: dict[tuple[int, ...], float] = {}
    nearest: tuple[float, tuple[int, ...]] = (math.inf, ())
    for _ in range(_MAX_EXPANSIONS):
        if not queue or nearest[0] < 0.9 * success_m:
            break
        _, _, spent_m, left_m, place, yaw_rad, route = heapq.heappop(queue)
        nearest = min(nearest, (left_m, route))
        for turns in body.turns:
            aim = Pose(place[0], place[1], yaw_rad).turned(turns * body.turn_rad).ahead(body.step_m)
            reached = move(place, (*aim.xy_m, place[2]))
            collided = math.dist(reached[:2], aim.xy_m) > 1e-3
            cost_m = spent_m + body.step_m + abs(turns) * _TURN_COST_M + collided * _COLLISION_COST_M
            key = (round(reached[0] / _MERGE_M), round(reached[1] / _MERGE_M), round(reached[2]))
            if cost_m < least_m.get(key, math.inf) - 0.05:
                least_m[key], after_m = cost_m, distance_m(reached)
                entry = (cost_m + _GREED * after_m, next(ties), cost_m, after_m, reached, aim.yaw_rad, (*route, turns))
                heapq.heappush(queue, entry)
    steps = ([first_action(turns)] * abs(turns) + [Action.FORWARD] for turns in nearest[1])
    return [*itertools.chain.from_iterable(steps), Action.STOP]


class Oracle:
    uses_ground_truth = True

    def propose(self, now: Situation) -> Iterator[Action]:
        if now.frame.truth is None or now.frame.truth.best_action is None:
            raise HeightnavError("the oracle needs its sensor: choose it with heightnav/policy=oracle")
        yield now.frame.truth.best_action
