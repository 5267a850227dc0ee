"""The four explorers of the VPN paper."""

from typing import ClassVar

import numpy as np

from habitat_heightnav.agents.coverage.explorer import Cell, Surroundings
from habitat_heightnav.agents.coverage.lattice import CENTRE, MOVES, SIDE, Move, best_move, lattice_of
from habitat_heightnav.core.categories import FLOOR
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import SHIPPED
from habitat_heightnav.core.top_down import EXTENT_M, LABEL_PX
from habitat_heightnav.topdown.model import Vpn

_OFFSETS = np.argwhere(np.ones((SIDE, SIDE))) - CENTRE
_TRUST = (1 + np.hypot(*_OFFSETS.T)) ** -3


def _algorithm_1(now: Surroundings, free: np.ndarray) -> Move:
    """The body has fitted wherever it has been, whatever the map says."""
    return best_move((free | now.visited) & ~now.blocked, now.visited)


class RandomWalk:
    def explore(self, now: Surroundings) -> Move:
        return MOVES[now.rng.integers(len(MOVES))]


class TrueMap:
    uses_ground_truth = True

    def explore(self, now: Surroundings) -> Move:
        if now.frame.truth is None or now.frame.truth.top_down is None:
            raise HeightnavError("explore_truth needs the true_top_down sensor; choose it with heightnav/policy=")
        return _algorithm_1(now, lattice_of(now.frame.truth.top_down == FLOOR, EXTENT_M, now.body))


class _Learned:
    method: ClassVar[str]
    needs: ClassVar[str]

    def __init__(self, weights: str = SHIPPED) -> None:
        self.model = Vpn(weights, self.method)
        self.weight_files = self.model.weight_files
        if self.needs not in self.model.card.classes or "semantic" in self.model.card.modalities:
            raise HeightnavError(
                f"{self.model.path} must predict '{self.needs}' and take no masks, as {self.method} does"
            )


class VpnMap(_Learned):
    """Without `remember` it plans on the last prediction alone, and paces after places that are free only from afar."""

    method, needs = "vpn_free_space", "floor"

    def __init__(self, weights: str = SHIPPED, remember: bool = True) -> None:
        super().__init__(weights)
        self._remembers, self._votes = remember, dict[Cell, float]()

    def _voted(self, now: Surroundings, free: np.ndarray) -> np.ndarray:
        """The places that all predictions so far call free, if those from near count most."""
        cells = [(row, column) for row, column in (_OFFSETS + now.cell).tolist()]
        votes = np.where(np.rot90(free, -now.heading).ravel(), _TRUST, -_TRUST)
        votes += [self._votes.get(cell, 0.0) for cell in cells]
        self._votes.update(zip(cells, votes.tolist(), strict=True))
        return np.rot90(votes.reshape(SIDE, SIDE) > 0, now.heading)

    def explore(self, now: Surroundings) -> Move:
        seen = self.model.predict(now.frame.ring)
        free = lattice_of(seen.chance_of("floor", LABEL_PX) > 0.5, seen.extent_m, now.body)
        return _algorithm_1(now, self._voted(now, free) if self._remembers else free)


class Imitation(_Learned):
    """It draws its moves by their chances: the likeliest alone would repeat a blocked move for good."""

    method, needs = "vpn_imitation", "forward"

    def explore(self, now: Surroundings) -> Move:
        inputs = {name: own[:1] for name, own in self.model.views_of(now.frame.ring).items()}
        logits = self.model.logits(inputs | {"state": now.visited[None].astype(np.uint8)}).ravel()
        return MOVES[np.argmax(logits[1:] + now.rng.gumbel(size=len(MOVES)))]
