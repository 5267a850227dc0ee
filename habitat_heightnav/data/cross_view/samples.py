"""Samples as a model takes them. Decoded views are kept in memory, up to a third of the machine's."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from joblib import cpu_count

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Frame, Segmenter, segment, weight_hashes
from habitat_heightnav.core.geometry import Camera, Pose
from habitat_heightnav.data.cross_view.folders import ViewSet
from habitat_heightnav.data.layout import SOURCE_HEIGHT_M
from habitat_heightnav.segmentation.named import make_by_name
from habitat_heightnav.topdown.card import LABELS, Card
from habitat_heightnav.topdown.views import Painter, fitted

FROM_LABELS = (LABELS, "ground_truth")
OTHER = "other"
_MOST_LABEL_PX = 256
_ROOM_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 3


class _Memory(dict[tuple, np.ndarray]):
    """Shared by every model of a process. When it is full it starts afresh."""

    held_bytes = 0

    def keep(self, key: tuple, array: np.ndarray) -> np.ndarray:
        if self.held_bytes + array.nbytes > _ROOM_BYTES:
            self.clear()
            self.held_bytes = 0
        self[key], self.held_bytes = array, self.held_bytes + array.nbytes
        return array


_memory, _readers = _Memory(), ThreadPoolExecutor(cpu_count())


def renumbering(classes: Sequence[str], into: Sequence[str]) -> np.ndarray:
    """Classes are joined by name. One that the other list lacks counts as its `other`."""
    if (strays := [name for name in classes if name not in into]) and OTHER not in into:
        raise HeightnavError(f"the model and the data differ in the class '{strays[0]}', and neither has '{OTHER}'")
    return np.array([into.index(name if name in into else OTHER) for name in classes], np.uint8)


class Samples:
    """`ring` views are read of each sample; by default, the model's. `weights` are those of its masks' segmenter."""

    def __init__(self, views: ViewSet, card: Card, weights: str, ring: int | None = None) -> None:
        self.views, self.names, self.ring = views, list(views.samples), ring or card.views
        self._card, self._weights = card, weights
        if views.views % card.views:
            raise HeightnavError(
                f"{views.path} has rings of {views.views} views, from which {card.views} cannot be taken"
            )
        if card.takes_height and views.height_m is None:
            raise HeightnavError(f"{card.method} needs the cameras' geometry, which only heightnav collect stores")
        if None not in (card.hfov_deg, views.hfov_deg) and card.hfov_deg != views.hfov_deg:
            raise HeightnavError(
                f"the model has views of {card.hfov_deg} degrees, but {views.path} of {views.hfov_deg}"
            )
        self._source = views.path.absolute(), views.digest

    @cached_property
    def segmenter(self) -> Segmenter | None:
        if "semantic" not in self._card.modalities or self._card.masks in FROM_LABELS:
            return None
        return make_by_name(self._card.masks, self._weights, self.views.height_m or SOURCE_HEIGHT_M)

    @cached_property
    def mask_source(self) -> str:
        card = self._card
        return str(
            [
                card.mask_classes,
                *([card.masks, card.class_table, weight_hashes(self.segmenter)] if self.segmenter else []),
            ]
        )

    @cached_property
    def _mask_numbers(self) -> np.ndarray:
        known = self._card.mask_classes
        return np.array([known.index(name) + 1 if name in known else 0 for name in self.views.classes], np.uint8)

    def _predicted(self, rgb: np.ndarray) -> np.ndarray:
        assert self.segmenter is not None
        height_m, hfov_rad = self.views.height_m or SOURCE_HEIGHT_M, math.radians(self.views.hfov_deg or 90)
        camera = Camera(height_m, 0.0, hfov_rad, rgb.shape[1], rgb.shape[0])
        found = segment(self.segmenter, Frame(rgb, np.zeros(rgb.shape[:2], np.float32), camera, Pose()))
        return Painter(self._card.mask_classes, self._card.class_table)(found, self._card.input_px)

    def _decode(self, name: str, kind: str) -> np.ndarray:
        predicted = kind == "semantic" and self.segmenter is not None
        images = self.views.read(name, "rgb" if predicted else kind)
        if kind == "label":
            return fitted(images[0], min(len(images[0]), _MOST_LABEL_PX))
        images = images[:: max(len(images) // self.ring, 1)]
        if predicted:
            return np.stack([self._predicted(image) for image in images])
        views = np.stack([fitted(image, self._card.input_px) for image in images])
        return self._mask_numbers[views] if kind == "semantic" else views

    def read(self, numbers: Sequence[int], kind: str) -> list[np.ndarray]:
        """A modality, or the `label` in the data's own classes."""
        form = () if kind == "label" else (self.ring, self._card.input_px, kind == "semantic" and self.mask_source)
        keys = [(self._source, self.names[number], kind, form) for number in numbers]
        found = {key: _memory.get(key) for key in keys}
        if missing := [key for key, array in found.items() if array is None]:
            # A segmenter need not be safe in threads.
            each = map if kind == "semantic" and self.segmenter else _readers.map
            decoded = each(lambda key: self._decode(key[1], kind), missing)
            found |= {key: _memory.keep(key, array) for key, array in zip(missing, decoded, strict=True)}
        return [found[key] for key in keys]  # type: ignore[misc]

    def inputs(self, numbers: Sequence[int]) -> dict[str, np.ndarray]:
        inputs = {kind: np.stack(self.read(numbers, kind)) for kind in self._card.modalities}
        if self._card.takes_height:
            inputs["height_m"] = np.full(len(numbers), self.views.height_m, np.float32)
        return inputs
