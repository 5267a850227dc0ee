"""A goal policy of your own: explore the widest frontier, and leave the target to seeker's rule.

pip install examples/widest_frontier
heightnav eval heightnav/policy=widest_frontier +heightnav.policy.options.detour_m=6 heightnav.episodes=5
"""

from habitat_heightnav.agents.exploring import open_frontiers
from habitat_heightnav.agents.goals import Proposals, Situation, goal_at
from habitat_heightnav.agents.seeker.verifier import Verifier
from habitat_heightnav.planning.frontiers import piece_sizes


class WidestFrontier:
    score_rule = Verifier.score_rule  # Asks the segmenter for its doubtful detections too.

    def __init__(self, detour_m: float = 4.0) -> None:
        """It walks up to `detour_m` further to reach the widest frontier instead of the narrowest."""
        self._detour_m, self._verifier = detour_m, Verifier()

    def propose(self, now: Situation) -> Proposals:
        self._verifier.evidence.update(now)
        yield from self._verifier.propose(now)
        sizes = piece_sizes(open_frontiers(now.map, now.walkable))
        yield goal_at(sizes > 0, self._detour_m * (1 - sizes / max(sizes.max(), 1)))
        yield from self._verifier.settle(now)
