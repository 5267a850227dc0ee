"""Pictures of what an agent sees and believes."""

from collections.abc import Collection, Sequence

import cv2
import numpy as np

from habitat_heightnav.agents.goals import Point, Situation
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.frame import Detections, Frame
from habitat_heightnav.segmentation.drawing import category_colour, draw_detections

_SIDE_PX = 360
_TARGET = (230, 40, 60)
_PLAN = (255, 176, 0)
_PATH = (30, 90, 220)
_TRUE_GOAL = (0, 150, 70)


def _colour(index: int, now: Situation) -> tuple[int, ...]:
    return _TARGET if index == category_index(now.target) else category_colour(index)


def draw_map(
    now: Situation, goal_m: np.ndarray | None, path_m: Sequence[Point], true_goals_m: Sequence[Point]
) -> np.ndarray:
    """The map from above, with the starting direction up, (360, 360, 3) uint8 RGB.

    The target is red, the planner's goal amber and the path blue. Green rings mark where the goals really are.
    """
    m = now.map
    cells = np.full((*m.shape, 3), 205, np.uint8)
    cells[m.explored], cells[m.obstacle] = 255, 70
    if goal_m is not None:
        cells[goal_m < np.inf] = _PLAN
    target = category_index(now.target)
    for index in sorted(np.flatnonzero(m.categories.any((1, 2))), key=lambda index: index == target):
        cells[m.categories[index] > 0] = _colour(index, now)

    corners = np.array([(0, 0), m.shape, *(m.to_cell(point) for point in true_goals_m)])
    low, high = corners.min(0) - 6, corners.max(0) + 6
    scale, middle = _SIDE_PX / (high - low).max(), (low + high) / 2
    to_pixels = np.array([[-scale, 0, _SIDE_PX / 2 + scale * middle[1]], [0, -scale, _SIDE_PX / 2 + scale * middle[0]]])
    image = cv2.warpAffine(cells, to_pixels, (_SIDE_PX, _SIDE_PX), borderValue=(205, 205, 205))

    def pixel(point_m: Point) -> tuple[int, int]:
        u, v = to_pixels @ (*m.to_cell(point_m)[::-1], 1)
        return round(u), round(v)

    for point_m in true_goals_m:
        cv2.circle(image, pixel(point_m), 7, _TRUE_GOAL, 2, cv2.LINE_AA)
    cv2.polylines(image, [np.array([pixel(point_m) for point_m in path_m])], False, _PATH, 2, cv2.LINE_AA)
    cv2.circle(image, pixel(path_m[0]), 4, _PATH, cv2.FILLED, cv2.LINE_AA)
    arrow = [
        pixel(now.frame.pose.turned(angle).ahead(size).xy_m) for angle, size in ((0, 0.4), (2.4, 0.3), (-2.4, 0.3))
    ]
    cv2.fillConvexPoly(image, np.array(arrow), (0, 0, 0), cv2.LINE_AA)
    return image


def draw_view(now: Situation) -> np.ndarray:
    """The camera's image with the masks over it, 360 pixels high and at least as wide."""
    return _widened(draw_detections(now.frame.rgb, now.detections, _SIDE_PX, lambda index: _colour(index, now)))


def draw_plain_view(frame: Frame) -> np.ndarray:
    return _widened(draw_detections(frame.rgb, Detections(np.zeros((0, 1, 1), np.bool_), [], np.zeros(0)), _SIDE_PX))


def _widened(image: np.ndarray) -> np.ndarray:
    return np.pad(image, [(0, 0), (0, max(_SIDE_PX - image.shape[1], 0)), (0, 0)])


def draw_coverage(visited: Collection[tuple[int, int]], blocked: Collection[tuple[int, int]]) -> np.ndarray:
    """An explorer's lattice, with the starting direction up: visited places are blue, and blocked ones red."""
    cells = np.array([*visited, *blocked])
    side = max(int(np.ptp(cells, axis=0).max()) + 3, 30)
    image = np.full((side, side, 3), 240, np.uint8)
    cells += side // 2 - (cells.min(0) + cells.max(0)) // 2
    image[tuple(cells.T)] = [_PATH] * len(visited) + [_TARGET] * len(blocked)
    return cv2.resize(image, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_NEAREST)


def captioned(image: np.ndarray, lines: Sequence[str]) -> np.ndarray:
    """With two lines of text above, and padded to the multiples of 16 pixels that video codecs want."""
    image = np.pad(image, [(40 + -(len(image) + 40) % 16, 0), (0, -image.shape[1] % 16), (0, 0)], constant_values=30)
    for number, line in enumerate(lines):
        cv2.putText(image, line, (6, 16 + 17 * number), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255, 255, 255), 1, cv2.LINE_AA)
    return image
