"""Colour, depth and instance images of a scene."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from habitat_heightnav.sim import raster
from habitat_heightnav.sim.mesh import Mesh, area_vectors
from habitat_heightnav.sim.scene_files import Instance

_MAX_TEXTURE_BITS = 10


@dataclass(frozen=True)
class Lens:
    """A pinhole camera in the world. Pitch is positive upwards."""

    position_m: tuple[float, float, float]
    yaw_rad: float
    pitch_rad: float
    hfov_rad: float
    width_px: int
    height_px: int

    @property
    def focal_px(self) -> float:
        return self.width_px / (2 * math.tan(self.hfov_rad / 2))

    def camera_from_world(self) -> np.ndarray:
        cos_yaw, sin_yaw = math.cos(self.yaw_rad), math.sin(self.yaw_rad)
        cos_pitch, sin_pitch = math.cos(self.pitch_rad), math.sin(self.pitch_rad)
        right = sin_yaw, -cos_yaw, 0.0
        down = cos_yaw * sin_pitch, sin_yaw * sin_pitch, -cos_pitch
        forward = cos_yaw * cos_pitch, sin_yaw * cos_pitch, sin_pitch
        rotation = np.array([right, down, forward])
        return np.column_stack([rotation, -rotation @ self.position_m])


class _Surfaces:
    """Triangles sorted into compact clusters, with the buffers of the view drawn last."""

    def __init__(self, corners_m: np.ndarray) -> None:
        low, high = _corner_range(corners_m)
        cell = ((low - low.min(0)) / np.ptp(low, axis=0).max().clip(1e-6) * 1023).astype(np.int64)
        morton = sum(((cell[:, axis] >> bit) & 1) << (3 * bit + axis) for bit in range(10) for axis in range(3))
        # Large triangles get clusters of their own, or they would swell every box.
        self.order = np.argsort(np.digitize((high - low).max(1), [0.25, 1.0]) << 30 | morton, kind="stable")
        self._corners_m = corners_m[self.order]
        starts = np.arange(0, len(corners_m), raster.CLUSTER_SIZE)
        low, high = np.minimum.reduceat(low[self.order], starts), np.maximum.reduceat(high[self.order], starts)
        self._boxes = np.stack([(high + low) / 2, (high - low) / 2 + np.float32(1e-4)], axis=1)
        self.edges = np.empty((len(corners_m), 3, 3))
        self.nearness, self.visible = np.empty((0, 0), np.float32), np.empty((0, 0), np.int32)
        self._drawn: Lens | None = None

    def draw(self, lens: Lens) -> None:
        if lens == self._drawn:
            return
        shape = lens.height_px, lens.width_px
        if self.visible.shape != shape:
            self.nearness, self.visible = np.empty(shape, np.float32), np.empty(shape, np.int32)
        view = lens.camera_from_world()
        raster.draw(self._corners_m, self._boxes, view, lens.focal_px, self.nearness, self.visible, self.edges)
        self._drawn = lens


def _corner_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    a, b, c = values[:, 0], values[:, 1], values[:, 2]
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def _mipmaps(textures: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The `levels` and `texels` that `raster.shade` reads."""
    levels = np.empty((len(textures), _MAX_TEXTURE_BITS + 1, 2), np.int64)
    images, offset = [], 0
    for texture, image in enumerate(textures):
        top_bits = min(round(math.log2(max(image.shape[:2]))), _MAX_TEXTURE_BITS)
        image = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
        for level, bits in enumerate(range(top_bits, -1, -1)):
            image = cv2.resize(image, (1 << bits, 1 << bits), interpolation=cv2.INTER_AREA)
            levels[texture, level:] = offset, bits
            images.append(image.view(np.uint32).ravel())
            offset += 1 << 2 * bits
    return levels, np.concatenate(images)


def ids_of_colours(instances: Sequence[Instance], rgb: np.ndarray) -> np.ndarray:
    """A colour that is not listed is instance 0."""
    colours, ids = np.array([*sorted((instance.colour, instance.id) for instance in instances), (1 << 24, 0)]).T
    packed = rgb.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32)
    place = np.searchsorted(colours, packed)
    return np.where(colours[place] == packed, ids[place], 0).astype(np.int32)


def _instance_lookup(mesh: Mesh, order: np.ndarray, instances: Sequence[Instance]) -> tuple[np.ndarray, ...]:
    """The arguments that `raster.label` reads."""
    ids_of = partial(ids_of_colours, instances)
    images = [ids_of(image[:1, :1] if (image == image[0, 0]).all() else image) for image in mesh.textures]
    offsets = np.cumsum([0] + [image.size for image in images])
    sheets = np.array([(offset, *image.shape) for offset, image in zip(offsets, images, strict=False)])
    ids = np.concatenate([image.ravel() for image in images])
    st, texture_of = mesh.st[order], mesh.texture_of[order]
    offset, rows, columns = sheets[texture_of].T
    size = np.column_stack([columns, rows])
    first, last = (np.floor(bound * size).astype(np.int64) for bound in _corner_range(st))
    uniform_id = ids[offset + first[:, 1] % rows * columns + first[:, 0] % columns]
    uniform_id[(first != last).any(1) & (rows * columns > 1)] = -1
    untextured = texture_of == 0
    uniform_id[untextured] = ids_of(np.rint(mesh.tint[order[untextured], 0] * 255))
    return np.insert(uniform_id, 0, 0), st, texture_of, sheets, ids


class Renderer:
    """Images of one scene. Images from the same lens share one pass over the triangles."""

    def __init__(self, mesh: Mesh, semantic_mesh: Mesh | None = None, instances: Sequence[Instance] = ()) -> None:
        self._mesh = mesh
        self._surfaces = self._labelled = _Surfaces(mesh.corners_m)
        self._lookup = None
        if semantic_mesh is not None:
            if not np.array_equal(semantic_mesh.corners_m, mesh.corners_m):
                self._labelled = _Surfaces(semantic_mesh.corners_m)
            self._lookup = _instance_lookup(semantic_mesh, self._labelled.order, instances)

    @cached_property
    def _materials(self) -> tuple[np.ndarray, ...]:
        mesh, order = self._mesh, self._surfaces.order
        levels, texels = _mipmaps(mesh.textures)
        u, v = mesh.st[:, 1] - mesh.st[:, 0], mesh.st[:, 2] - mesh.st[:, 0]
        st_area = np.abs(u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2
        area_m2 = np.linalg.norm(area_vectors(mesh.corners_m), axis=1).clip(1e-12)
        texels_per_m = np.sqrt(st_area / area_m2) * 2.0 ** levels[mesh.texture_of, 0, 1]
        # Tints stay clear of 0, so that rounding along a span cannot wrap them around.
        values = np.concatenate([mesh.st, mesh.tint.clip(0.001, 1)], axis=2, dtype=np.float32)
        return values[order], texels_per_m[order], mesh.texture_of[order], levels, texels

    def colour(self, lens: Lens) -> np.ndarray:
        """(H, W, 3) uint8 RGB; black where there is no surface."""
        self._surfaces.draw(lens)
        packed = raster.shade(self._surfaces.visible, self._surfaces.edges, *self._materials, lens.focal_px)
        return cv2.cvtColor(packed.view(np.uint8).reshape(*packed.shape, 4), cv2.COLOR_RGBA2RGB)

    def depth_m(self, lens: Lens) -> np.ndarray:
        """(H, W) float32 along the optical axis; 0 where there is no surface."""
        self._surfaces.draw(lens)
        return raster.depth_from(self._surfaces.nearness)

    def instance_ids(self, lens: Lens) -> np.ndarray:
        """(H, W) int32; all 0 without annotations."""
        if self._lookup is None:
            return np.zeros((lens.height_px, lens.width_px), np.int32)
        self._labelled.draw(lens)
        return raster.label(self._labelled.visible, self._labelled.edges, *self._lookup)
