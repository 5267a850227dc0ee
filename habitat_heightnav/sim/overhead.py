"""A storey from above, worked out from the scene's files, and so the same under either simulator."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from habitat_heightnav.core.categories import FLOOR, NOTHING, OTHER, WALL, scene_class
from habitat_heightnav.core.geometry import Pose
from habitat_heightnav.core.top_down import EXTENT_M, HIGHEST_M, LABEL_PX, to_grid
from habitat_heightnav.sim.mesh import Mesh, area_vectors, load_mesh
from habitat_heightnav.sim.renderer import ids_of_colours
from habitat_heightnav.sim.scene import check_upright
from habitat_heightnav.sim.scene_files import MAX_INSTANCE_ID, annotation_files, missing_annotations, read_instances
from habitat_heightnav.sim.stamping import CELL_M, grid_around, highest, unpack

_LOWEST_M, _FLAT_M = -0.3, 0.08
_INSET = 0.02  # Keeps a texture's look-up off a triangle's edge, beyond which another instance may be painted.


class _Surface:
    """The highest point of each cell."""

    def __init__(self, mesh: Mesh, floor_m: float) -> None:
        self._mesh, down = mesh, area_vectors(mesh.corners_m)[:, 2] < -1e-9
        # The underside of a wardrobe that is cut open must win over the floor that it stands on.
        corners_m = mesh.corners_m + np.array([0, 0, 0.005], np.float32) * down[:, None, None]
        self.origin_m, shape = grid_around(corners_m.min((0, 1)), corners_m.max((0, 1)))
        points = highest(corners_m, self.origin_m, shape, floor_m + _LOWEST_M, floor_m + HIGHEST_M)
        self.found = points >= 0
        self._z_m, self._triangles = unpack(points[self.found])
        self.height_m, self.underside = self._z_m - floor_m, down[self._triangles]

    def colours(self, tinted: bool) -> np.ndarray:
        """(N, 3) uint8, for the cells that were found. The tint stands in for a missing texture in any case."""
        mesh, own = self._mesh, self._triangles
        a, b, c = mesh.corners_m[own].astype(float).transpose(1, 0, 2)
        point = np.column_stack([self.origin_m + CELL_M * np.argwhere(self.found), self._z_m])
        normal = np.cross(b - a, c - a)
        areas = [(np.cross(p - point, q - point) * normal).sum(1) for p, q in ((b, c), (c, a), (a, b))]
        weights = (np.column_stack(areas) / (np.square(normal).sum(1, keepdims=True) + 1e-30)).clip(_INSET, 1)
        weights = (weights / weights.sum(1, keepdims=True))[..., None]
        st, tint = (mesh.st[own] * weights).sum(1) % 1, (mesh.tint[own] * weights).sum(1)
        colours, texture_of = np.empty((len(own), 3), np.uint8), mesh.texture_of[own]
        for number in np.unique(texture_of):
            image, chosen = mesh.textures[number], texture_of == number
            texels = image[tuple((st[chosen, ::-1] * np.nextafter(image.shape[:2], 0)).astype(int).T)]
            colours[chosen] = np.rint(texels * tint[chosen]) if tinted or number == 0 else texels
        return colours


class Overhead:
    """An image of a whole storey, with rows along x and columns along y."""

    def __init__(self, surface: _Surface, values: np.ndarray) -> None:
        self._origin_m = surface.origin_m
        self.image = np.zeros((*surface.found.shape, *values.shape[1:]), np.uint8)
        self.image[surface.found] = values

    def around(self, pose: Pose) -> np.ndarray:
        """The square of `core.top_down`."""
        to_image = to_grid(pose, LABEL_PX, EXTENT_M / LABEL_PX, self._origin_m.tolist(), CELL_M)
        return cv2.warpAffine(self.image, to_image, (LABEL_PX,) * 2, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)


@lru_cache(maxsize=4)
def classes_from_above(scene: Path, scene_config: Path, floor_m: float) -> Overhead:
    """Places in `SCENE_CLASSES`. Anything flat that has no category, such as a mat, is floor."""
    if (files := annotation_files(scene, scene_config)) is None:
        raise missing_annotations(scene, scene_config)
    check_upright(scene, scene_config)
    surface, instances = _Surface(load_mesh(files[0]), floor_m), read_instances(files[1])
    class_of = np.full(MAX_INSTANCE_ID + 1, OTHER, np.uint8)
    class_of[[instance.id for instance in instances]] = [scene_class(instance.name) for instance in instances]
    classes = class_of[ids_of_colours(instances, surface.colours(tinted=False))]
    classes[(classes == OTHER) & (surface.height_m < _FLAT_M) & ~surface.underside] = FLOOR
    plan, cut = Overhead(surface, classes), Overhead(surface, surface.height_m > HIGHEST_M - 2 * CELL_M).image
    # A wall is two thin faces, with nothing or a strip of floor between them.
    floor = (plan.image == FLOOR).view(np.uint8)
    hollow = (plan.image == NOTHING) | (floor > cv2.morphologyEx(floor, cv2.MORPH_OPEN, np.ones((7, 7))))
    plan.image[hollow & (cv2.dilate(cut, np.ones((7, 7))) > 0)] = WALL
    return plan


@lru_cache(maxsize=4)
def colours_from_above(scene: Path, floor_m: float) -> Overhead:
    surface = _Surface(load_mesh(scene), floor_m)
    return Overhead(surface, surface.colours(tinted=True))
