"""Between a frame's pixels and points in the world, (N, 3): x, y and height."""

import math

import numpy as np

from habitat_heightnav.core.frame import Frame
from habitat_heightnav.mapping.mapper import sampling


def _axes(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """The lens's position, and rows for the robot's ahead, left and up."""
    cos, sin = math.cos(frame.pose.yaw_rad), math.sin(frame.pose.yaw_rad)
    return np.array([*frame.pose.xy_m, frame.camera.height_m]), np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def points_of(frame: Frame, mask: np.ndarray, most: int) -> np.ndarray:
    """Up to that many of a mask's points, from the pixels that have depth."""
    pixels, rays, _ = sampling(frame.camera)
    flat = np.flatnonzero(mask[pixels, pixels])
    at = np.divmod(flat[:: len(flat) // most + 1], rays.up.shape[1])
    depth_m = frame.depth_m[pixels, pixels][at]
    valid = (depth_m > 0) & (depth_m <= frame.camera.max_depth_m)
    lens_m, axes = _axes(frame)
    offsets_m = np.column_stack([rays.ahead[at], rays.left[at], rays.up[at]])[valid] * depth_m[valid, None]
    return lens_m + offsets_m @ axes


def project(frame: Frame, points_m: np.ndarray) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray]:
    """The rows and columns of the points that fall in the image, their depths, and which points those are."""
    camera, (lens_m, axes) = frame.camera, _axes(frame)
    ahead, left, up = axes @ (points_m - lens_m).T
    cos, sin = math.cos(camera.pitch_rad), math.sin(camera.pitch_rad)
    depth_m = ahead * cos + up * sin
    scale = camera.focal_px / depth_m.clip(1e-3)
    v, u = camera.height_px / 2 - (up * cos - ahead * sin) * scale, camera.width_px / 2 - left * scale
    inside = (depth_m > 0) & (v >= 0) & (v < camera.height_px) & (u >= 0) & (u < camera.width_px)
    return (v[inside].astype(int), u[inside].astype(int)), depth_m[inside], inside
