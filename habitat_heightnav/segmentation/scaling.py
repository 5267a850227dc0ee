"""From frames to a network's input, and from its small square masks back to frames."""

from collections.abc import Sequence

import cv2
import numpy as np
from numba import njit

PADDING_RGB = (124, 116, 104)  # The mean colour, which a network sees as zero.


def fitted_size(shape: Sequence[int], input_px: Sequence[int]) -> tuple[int, int]:
    """The width and height at which an image of this shape just fits the input."""
    scale = min(input_px[0] / shape[1], input_px[1] / shape[0])
    return max(round(shape[1] * scale), 1), max(round(shape[0] * scale), 1)


def fit(rgb: np.ndarray, input_px: Sequence[int]) -> np.ndarray:
    width, height = fitted_size(rgb.shape, input_px)
    while rgb.shape[1] >= 2 * width and rgb.shape[0] >= 2 * height:  # Exact halving is OpenCV's one quick smooth way.
        rgb = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return cv2.resize(rgb, (width, height), interpolation=cv2.INTER_LINEAR)


def pad(rgb: np.ndarray, input_px: Sequence[int]) -> np.ndarray:
    below, right = input_px[1] - rgb.shape[0], input_px[0] - rgb.shape[1]
    return cv2.copyMakeBorder(rgb, 0, below, 0, right, cv2.BORDER_CONSTANT, value=PADDING_RGB)


@njit(cache=True, inline="always")
def _taps(start: float, end: float, pixels: int, side: int) -> tuple[int, np.ndarray, np.ndarray]:
    """The first pixel within a box's reach; from there on, the cell before each in a padded mask, and its distance."""
    first, last = max(int(np.floor(start)), 0), min(int(np.ceil(end)), pixels)
    at = ((np.arange(first, max(last, first)) + 0.5 - start) / max(end - start, 1e-6) * side + 0.5).clip(0, side + 0.99)
    return first, at.astype(np.uint32), (at - np.floor(at)).astype(np.float32)


@njit(cache=True, nogil=True)
def _paste(padded: np.ndarray, boxes: np.ndarray, masks: np.ndarray) -> None:
    side = padded.shape[1] - 2
    for n in range(len(boxes)):
        top, above, down = _taps(boxes[n, 1], boxes[n, 3], masks.shape[1], side)
        left, before, across = _taps(boxes[n, 0], boxes[n, 2], masks.shape[2], side)
        wide = np.empty((side + 2, len(before)), np.float32)
        for row in range(side + 2):
            for u in range(len(before)):
                wide[row, u] = padded[n, row, before[u]] * (1 - across[u]) + padded[n, row, before[u] + 1] * across[u]
        for v in range(len(above)):
            upper, lower, line, share = wide[above[v]], wide[above[v] + 1], masks[n, top + v, left:], down[v]
            for u in range(len(before)):
                line[u] = upper[u] + (lower[u] - upper[u]) * share >= np.float32(0.5)


def paste(probabilities: np.ndarray, boxes: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """(N, H, W) bool from (N, M, M) probabilities that span (N, 4) boxes of left, top, right and bottom."""
    masks = np.zeros((len(boxes), shape[0], shape[1]), np.bool_)
    padded = np.zeros(np.add(probabilities.shape, (0, 2, 2)), np.float32)
    padded[:, 1:-1, 1:-1] = probabilities
    _paste(padded, np.ascontiguousarray(boxes, np.float64), masks)
    return masks
