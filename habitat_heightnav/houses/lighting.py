"""Light baked into vertex colours, as a scan has it in its textures."""

import cv2
import numpy as np

from habitat_heightnav.houses.designer import Designer
from habitat_heightnav.houses.layout import Room
from habitat_heightnav.houses.placing import Placed

_CELL_M = 0.05


def light_room(
    d: Designer, room: Room, placed: list[Placed], vertices_m: np.ndarray, normals: np.ndarray
) -> np.ndarray:
    """The light at each vertex, (N, 3), from the lamp, the windows and the room at large, less soft shadows."""
    brightness = np.full(len(vertices_m), d.size(0.5, 0.62)) + 0.06 * normals[:, 2] + 0.04 * normals[:, 0]
    sources = [(np.append((room.low_m + room.high_m) / 2, 1.9), d.size(0.4, 0.6))]
    sources += [(item.point_m(0, 0.5, 0.6), 0.3) for item in placed if item.piece.name == "window"]
    for position_m, power in sources:
        ray_m = position_m - vertices_m
        distance_m = np.linalg.norm(ray_m, axis=1).clip(1e-6)
        facing = ((ray_m * normals).sum(1) / distance_m).clip(0)
        brightness += power * (0.2 + 0.8 * facing) / (1 + 0.09 * distance_m**2)

    low_m = room.low_m - 0.3
    cover = np.zeros(((room.high_m + 0.3 - low_m) / _CELL_M).astype(int) + 1, np.float32)
    for item in placed:
        if item.box_m[0, 2] < 0.3 < item.box_m[1, 2]:
            (x0, y0), (x1, y1) = ((item.box_m[:, :2] - low_m) / _CELL_M).astype(int)
            cover[x0 + 1 : x1, y0 + 1 : y1] = 1
    shadow = cv2.GaussianBlur(cover, (0, 0), 2.2)[tuple(((vertices_m[:, :2] - low_m) / _CELL_M).astype(int).T)]
    brightness *= 1 - 0.42 * shadow * np.exp(-vertices_m[:, 2].clip(0) / 0.25)
    # Corners are dimmer: count the walls nearby, except the one that a vertex lies on.
    to_wall_m = np.minimum(vertices_m[:, :2] - room.low_m, room.high_m - vertices_m[:, :2]).clip(0)
    brightness *= 1 - 0.14 * (np.exp(-to_wall_m / 0.3) * (1 - np.abs(normals[:, :2]))).sum(1)
    warmth = d.size(-0.03, 0.08)
    return brightness[:, None] * np.array([1, 1 - 0.4 * warmth, 1 - 1.3 * warmth])
