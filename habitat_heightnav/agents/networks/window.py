"""A square of the map as an image, laid out as the published networks expect: rows along y, columns along x."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from habitat_heightnav.agents.goals import Point
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.mapping.semantic_map import CELL_M, SemanticMap

OBSTACLE, EXPLORED, ROBOT, TRAIL = GEOMETRY = range(4)


def geometry_layers(on: SemanticMap, robot_m: Point) -> list[np.ndarray]:
    robot, (row, column) = np.zeros(on.shape, np.bool_), map(round, on.to_cell(robot_m))
    robot[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = True
    return [on.obstacle, on.explored, robot, on.visited]


def category_layers(on: SemanticMap, names: Sequence[str]) -> list[np.ndarray | None]:
    """None for a name that the map has no layer for."""
    return [on.categories[index] if (index := category_index(name)) >= 0 else None for name in names]


@dataclass(frozen=True)
class Window:
    """`side_px` pixels across, each of `pool` by `pool` map cells."""

    centre_m: Point
    side_px: int
    pool: int

    def _corner(self, on: SemanticMap) -> np.ndarray:
        return np.rint(on.to_cell(self.centre_m)).astype(int) - self.side_px * self.pool // 2

    def draw(self, on: SemanticMap, layers: Sequence[np.ndarray | None]) -> np.ndarray:
        """(N, side, side) uint8: 1 where any cell of that layer is set."""
        corner, pool = self._corner(on), self.pool
        image = np.zeros((len(layers), self.side_px, self.side_px), np.uint8)
        low, high = corner.clip(0), np.minimum(corner + self.side_px * pool, on.shape)
        if (high <= low).any():
            return image
        first, before = np.divmod(low - corner, pool)
        kernel = np.ones((pool, pool), np.uint8)
        for channel, layer in zip(image, layers, strict=True):
            if layer is not None and cv2.countNonZero(part := layer[low[0] : high[0], low[1] : high[1]].view(np.uint8)):
                aligned = cv2.copyMakeBorder(part, before[0], 0, before[1], 0, cv2.BORDER_CONSTANT, value=0)
                pooled = cv2.dilate(aligned, kernel, anchor=(0, 0))[::pool, ::pool]
                channel.T[first[0] : first[0] + len(pooled), first[1] : first[1] + pooled.shape[1]] = pooled > 0
        return image

    def spread(self, on: SemanticMap, image: np.ndarray) -> np.ndarray:
        """An image of the whole window, at any resolution, as a layer of the map. It is 0 outside the window."""
        scale = len(image) / (self.side_px * self.pool)
        shift = (0.5 - self._corner(on)) * scale - 0.5
        to_image = np.array([[0, scale, shift[0]], [scale, 0, shift[1]]])
        return cv2.warpAffine(image, to_image, on.shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def point_m(self, down: float, across: float) -> Point:
        """The place at those shares of the image's height and width."""
        side_m = self.side_px * self.pool * CELL_M
        return self.centre_m[0] + (across - 0.5) * side_m, self.centre_m[1] + (down - 0.5) * side_m
