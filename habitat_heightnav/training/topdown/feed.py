"""Random training batches."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from habitat_heightnav.agents.coverage.lattice import lattice_of
from habitat_heightnav.data.cross_view.folders import ViewSet
from habitat_heightnav.data.cross_view.samples import Samples, renumbering
from habitat_heightnav.topdown.card import Card
from habitat_heightnav.topdown.views import fitted
from habitat_heightnav.training.topdown.demonstrations import demonstration
from habitat_heightnav.training.topdown.settings import Settings

Batch = dict[str, np.ndarray]


def _moved(images: np.ndarray, kind: str, turns: int, mirrored: bool) -> np.ndarray:
    """(N, H, W, ...), after the robot makes that many quarter turns to the right, and then the world is mirrored."""
    if kind in ("label", "top"):
        images = np.rot90(images, turns, (1, 2))
    else:
        order = np.arange(len(images)) * (-1 if mirrored else 1) + turns * len(images) // 4
        images = images[order % len(images)]
    return images[:, :, ::-1] if mirrored else images


class Feed:
    """`label_px` is the side of the labels, or 0 for none, so that no label file is opened."""

    def __init__(self, sets: Sequence[ViewSet], card: Card, settings: Settings, label_px: int) -> None:
        self._card, self._training, self._label_px = card, settings.training, label_px
        # How the authors' labels lie against their views is unknown, so those are never turned.
        self._symmetric = self._training.symmetries and all(own.height_m for own in sets)
        self._rotations = math.gcd(4, *(own.views for own in sets)) if self._symmetric else 1
        self.parts = [Samples(own, card, settings.mask_weights, math.lcm(card.views, self._rotations)) for own in sets]
        self._imitates, self.count = card.network == "imitation", sum(len(part.names) for part in self.parts)

    def class_shares(self) -> np.ndarray:
        part = self.parts[0]
        labels = part.read(range(0, len(part.names), len(part.names) // 200 + 1), "label")
        cells = renumbering(part.views.classes, self._card.classes)[np.concatenate(labels, None)]
        return np.bincount(cells, minlength=len(self._card.classes)) / len(cells)

    def _target(self, label: np.ndarray, part: Samples, rng: np.random.Generator) -> tuple[Batch, int]:
        """What a sample is to learn, and the quarter turns that this asks for."""
        if self._imitates:
            state, move, turns = demonstration(
                lattice_of(label == part.views.classes.index("floor"), part.views.extent_m), rng
            )
            return {"state": state, "label": np.full((1, 1), move, np.uint8)}, turns
        return {"label": renumbering(part.views.classes, self._card.classes)[fitted(label, self._label_px)]}, 0

    def batch(self, size: int, rng: np.random.Generator) -> Batch:
        columns, card = defaultdict(list), self._card
        shares = rng.multinomial(size, [len(part.names) / self.count for part in self.parts])
        for part, share in zip(self.parts, shares, strict=True):
            numbers = rng.integers(len(part.names), size=share).tolist()
            read = {kind: part.read(numbers, kind) for kind in (*card.modalities, *["label"] * bool(self._label_px))}
            for row in range(share):
                turns = rng.integers(self._rotations) * 4 // self._rotations
                mirrored = self._symmetric and rng.random() < 0.5
                if self._label_px:
                    target, more = self._target(
                        _moved(read["label"][row][None], "label", turns, mirrored)[0], part, rng
                    )
                    turns += -more if mirrored else more
                    for name, value in target.items():
                        columns[name].append(value)
                for kind in card.modalities:
                    views = _moved(read[kind][row], kind, turns, mirrored)[:: max(part.ring // card.views, 1)]
                    if kind == "semantic" and self._training.hidden_share:
                        ids = np.arange(len(card.mask_classes) + 1, dtype=np.uint8)
                        views = (ids * (rng.random(len(ids)) >= self._training.hidden_share)).take(views)
                    columns[kind].append(views)
                if card.takes_height:
                    columns["height_m"].append(np.array(part.views.height_m, np.float32))
        return {name: np.stack(column) for name, column in columns.items()}
