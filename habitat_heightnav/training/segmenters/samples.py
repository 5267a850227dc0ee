"""What the student is shown: one image at the network's size, with its true or guessed labels."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from habitat_heightnav.data.masks import least_area_px

HOLE = -1


@dataclass(frozen=True)
class Sample:
    """N labels: `masks` (N, H, W) bool, `boxes` (N, 4) float32 and `classes` (N,).

    `holes` (H, W) bool marks pixels that nothing is known of, and `doubts` (M, 4) boxes that may hold an object.
    Neither is trained as background. `weights` and `mask_weights` say how far each label's class and mask are trusted.
    """

    rgb: np.ndarray
    masks: np.ndarray
    boxes: np.ndarray
    classes: np.ndarray
    holes: np.ndarray
    weights: np.ndarray
    mask_weights: np.ndarray
    doubts: np.ndarray = field(default_factory=lambda: np.empty((0, 4), np.float32))


def tight_boxes(masks: np.ndarray) -> np.ndarray:
    """Each ends past its mask's last pixel."""
    boxes = np.array([cv2.boundingRect(mask.view(np.uint8)) for mask in masks], np.float32).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def areas_px(masks: np.ndarray) -> np.ndarray:
    return np.array([np.count_nonzero(mask) for mask in masks], np.int64)


def labelled_sample(rgb: np.ndarray, ids: np.ndarray, classes: np.ndarray) -> Sample:
    """`ids` has i + 1 for the object of `classes[i]`, 0 for background, or `HOLE`."""
    masks = ids == np.arange(1, len(classes) + 1, dtype=ids.dtype)[:, None, None]
    counts = areas_px(masks) > least_area_px(ids.shape)
    masks, trust = masks[counts], np.ones(counts.sum(), np.float32)
    return Sample(rgb, masks, tight_boxes(masks), classes[counts], ids == HOLE, trust, trust)
