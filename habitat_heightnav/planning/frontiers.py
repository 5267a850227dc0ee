"""Where explored floor meets the unknown."""

import cv2
import numpy as np

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_SQUARE = np.ones((3, 3), np.uint8)


def frontier_cells(explored: np.ndarray, walkable: np.ndarray) -> np.ndarray:
    """All arrays are (R, C) bool."""
    # Slivers that the rays missed hide nothing.
    unknown = cv2.morphologyEx((~explored).view(np.uint8), cv2.MORPH_OPEN, _SQUARE)
    return cv2.dilate(unknown, _CROSS).view(np.bool_) & explored & walkable


def piece_sizes(cells: np.ndarray) -> np.ndarray:
    """For each cell of a mask, the number of cells in the connected piece that it belongs to, or 0."""
    labels = cv2.connectedComponents(cells.view(np.uint8), connectivity=8)[1][cells]
    sizes = np.zeros(cells.shape, np.int32)
    sizes[cells] = np.bincount(labels)[labels]
    return sizes
