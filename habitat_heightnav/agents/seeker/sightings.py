"""One detection of the target, placed in the world and weighed."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import logit

from habitat_heightnav.agents.goals import Point
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.frame import Detections, Frame
from habitat_heightnav.mapping.mapper import sampling
from habitat_heightnav.mapping.points import points_of

_POINTS = 200
_LEAST_POINTS = 4
_FLOOR_M = 0.05
_PIECE_GAP_M = 0.1
_SAME_MASK_IOU = 0.4


@dataclass(frozen=True)
class Shape:
    """Loose bounds on a kind of furniture: its longest side, and the least heights of its bottom and top."""

    least_m: float = 0.0
    most_m: float = 2.0
    lowest_m: float = 0.0
    highest_m: float = 0.0


SHAPES = {
    "chair": Shape(most_m=0.95, highest_m=0.6),
    "sofa": Shape(1.2, 3.0, highest_m=0.65),
    "bed": Shape(1.2, 3.0),
    "toilet": Shape(most_m=0.85),
    "plant": Shape(most_m=1.0),
    "tv_monitor": Shape(0.3, 1.8, lowest_m=0.4),
}


@dataclass(frozen=True)
class Sighting:
    """`points_m` is (N, 3). `odds` is the logit of its calibrated score, and infinite for a certain one.

    `rival` is the best calibrated score of another category on the same pixels.
    """

    from_m: Point
    points_m: np.ndarray
    centre_m: Point
    range_m: float
    length_m: float
    lowest_m: float
    highest_m: float
    floor_share: float
    odds: float
    rival: float


def _same(mask: np.ndarray, other: np.ndarray) -> bool:
    return np.count_nonzero(mask & other) > _SAME_MASK_IOU * np.count_nonzero(mask | other)


def _ends(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest, without the few that lie farthest out."""
    ordered, spare = np.sort(values), len(values) // 33
    return ordered[spare], ordered[-1 - spare]


def _length_m(points_m: np.ndarray) -> float:
    """Along the direction in which they spread most."""
    offsets_m = points_m[:, :2] - points_m[:, :2].mean(0)
    first_m, last_m = _ends(offsets_m @ np.linalg.eigh(offsets_m.T @ offsets_m)[1][:, 1])
    return last_m - first_m


def _main_piece(points_m: np.ndarray) -> np.ndarray:
    """A mask often takes in something low in front, such as a coffee table, so high points count for more."""
    cells = ((points_m[:, :2] - points_m[:, :2].min(0)) / _PIECE_GAP_M).astype(int).T
    grid = np.zeros(cells.max(1) + 1, np.uint8)
    grid[tuple(cells)] = 1
    pieces = cv2.connectedComponents(grid)[1][tuple(cells)]
    return points_m[pieces == np.bincount(pieces, np.square(points_m[:, 2].clip(0, 0.8))).argmax()]


def _place(frame: Frame, points_m: np.ndarray, shape: Shape, score: float, rival: float, floor: float) -> Sighting:
    ranges_m = np.hypot(*(points_m[:, :2] - frame.pose.xy_m).T)
    range_m = np.sort(ranges_m)[len(ranges_m) // 2]
    points_m = points_m[np.abs(ranges_m - range_m) <= shape.most_m / 3]  # Masks spill onto the wall behind.
    return Sighting(
        frame.pose.xy_m, _main_piece(points_m), tuple(points_m[:, :2].mean(0)), range_m, _length_m(points_m),
        *_ends(points_m[:, 2]), floor, logit(np.clip(score, 1e-4, 1)), rival,
    )  # fmt: skip


def sightings_of(target: str, frame: Frame, found: Detections) -> Iterator[Sighting]:
    own = np.array([category_index(name) == category_index(target) for name in found.categories], bool)
    if not own.any():
        return
    scores, pixels = np.asarray(found.scores, float), sampling(frame.camera)[0]
    for number in np.flatnonzero(own):
        points_m, mask = points_of(frame, found.masks[number], _POINTS), found.masks[number, pixels, pixels]
        raised = points_m[:, 2] > _FLOOR_M
        if raised.sum() >= (_LEAST_POINTS if scores[number] < 1 else 1):
            rivals = (
                scores[other] for other in np.flatnonzero(~own) if _same(mask, found.masks[other, pixels, pixels])
            )
            rival = max(rivals, default=0.0) if scores[number] < 1 else 0.0
            yield _place(frame, points_m[raised], SHAPES.get(target, Shape()), scores[number], rival, 1 - raised.mean())
