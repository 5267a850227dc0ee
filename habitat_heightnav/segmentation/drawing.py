"""Pictures of detections."""

import colorsys
from collections.abc import Callable

import cv2
import numpy as np

from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.frame import Detections

Colour = tuple[int, ...]


def category_colour(index: int) -> Colour:
    return tuple(round(255 * value) for value in colorsys.hsv_to_rgb(0.12 + 0.75 * (index * 0.381966 % 1), 0.45, 0.85))


def draw_detections(
    rgb: np.ndarray, found: Detections, rows: int, colour_of: Callable[[int], Colour] = category_colour
) -> np.ndarray:
    """The image at that height in pixels, with masks, names, and any score that is below 1."""
    size = round(rows * rgb.shape[1] / rgb.shape[0]), rows
    image, captions = cv2.resize(np.ascontiguousarray(rgb), size, interpolation=cv2.INTER_AREA), []
    for mask, name, score in zip(found.masks, found.categories, found.scores, strict=True):
        small = cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)
        if (index := category_index(name)) >= 0 and small.any():
            image[small > 0] = 0.6 * image[small > 0] + 0.4 * np.array(colour_of(index))
            outlines = cv2.findContours(small, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.drawContours(image, outlines, -1, colour_of(index))
            left, top, _, _ = cv2.boundingRect(small)
            captions.append((name + f" {score:.2f}" * bool(score < 1), (left + 2, max(top - 3, 12))))
    for text, place in captions:
        for ink, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
            cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.4, ink, thickness, cv2.LINE_AA)
    return image
