"""Square maps around the robot, seen from above: up is ahead and left is left, and the robot is at the centre."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from habitat_heightnav.core.geometry import Pose

EXTENT_M, LABEL_PX = 7.2, 144
HIGHEST_M = 1.5  # A label shows the highest surface below this, so doorways are open and lamps are left out.
RING_NAMES = {0: "none", 1: "one", 2: "two", 4: "four", 6: "six", 8: "eight"}  # Hydra takes no number as an option.


def ring_yaws_rad(views: int) -> np.ndarray:
    """A ring starts ahead and runs clockwise."""
    return np.linspace(0, -2 * np.pi, views, endpoint=False)


def offsets_m(side: int, extent_m: float) -> np.ndarray:
    """How far ahead each row's centre is, which is also how far to the left each column's is."""
    return extent_m * (0.5 - (np.arange(side) + 0.5) / side)


def to_grid(pose: Pose, side: int, cell_m: float, origin_m: Sequence[float], grid_cell_m: float) -> np.ndarray:
    """OpenCV's affine map from such a square to a grid of the world, whose rows run along x and columns along y."""
    cos, sin = np.cos(pose.yaw_rad), np.sin(pose.yaw_rad)
    turn = np.array([[-cos, -sin], [sin, -cos]]) * cell_m / grid_cell_m
    centre = (np.subtract(pose.xy_m, origin_m) / grid_cell_m)[::-1]
    return np.column_stack([turn, centre - turn.sum(1) * (side - 1) / 2])


@dataclass(frozen=True)
class TopDown:
    """A prediction. `chances` is (L, L, K) float32 over `classes`, and spans `extent_m` each way."""

    chances: np.ndarray
    classes: Sequence[str]
    extent_m: float

    @property
    def cell_m(self) -> float:
        return self.extent_m / len(self.chances)

    def labels(self, side: int | None = None) -> np.ndarray:
        """The likeliest class of each cell, (side, side) uint8; by default, at the prediction's own size."""
        chances = cv2.resize(self.chances, (side, side)) if side else self.chances
        return chances.argmax(2).astype(np.uint8)

    def chance_of(self, name: str, side: int | None = None) -> np.ndarray:
        chance = np.ascontiguousarray(self.chances[..., list(self.classes).index(name)])
        return cv2.resize(chance, (side, side)) if side else chance


@dataclass(frozen=True)
class CrossView:
    """One sample: `rgb` (N, S, S, 3), `depth_m` and `semantic` (N, S, S) from a ring, and `label` (L, L) from above.

    Classes are places in `SCENE_CLASSES`. `top` is the label's view in colour, if the simulator can give it.
    """

    rgb: np.ndarray
    depth_m: np.ndarray
    semantic: np.ndarray
    label: np.ndarray
    top: np.ndarray | None
    pose: Pose
