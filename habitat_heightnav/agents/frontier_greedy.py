"""The policy without training: go to the target once it is mapped, and to the nearest frontier until then."""

import numpy as np

from habitat_heightnav.agents.approach import Approach, target_cells
from habitat_heightnav.agents.exploring import Glimpses, Lookouts, open_frontiers
from habitat_heightnav.agents.goals import Proposals, Situation, goal_at
from habitat_heightnav.mapping.semantic_map import CELL_M
from habitat_heightnav.planning.frontiers import piece_sizes

_WIDE_FRONTIER_M = 1.5  # Narrower frontiers count as that much farther away.
_NARROW_HANDICAP = 1.5
_SLIVER_CELLS = 5


class FrontierGreedy:
    def __init__(self) -> None:
        self._approach, self._lookouts, self._glimpses = Approach(), Lookouts(), Glimpses()

    def propose(self, now: Situation) -> Proposals:
        if not self._lookouts.places_m:
            self._lookouts.begin(now)
        yield from self._lookouts.turn()
        yield from self._approach.propose(now, target_cells(now))
        self._glimpses.note(now)
        yield from self._glimpses.propose(now)

        sizes = piece_sizes(open_frontiers(now.map, now.walkable))
        handicap_m = _NARROW_HANDICAP * (np.float32(_WIDE_FRONTIER_M) - sizes.astype(np.float32) * CELL_M).clip(0)
        yield goal_at(sizes >= _SLIVER_CELLS, handicap_m)
        yield goal_at(sizes > 0)
        yield from self._lookouts.search(now)
