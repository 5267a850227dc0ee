"""From images and detections to a network's views."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from habitat_heightnav.core.categories import OTHER, SCENE_CLASSES, normalise, scene_class
from habitat_heightnav.core.frame import Detections


def fitted(image: np.ndarray, side: int) -> np.ndarray:
    """Colour is averaged. Depth and classes are sampled, since a mean across an edge is neither side."""
    if image.shape[:2] == (side, side):
        return image
    how = cv2.INTER_AREA if image.ndim == 3 else cv2.INTER_NEAREST_EXACT
    return cv2.resize(np.ascontiguousarray(image), (side, side), interpolation=how)


def class_number(name: str, classes: Sequence[str], table: Mapping[str, str]) -> int:
    """The place among some classes of a segmenter's name, or -1. The table comes first, then names and synonyms."""
    known, name = list(map(normalise, classes)), normalise(table.get(normalise(name), name))
    if name not in known and scene_class(name) != OTHER:
        name = normalise(SCENE_CLASSES[scene_class(name)])
    return known.index(name) if name in known else -1


class Painter:
    """Makes a semantic view of detections: 0 for a blank, and k + 1 for `classes[k]`. Surer ones lie on top."""

    def __init__(self, classes: Sequence[str], table: Mapping[str, str]) -> None:
        self._classes, self._table, self._numbers = classes, table, dict[str, int]()

    def __call__(self, found: Detections, side: int) -> np.ndarray:
        image = np.zeros(found.masks.shape[1:], np.uint8)
        for number in np.argsort(found.scores, kind="stable"):
            if (name := found.categories[number]) not in self._numbers:
                self._numbers[name] = class_number(name, self._classes, self._table) + 1
            if self._numbers[name]:
                np.copyto(image, self._numbers[name], where=found.masks[number])
        return fitted(image, side)
