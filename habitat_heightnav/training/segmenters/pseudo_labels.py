"""The height-transfer paper's filter and merge, from a teacher's detections to labels."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.data.masks import least_area_px
from habitat_heightnav.training.segmenters.matching import overlaps
from habitat_heightnav.training.segmenters.samples import areas_px, tight_boxes
from habitat_heightnav.training.segmenters.teacher import Guesses

LEAST_SCORE = 0.6
_LEAST_FILL = _LEAST_ASPECT = 0.15
_SAME_IOU = 0.7
_CONTAINED_SHARE = 0.9


@dataclass(frozen=True)
class PseudoLabels:
    """`reliabilities` run from 0 to 1. `doubts` are the boxes of detections that gave no label."""

    masks: np.ndarray
    boxes: np.ndarray
    classes: np.ndarray
    reliabilities: np.ndarray
    doubts: np.ndarray


def _groups(guesses: Guesses, candidates: list[int]) -> list[list[int]]:
    """Each starts with its seed. One mask inside another joins it only within a class: a cushion lies on a sofa."""
    box_ious, areas, groups = overlaps(guesses.boxes, guesses.boxes), areas_px(guesses.masks), list[list[int]]()

    def belongs(seed: int, other: int) -> bool:
        shared = np.count_nonzero(guesses.masks[seed] & guesses.masks[other]) if box_ious[seed, other] else 0
        alike = max(box_ious[seed, other], shared / (areas[seed] + areas[other] - shared)) > _SAME_IOU
        inside = shared > _CONTAINED_SHARE * min(areas[seed], areas[other])
        return bool(alike or (inside and guesses.classes[seed] == guesses.classes[other]))

    for candidate in candidates:
        if group := next((group for group in groups if belongs(group[0], candidate)), None):
            group.append(candidate)
        else:
            groups.append([candidate])
    return groups


def _without_specks(mask: np.ndarray, category: int) -> np.ndarray:
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas = [cv2.contourArea(contour) for contour in contours]
    least = (0.1 if CATEGORIES[category] == "table" else 0.15) * max(areas)
    specks = [contour for contour, area in zip(contours, areas, strict=True) if area < least]
    return cv2.drawContours(mask.astype(np.uint8), specks, -1, (0,), cv2.FILLED).view(np.bool_)


def reliability(scores: np.ndarray, classes: np.ndarray) -> float:
    """The seed's confidence, times the share of its group's votes that go to its class."""
    confidences = (scores - LEAST_SCORE) / (1 - LEAST_SCORE)
    return float(confidences[0] * softmax(confidences)[classes == classes[0]].sum())


def filter_and_merge(guesses: Guesses) -> PseudoLabels:
    shape, sides = guesses.masks.shape[1:], guesses.boxes[:, 2:] - guesses.boxes[:, :2]
    areas, least_px = areas_px(guesses.masks), least_area_px(shape)
    sound = (areas > least_px) & (areas > _LEAST_FILL * sides.prod(1)) & (sides.min(1) > _LEAST_ASPECT * sides.max(1))
    groups = _groups(guesses, np.flatnonzero(sound).tolist())
    seeds = np.array([group[0] for group in groups], np.int64)
    merged = [_without_specks(guesses.masks[group].any(0), guesses.classes[group[0]]) for group in groups]
    masks = np.array(merged, np.bool_).reshape(-1, *shape)
    kept = areas_px(masks) > least_px
    reliabilities = np.array([reliability(guesses.scores[group], guesses.classes[group]) for group in groups])
    doubts = np.vstack([guesses.doubts, guesses.boxes[~sound], guesses.boxes[seeds[~kept]]])
    return PseudoLabels(
        masks[kept], tight_boxes(masks[kept]), guesses.classes[seeds[kept]], reliabilities[kept], doubts
    )
