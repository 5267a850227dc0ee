"""A top-down map that grows as the robot moves."""

import cv2
import numpy as np

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Pose

CELL_M = 0.05
MAX_EXTENT_M = 300.0
_SPARE_CELLS = 80
_LAYERS = ("obstacle", "suspect", "explored", "floor_seen", "visited", "categories", "in_reach")


class SemanticMap:
    """Layers of shape (R, C) in the frame of the poses. Rows run along x and columns along y.

    - `obstacle`: something was measured at the body's height.
    - `suspect`: something nearer than the depth range may be here. A later clear view removes it.
    - `explored`: a ray has crossed the cell or ended in it.
    - `floor_seen`: the cell was in view down to the lowest height that blocks the body.
    - `visited`: the robot stood here.
    - `categories`, (21, R, C) uint8: points of each of `CATEGORIES`, up to 255.
    - `in_reach`, uint32: bit k is set where a clear line of sight passes within stopping distance of category k.
    """

    def __init__(self) -> None:
        self.origin = np.zeros(2, np.int64)  # Cell (0, 0) is centred at `origin * CELL_M`.
        self.obstacle, self.suspect, self.explored, self.floor_seen, self.visited = np.zeros((5, 0, 0), np.bool_)
        self.categories = np.zeros((len(CATEGORIES), 0, 0), np.uint8)
        self.in_reach = np.zeros((0, 0), np.uint32)

    @classmethod
    def blank(cls, origin: np.ndarray, shape: tuple[int, ...]) -> "SemanticMap":
        blank = cls()
        blank.origin = origin
        for name in _LAYERS:
            layer = getattr(blank, name)
            setattr(blank, name, np.zeros((*layer.shape[:-2], *shape), layer.dtype))
        return blank

    @property
    def shape(self) -> tuple[int, int]:
        return self.obstacle.shape

    def to_cell(self, xy_m: tuple[float, float]) -> tuple[float, float]:
        """Row and column, with cell centres at whole numbers."""
        return xy_m[0] / CELL_M - self.origin[0], xy_m[1] / CELL_M - self.origin[1]

    def to_metres(self, cells: np.ndarray) -> np.ndarray:
        return (cells + self.origin) * CELL_M

    def cover(self, pose: Pose, radius_m: float) -> None:
        """Grow, if need be, to hold everything within a radius of a pose."""
        if not pose.is_known:
            raise ValueError(f"the pose is not finite: {pose}")
        middle_m = self.to_metres(np.array(self.shape) / 2) if self.obstacle.size else pose.xy_m
        away_m = max(abs(pose.x_m - middle_m[0]), abs(pose.y_m - middle_m[1]))
        if max(self.shape) * CELL_M / 2 + away_m + radius_m > MAX_EXTENT_M or 2 * radius_m > MAX_EXTENT_M:
            raise HeightnavError(
                f"a map may be {MAX_EXTENT_M:g} m across, too little to see {radius_m:.1f} m around {pose}; "
                "check the pose's units and the camera's greatest depth"
            )
        centre, reach = np.rint(np.array(pose.xy_m) / CELL_M).astype(np.int64), int(radius_m / CELL_M) + 2
        if not self.obstacle.size:
            self.origin = centre
        missing = np.column_stack([self.origin - (centre - reach), centre + reach + 1 - (self.origin + self.shape)])
        if (missing > 0).any():
            padding = np.where(missing > 0, missing + _SPARE_CELLS, 0)
            for name in _LAYERS:
                layer = getattr(self, name)
                setattr(self, name, np.pad(layer, [(0, 0)] * (layer.ndim - 2) + padding.tolist()))
            self.origin = self.origin - padding[:, 0]

    def view(self, top_left: tuple[int, int], shape: tuple[int, int]) -> "SemanticMap":
        """A part of the map that shares its memory."""
        part = SemanticMap.__new__(SemanticMap)
        part.origin = self.origin + top_left
        rows, columns = (slice(start, start + size) for start, size in zip(top_left, shape, strict=True))
        for name in _LAYERS:
            setattr(part, name, getattr(self, name)[..., rows, columns])
        return part

    def known_part(self, margin_cells: int = 10) -> "SemanticMap":
        """The smallest view that holds all explored cells and a margin."""
        column, row, columns, rows = cv2.boundingRect(self.explored.view(np.uint8))
        top, left = max(row - margin_cells, 0), max(column - margin_cells, 0)
        return self.view((top, left), (row + rows + margin_cells - top, column + columns + margin_cells - left))

    def around(self, pose: Pose, shape: tuple[int, int]) -> np.ndarray:
        """The map as an image centred on a pose, (rows, columns, 24) uint8: 255 for set, 0 for not.

        The channels are obstacle, explored, visited and the 21 categories.
        """
        self.cover(pose, max(shape) * CELL_M / 2)
        row, column = self.to_cell(pose.xy_m)
        part = self.view((round(row) - shape[0] // 2, round(column) - shape[1] // 2), shape)
        return np.stack([part.obstacle, part.explored, part.visited, *(part.categories > 0)], axis=-1) * np.uint8(255)
