"""Where an agent's map comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Detections, Frame, Segmenter, no_depth
from habitat_heightnav.core.geometry import Body
from habitat_heightnav.mapping.mapper import Mapper, sampling
from habitat_heightnav.mapping.predicted import PredictedMapper, sighted_categories
from habitat_heightnav.mapping.semantic_map import SemanticMap
from habitat_heightnav.topdown.model import Vpn

MAPS = ("depth", "vpn", "fused")


def _blind(frame: Frame) -> Frame:
    return replace(frame, depth_m=no_depth(*frame.depth_m.shape))


@dataclass(frozen=True)
class MapSource:
    """`name` is one of `MAPS`. All but `depth` need a model, and frames with a ring."""

    name: str = "depth"
    model: Vpn | None = None

    def __post_init__(self) -> None:
        if self.name not in MAPS:
            raise HeightnavError(f"unknown map '{self.name}'; choose from {', '.join(MAPS)}")
        if (self.model is None) != (self.name == "depth"):
            raise HeightnavError("the maps vpn and fused take a model, and depth takes none")
        if self.model and "floor" not in self.model.card.classes:
            raise HeightnavError(f"{self.model.path} predicts no floor, so it cannot make a map")

    def check(self, segmenter: Segmenter) -> None:
        if self.model:
            self.model.check_segmenter(segmenter.categories)
            if self.name == "vpn" and len(self.model.card.classes) <= 2:
                raise HeightnavError(
                    f"{self.model.path} predicts no objects, so it serves only for heightnav/map=fused"
                )

    def sensed(self, frame: Frame) -> Frame:
        """Without the depth that this source does not use, so that no other part of the agent can."""
        if self.model is None:
            return frame
        if "depth" not in self.model.card.modalities:
            frame = replace(frame, ring=list(map(_blind, frame.ring)))
        return _blind(frame) if self.name == "vpn" else frame


class Maps:
    """One episode's map."""

    def __init__(self, source: MapSource, body: Body) -> None:
        self._model, self._measured = source.model, Mapper(body) if source.name != "vpn" else None
        self._predicted = PredictedMapper(body)

    def update(
        self, frame: Frame, found: Detections, around: Sequence[Detections]
    ) -> tuple[SemanticMap, np.ndarray | None]:
        """The known part of the map, and which of its cells only a prediction has filled; None if there is no model."""
        measured, predicted = self._measured, self._predicted
        if self._model is None:
            assert measured is not None
            measured.update(frame, found)
            return measured.map.known_part(), None
        seen = self._model.predict(frame.ring, around)
        if measured:
            for own in (measured.map, predicted.map):  # Alike, and farther than either needs, so that they line up.
                own.cover(frame.pose, max(sampling(frame.camera)[2], seen.extent_m / 2) + 1.5)
            measured.update(frame, found)
        predicted.update(frame.pose, seen, sighted_categories(frame.ring, around, frame.pose))
        if measured is None:
            return (known := predicted.map.known_part()), np.ones(known.shape, np.bool_)
        return _fused(measured.map, predicted.map)


def _fused(measured: SemanticMap, predicted: SemanticMap) -> tuple[SemanticMap, np.ndarray]:
    both = measured.view((0, 0), measured.shape)
    both.explored = measured.explored | predicted.explored
    both = both.known_part()
    measured, predicted = (own.view(tuple(both.origin - own.origin), both.shape) for own in (measured, predicted))
    unmeasured = ~measured.explored
    both.obstacle = measured.obstacle | predicted.obstacle & unmeasured
    both.categories = measured.categories | predicted.categories * unmeasured
    both.in_reach = measured.in_reach | predicted.in_reach
    return both, unmeasured
