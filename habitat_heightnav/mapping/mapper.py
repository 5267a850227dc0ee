"""Frames in, map out."""

from functools import lru_cache

import cv2
import numpy as np

from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.frame import Detections, Frame
from habitat_heightnav.core.geometry import Body, Camera, Pose
from habitat_heightnav.mapping.projection import Rays, Viewpoint, add_geometry, add_object, make_rays
from habitat_heightnav.mapping.semantic_map import CELL_M, SemanticMap

REACH_M = 0.9  # ObjectNav's view points lie within 1 m of the object.
_SAMPLED_COLUMNS = 160
# habitat-sim rounds the body's height up to 0.2 m, and counts it from a navmesh that floats above the floor.
_HEADROOM_M = 0.3


@lru_cache(maxsize=16)
def sampling(camera: Camera) -> tuple[slice, Rays, float]:
    """Which rows and columns are used, their rays, and how far from the robot a point can land."""
    stride = max(camera.width_px // _SAMPLED_COLUMNS, 1)
    pixels = slice(stride // 2, None, stride)
    u, v = (
        (np.arange(size)[pixels] - (size - 1) / 2) / camera.focal_px for size in (camera.width_px, camera.height_px)
    )
    rays = make_rays(u, v, camera.pitch_rad)
    return pixels, rays, float(rays.spread.max() * camera.max_depth_m)


def mark_body(on: SemanticMap, pose: Pose, body: Body) -> None:
    row, column = on.to_cell(pose.xy_m)
    for layer, value in ((on.explored, 1), (on.floor_seen, 1), (on.suspect, 0), (on.visited, 1)):
        cv2.circle(layer.view(np.uint8), (round(column), round(row)), round(body.radius_m / CELL_M), value, cv2.FILLED)


class Mapper:
    """Obstacles are what the body would hit, whatever the camera's height. Categories are mapped at all heights."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.map = SemanticMap()

    def update(self, frame: Frame, detections: Detections | None = None) -> None:
        camera, pose, m = frame.camera, frame.pose, self.map
        pixels, rays, range_m = sampling(camera)
        m.cover(pose, range_m + 1)
        row, column = m.to_cell(pose.xy_m)
        at = Viewpoint(
            *map(float, (row, column, pose.yaw_rad, camera.height_m, camera.min_depth_m, camera.max_depth_m))
        )
        depth_m = np.ascontiguousarray(frame.depth_m[pixels, pixels], np.float32)
        band_m = self.body.max_climb_m + 0.01, self.body.height_m + _HEADROOM_M
        add_geometry(depth_m, rays, at, *band_m, m.obstacle, m.suspect, m.explored, m.floor_seen)
        mark_body(m, pose, self.body)

        if detections is None or not len(detections.masks):
            return
        if detections.masks.shape[1:] != frame.depth_m.shape:
            raise ValueError(f"masks are {detections.masks.shape[1:]} but the frame is {frame.depth_m.shape}")
        for mask, name in zip(detections.masks, detections.categories, strict=True):
            if (index := category_index(name)) >= 0:
                sampled = np.ascontiguousarray(mask[pixels, pixels])
                add_object(sampled, depth_m, rays, at, REACH_M, 1 << index, m.categories[index], m.in_reach)
