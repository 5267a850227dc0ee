"""Textured triangles, and reading them from .glb files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.sim.scene_files import read_gltf_header

MAX_TRIANGLES = 5_000_000
_COMPRESSION = ("basis", "draco", "meshopt")


class UnsupportedScene(HeightnavError):
    def __init__(self, scene: object, reason: str) -> None:
        super().__init__(
            f"the embedded simulator cannot serve {scene}: {reason}. Use habitat-sim (heightnav/simulator=habitat_sim)"
        )


@dataclass(frozen=True)
class Mesh:
    """T triangles, counter-clockwise from the front.

    `corners_m` is (T, 3, 3). `st` is (T, 3, 2): across and down the texture, which repeats every 1. `tint` is
    (T, 3, 3) in [0, 1] and multiplies it. `texture_of` (T,) indexes `textures`, each (H, W, 3) uint8.
    """

    corners_m: np.ndarray
    st: np.ndarray
    tint: np.ndarray
    texture_of: np.ndarray
    textures: list[np.ndarray]


def area_vectors(corners_m: np.ndarray) -> np.ndarray:
    """Each triangle's normal times its area, (T, 3)."""
    return np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0]) / 2


def check_loadable(path: Path) -> None:
    """Refuse, from the header alone, what `load_mesh` cannot read."""
    header = read_gltf_header(path)
    features = [*header.get("extensionsUsed", []), *(image.get("mimeType", "") for image in header.get("images", []))]
    for feature in features:
        if any(word in feature.lower() for word in _COMPRESSION):
            raise UnsupportedScene(path, f"its textures or meshes are compressed ({feature})")
    parts = [part for mesh in header.get("meshes", []) for part in mesh["primitives"]]
    count = (
        sum(header["accessors"][part.get("indices", part["attributes"]["POSITION"])]["count"] for part in parts) // 3
    )
    if not 0 < count <= MAX_TRIANGLES:
        raise UnsupportedScene(path, f"it has {count:,} triangles, and the range is 1 to {MAX_TRIANGLES:,}")


def _unit_range(colours: np.ndarray) -> np.ndarray:
    colours = np.asarray(colours)[..., :3]
    return colours / np.float32(np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1)


def load_mesh(path: Path) -> Mesh:
    import trimesh  # Takes 0.3 s, which a run on habitat-sim need not pay.

    check_loadable(path)
    scene = trimesh.load_scene(path, process=False)
    parts, textures = [], [np.full((1, 1, 3), 255, np.uint8)]
    texture_of_image: dict[int, int] = {}
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        part = scene.geometry[name]
        if not isinstance(part, trimesh.Trimesh):
            continue
        vertices = (np.asarray(part.vertices) @ transform[:3, :3].T + transform[:3, 3]).astype(np.float32)
        faces = np.asarray(part.faces)[:, :: 1 if np.linalg.det(transform[:3, :3]) > 0 else -1]
        st, tint, texture = np.zeros((len(vertices), 2), np.float32), np.ones_like(vertices), 0
        visual = part.visual
        if isinstance(visual, trimesh.visual.TextureVisuals):
            if "color" in visual.vertex_attributes:
                tint *= _unit_range(visual.vertex_attributes["color"])
            if getattr(visual.material, "baseColorFactor", None) is not None:
                tint *= _unit_range(visual.material.baseColorFactor)
            image = getattr(visual.material, "baseColorTexture", None)
            if image is not None and visual.uv is not None:
                st[:] = np.asarray(visual.uv) * (1, -1) + (0, 1)  # trimesh counts from the bottom of the image.
                texture = texture_of_image.setdefault(id(image), len(textures))
                if texture == len(textures):
                    textures.append(np.asarray(image.convert("RGB")))
        elif isinstance(visual, trimesh.visual.ColorVisuals) and visual.defined:
            tint *= _unit_range(visual.vertex_colors)
        parts.append((vertices[faces], st[faces], tint[faces], np.full(len(faces), texture, np.int32)))
    corners_m, st, tint, texture_of = (np.concatenate(column) for column in zip(*parts, strict=True))
    if not np.isfinite(corners_m).all():
        raise HeightnavError(f"the scene file {path} holds vertices that are not numbers")
    return Mesh(corners_m, st, tint, texture_of, textures)
