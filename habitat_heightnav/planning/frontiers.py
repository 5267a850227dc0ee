"""Where explored floor meets the unknown."""

import cv2
import numpy as np

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_SQUARE = np.ones((3, 3), np.uint8)


def frontier_sizes(explored: np.ndarray, walkable: np.ndarray) -> np.ndarray:
    """For each cell, the number of cells in the frontier that it belongs to, or 0. All arrays are (R, C)."""
    # Slivers that the rays missed hide nothing.
    unknown = cv2.morphologyEx((~explored).view(np.uint8), cv2.MORPH_OPEN, _SQUARE)
    frontier = cv2.dilate(unknown, _CROSS).view(np.bool_) & explored & walkable
    labels = cv2.connectedComponents(frontier.view(np.uint8), connectivity=8)[1][frontier]
    sizes = np.zeros(explored.shape, np.int32)
    sizes[frontier] = np.bincount(labels)[labels]
    return sizes
