"""Pictures of top-down labels."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np

_PLAIN = {"nothing": (25, 25, 25), "floor": (250, 250, 250), "wall": (110, 110, 110), "other": (190, 185, 175)}
_LEGEND_PX, _LINE_PX = 150, 18


def _palette(classes: Sequence[str]) -> np.ndarray:
    hues = [colorsys.hsv_to_rgb(k * 0.381966 % 1, 0.5 + 0.2 * (k % 3), 240 - 60 * (k % 2)) for k in range(len(classes))]
    return np.array([_PLAIN.get(name, hue) for name, hue in zip(classes, hues, strict=True)], np.uint8)


def draw_labels(labels: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    """RGB, with a mark for the robot."""
    image, centre = _palette(classes)[labels], len(labels) // 2
    cv2.fillConvexPoly(image, centre + np.array([(0, -5), (3, 3), (-3, 3)]), (220, 30, 50))
    return image


def draw_legend(numbers: Sequence[int] | np.ndarray, classes: Sequence[str], rows: int) -> np.ndarray:
    per_column, palette = rows // _LINE_PX, _palette(classes)
    image = np.full((rows, _LEGEND_PX * -(-len(numbers) // per_column), 3), 225, np.uint8)
    for place, number in enumerate(numbers):
        left, top = place // per_column * _LEGEND_PX + 4, place % per_column * _LINE_PX + 3
        image[top : top + 13, left : left + 13] = palette[number]
        cv2.putText(
            image, classes[number], (left + 18, top + 11), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0), 1, cv2.LINE_AA
        )
    return image
