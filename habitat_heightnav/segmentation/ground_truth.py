"""The simulator's own masks: the ceiling for every other segmenter."""

import numpy as np
from numba import njit

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Detections, Frame


@njit(cache=True)
def _split(instance_ids: np.ndarray, category_of_instance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The instances in view that have a category, and a mask for each."""
    pixels = instance_ids.ravel()
    starts = np.append(0, np.flatnonzero(pixels[1:] != pixels[:-1]) + 1)
    slot_of = np.full(len(category_of_instance), -1, np.int32)
    found: list[int] = []
    for start in starts:
        instance = pixels[start]
        if 0 <= instance < len(slot_of) and category_of_instance[instance] >= 0 and slot_of[instance] < 0:
            slot_of[instance] = len(found)
            found.append(instance)
    masks = np.zeros((len(found), pixels.size), np.bool_)
    for run, start in enumerate(starts):
        instance = pixels[start]
        if 0 <= instance < len(slot_of) and slot_of[instance] >= 0:
            masks[slot_of[instance], start : starts[run + 1] if run + 1 < len(starts) else pixels.size] = True
    return np.array(found), masks


class GroundTruthSegmenter:
    uses_ground_truth = True
    categories = CATEGORIES

    def segment(self, frame: Frame) -> Detections:
        if frame.truth is None:
            raise HeightnavError("the ground_truth segmenter needs frames that carry instance ids")
        ids, category_of_instance = frame.truth.instance_ids, frame.truth.category_of_instance
        found, masks = _split(ids, category_of_instance)
        names = [CATEGORIES[index] for index in category_of_instance[found]]
        return Detections(masks.reshape(len(found), *ids.shape), names, np.ones(len(found), np.float32))
