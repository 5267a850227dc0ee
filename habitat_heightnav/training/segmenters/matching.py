"""Chooses the anchors and proposals to train on, by Detectron2's rules, but with none in a hole or a doubtful box."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from habitat_heightnav.training.cpu_layers import kernel
from habitat_heightnav.training.segmenters.samples import Sample

BACKGROUND, _UNUSED = -1, -2
_DOUBT_IOU = 0.3
_MOST_HOLE_SHARE = 0.5


class Rule(NamedTuple):
    """A box is background below the first IoU and foreground from the last. `rescue` gives each label its best box."""

    ious: Sequence[float]
    rescue: bool
    size: int
    foreground_share: float


@kernel
def overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The IoU of each of the few `others` (rows) with each of the boxes (columns)."""
    ious, (left, top, right, bottom) = np.empty((len(others), len(boxes)), np.float32), boxes.T.copy()
    areas, zero = (right - left) * (bottom - top), np.float32(0)
    for row in range(len(others)):
        x0, y0, x1, y1 = others[row]
        for i in range(len(boxes)):
            shared = max(min(right[i], x1) - max(left[i], x0), zero) * max(min(bottom[i], y1) - max(top[i], y0), zero)
            ious[row, i] = shared / (areas[i] + (x1 - x0) * (y1 - y0) - shared) if shared > zero else zero
    return ious


@kernel
def _assign(boxes: np.ndarray, labels: np.ndarray, low: float, high: float, rescue: bool) -> np.ndarray:
    ious = overlaps(boxes, labels)
    best, nearest, rescued = np.zeros(len(boxes), np.float32), np.zeros(len(boxes), np.int32), np.zeros(len(boxes), "?")
    for label in range(len(labels)):
        highest = ious[label].max() if rescue else np.float32(0)
        for i in range(len(boxes)):
            nearest[i] = label if ious[label, i] > best[i] else nearest[i]
            best[i] = max(best[i], ious[label, i])
            rescued[i] |= (ious[label, i] == highest) & (highest > 0)
    return np.where(rescued | (best >= high), nearest, np.where(best < low, BACKGROUND, _UNUSED))


@kernel
def _is_known(boxes: np.ndarray, hole_sums: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    known, ious = np.empty(len(boxes), np.bool_), overlaps(boxes, doubts)
    rows, columns = hole_sums.shape
    for i in range(len(boxes)):
        x0, x1 = min(max(round(boxes[i, 0]), 0), columns - 1), min(max(round(boxes[i, 2]), 0), columns - 1)
        y0, y1 = min(max(round(boxes[i, 1]), 0), rows - 1), min(max(round(boxes[i, 3]), 0), rows - 1)
        holes = hole_sums[y1, x1] - hole_sums[y0, x1] - hole_sums[y1, x0] + hole_sums[y0, x0]
        known[i] = holes <= _MOST_HOLE_SHARE * (x1 - x0) * (y1 - y0) and not (ious[:, i] > _DOUBT_IOU).any()
    return known


def choose(boxes: np.ndarray, sample: Sample, rule: Rule, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The places of the chosen boxes, foreground first and in random order, and each one's label or `BACKGROUND`."""
    label_of = _assign(boxes, sample.boxes, rule.ious[0], rule.ious[-1], rule.rescue)
    foreground = rng.permutation(np.flatnonzero(label_of >= 0))[: int(rule.size * rule.foreground_share)]
    background = np.flatnonzero(label_of == BACKGROUND)
    background = rng.choice(background, min(len(background), 4 * rule.size), replace=False)
    background = background[_is_known(boxes[background], cv2.integral(sample.holes.view(np.uint8)), sample.doubts)]
    places = np.concatenate([foreground, background])[: rule.size]
    return places, label_of[places]
