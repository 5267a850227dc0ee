"""Scenes of boxes, small enough to reason about."""

import gzip
import json
import math

import numpy as np
import trimesh

from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.frame import Frame, GroundTruth
from habitat_heightnav.core.geometry import Camera
from habitat_heightnav.sim.mesh import Mesh
from habitat_heightnav.sim.renderer import Lens, Renderer
from habitat_heightnav.sim.scene_files import Instance

NAVMESH_M = 0.199
# 8 m by 5 m. A wall along y = 2.5 leaves a gap at x > 6.8, and the screen hangs on its far side. The bed is walled in.
FLAT = [
    ("floor", (-0.1, -0.1, -0.001), (11.1, 5.1, 0)),
    ("wall", (-0.1, -0.1, 0), (11.1, 0, 2.4)),
    ("wall", (-0.1, 5, 0), (11.1, 5.1, 2.4)),
    ("wall", (-0.1, 0, 0), (0, 5, 2.4)),
    ("wall", (8, 0, 0), (8.1, 5, 2.4)),
    ("wall", (11, 0, 0), (11.1, 5, 2.4)),
    ("wall", (0, 2.45, 0), (6.8, 2.55, 2.4)),
    ("TV ", (1.5, 2.55, 0.6), (2.5, 2.6, 1.2)),
    ("Couch", (4, 0, 0), (5.5, 0.7, 0.8)),
    ("bed", (10, 0, 0), (11, 2, 0.6)),
    ("chair", (7.4, 4.4, 0), (7.9, 4.9, 0.9)),
]


def corners_of(boxes):
    return np.concatenate([trimesh.creation.box(bounds=[low, high]).triangles for _, low, high in boxes]).astype(
        np.float32
    )


def renderer_of(boxes):
    ids = np.repeat(np.arange(1, len(boxes) + 1), 12)
    tint = np.zeros((len(ids), 3, 3), np.float32)
    tint[..., 2] = ids[:, None] / 255
    mesh = Mesh(corners_of(boxes), tint[..., :2], tint, 0 * ids, [np.full((1, 1, 3), 255, np.uint8)])
    return Renderer(mesh, mesh, [Instance(n, n, name) for n, (name, _, _) in enumerate(boxes, 1)])


def look(boxes, pose, height_m, pitch_rad=0.0, renderer=None):
    renderer, camera = renderer or renderer_of(boxes), Camera(height_m, pitch_rad, width_px=160, height_px=120)
    lens = Lens((*pose.xy_m, height_m), pose.yaw_rad, pitch_rad, camera.hfov_rad, 160, 120)
    depth_m = renderer.depth_m(lens)
    depth_m[depth_m < 0.5], depth_m[depth_m > 5] = 0, np.inf
    table = np.array([-1, *(category_index(name) for name, _, _ in boxes)], np.int8)
    return Frame(renderer.colour(lens), depth_m, camera, pose, GroundTruth(renderer.instance_ids(lens), table))


def write_scene(folder, boxes):
    folder.mkdir(parents=True, exist_ok=True)
    meshes = [trimesh.creation.box(bounds=[low, high]) for _, low, high in boxes]
    for number, mesh in enumerate(meshes, 1):
        mesh.visual.vertex_colors = [20 * number, 90, 200, 255]
    for suffix in ("basis", "semantic"):
        trimesh.Scene(meshes).export(folder / f"flat.{suffix}.glb")
    lines = [f'{n},{20 * n:02X}5AC8,"{name}",1' for n, (name, _, _) in enumerate(boxes, 1)]
    (folder / "flat.semantic.txt").write_text("\n".join(["HM3D Semantic Annotations", *lines]))
    attributes = {
        "semantic_descriptor_filename": "%%CONFIG_NAME_AS_ASSET_FILENAME%%.semantic.txt",
        "semantic_asset": "%%CONFIG_NAME_AS_ASSET_FILENAME%%.semantic.glb",
    }
    config = {"stages": {"paths": {".glb": ["*.basis.glb"]}, "default_attributes": attributes}}
    (folder / "flat.scene_dataset_config.json").write_text(json.dumps(config))
    return folder / "flat.basis.glb"


def _goal(category, object_id, x_range, y_range):
    points = [(x, y) for x in np.arange(*x_range, 0.1) for y in np.arange(*y_range, 0.1)]
    views = [{"agent_state": {"position": [x, NAVMESH_M, -y], "rotation": [0, 0, 0, 1]}, "iou": 1} for x, y in points]
    centre = np.mean(FLAT[object_id - 1][1:], axis=0)
    return {
        "position": [centre[0], centre[2], -centre[1]],
        "object_id": object_id,
        "object_category": category,
        "view_points": views,
    }


def write_flat(root, starts=(("sofa", 1, 1.2), ("tv_monitor", 2, 1.8), ("sofa", 7.3, 3), ("bed", 2, 1))):
    """Episodes start facing +x. The dataset numbers its goals in an order of its own."""
    write_scene(root / "scenes", FLAT)
    goals = {
        "sofa": _goal("sofa", 9, (3.1, 6.5), (0.2, 1.71)),
        "tv_monitor": _goal("tv_monitor", 8, (0.6, 3.5), (2.8, 3.61)),
        "bed": _goal("bed", 10, (9.1, 9.8), (0.3, 2)),
    }
    episodes = [
        {
            "episode_id": "7",
            "scene_id": "flat.basis.glb",
            "scene_dataset_config": "./scenes/flat.scene_dataset_config.json",
            "start_position": [x, NAVMESH_M, -y],
            "start_rotation": [0, -math.sqrt(0.5), 0, math.sqrt(0.5)],
            "goals": [],
            "object_category": category,
        }
        for category, x, y in starts
    ]
    ids = {"tv_monitor": 0, "sofa": 1, "bed": 2}
    content = {
        "episodes": episodes,
        "goals_by_category": {f"flat.basis.glb_{name}": [goal] for name, goal in goals.items()},
        "category_to_task_category_id": ids,
        "category_to_scene_annotation_category_id": ids,
    }
    for split in ("val", "test"):
        (root / "episodes" / split).mkdir(parents=True, exist_ok=True)
        (root / "episodes" / split / f"{split}.json.gz").write_bytes(gzip.compress(json.dumps(content).encode()))
    return root
