"""`ObjectNav-v1` episodes for a generated house."""

import math
from typing import Any

import cv2
import numpy as np

from habitat_heightnav.core.categories import CATEGORIES, GOAL_CATEGORIES, category_index
from habitat_heightnav.core.geometry import Body
from habitat_heightnav.houses.house import House
from habitat_heightnav.sim.floor import CELL_M, Floor, Geodesics, distance_outside_m
from habitat_heightnav.sim.mesh import Mesh
from habitat_heightnav.sim.renderer import Lens, Renderer
from habitat_heightnav.sim.scene_files import Instance

_VIEW_RANGE_M = 1.0
_VIEW_SPACING_CELLS = 4  # 0.1 m, which leaves no gap between the success circles of neighbouring view points.
_MIN_START_M = 2.0
_START_ROOM_M = 0.35
_GOAL_IDS = {name: number for number, name in enumerate(GOAL_CATEGORIES)}
CATEGORY_TABLES = {"category_to_task_category_id": _GOAL_IDS, "category_to_scene_annotation_category_id": _GOAL_IDS}


def _habitat_position(xy_m: np.ndarray, z_m: float) -> list[float]:
    return [round(float(value), 4) for value in (xy_m[0], z_m, -xy_m[1])]


def _habitat_rotation(yaw_rad: float) -> list[float]:
    half = (yaw_rad - math.pi / 2) / 2
    return [0.0, round(math.sin(half), 7), 0.0, round(math.cos(half), 7)]


def _view_points_m(floor: Floor, walkable: np.ndarray, screens: np.ndarray, corners_m: np.ndarray) -> np.ndarray:
    """Walkable points near an object, with a line to some part of it that no wall or tall piece crosses."""
    footprint = floor.footprint(corners_m)
    distance_m = distance_outside_m(footprint)
    near = walkable & (distance_m <= _VIEW_RANGE_M)
    cells = np.argwhere(near[::_VIEW_SPACING_CELLS, ::_VIEW_SPACING_CELLS]) * _VIEW_SPACING_CELLS
    outline = np.argwhere(footprint & (distance_outside_m(~footprint) < 1.5 * CELL_M))
    offsets = outline[:: len(outline) // 12 + 1] - cells[:, None]
    lines = np.rint(cells[:, None, None] + offsets[:, :, None] * np.linspace(0, 1, 64)[:, None]).astype(int)
    blocked = (screens & (distance_m > 2 * CELL_M))[lines[..., 0], lines[..., 1]].any(2)
    return floor.to_metres(cells[~blocked.all(1)])


def _instance_renderer(house: House, corners_m: np.ndarray) -> Renderer:
    """Draws instance ids, by giving each triangle its id as a colour."""
    ids = house.instance_ids[house.faces]
    tint = np.stack([0 * ids, ids >> 8, ids & 0xFF], axis=-1) / 255
    mesh = Mesh(
        corners_m, np.zeros((len(ids), 3, 2)), tint, np.zeros(len(ids), np.int32), [np.zeros((1, 1, 3), np.uint8)]
    )
    return Renderer(mesh, mesh, [Instance(number, number, "") for number in range(1, len(house.pieces) + 1)])


def _sees_any(renderer: Renderer, xy_m: np.ndarray, instance_ids: list[int]) -> bool:
    """Whether a full turn at 0.88 m shows any of the instances."""
    lenses = (Lens((xy_m[0], xy_m[1], 0.88), turn * math.pi / 2, 0.0, math.pi / 2, 160, 120) for turn in range(4))
    return any(np.isin(renderer.instance_ids(lens), instance_ids).any() for lens in lenses)


def _goal(floor: Floor, number: int, name: str, corners_m: np.ndarray, points_m: np.ndarray) -> dict[str, Any]:
    centre_m = (corners_m.min((0, 1)) + corners_m.max((0, 1))) / 2
    states = [
        {
            "position": _habitat_position(point_m, floor.navmesh_height_m),
            "rotation": _habitat_rotation(math.atan2(centre_m[1] - point_m[1], centre_m[0] - point_m[0])),
        }
        for point_m in points_m
    ]
    return {
        "position": _habitat_position(centre_m, centre_m[2]),
        "object_id": number,
        "object_name": f"{name}_{number}",
        "object_category": name,
        "view_points": [{"agent_state": state, "iou": None} for state in states],
    }


def make_episodes(house: House, rng: np.random.Generator, count: int, shared: dict[str, Any]) -> dict[str, Any]:
    """The content of the house's episode file. `shared` holds the fields that all of its episodes have in common.

    Goals take turns. Starts are drawn in proportion to their distance, and nine in ten cannot see the goal.
    """
    corners_m, instance_of_face = house.vertices_m[house.faces], house.instance_ids[house.faces[:, 0]]
    floor, renderer = Floor(corners_m, Body()), _instance_renderer(house, corners_m)
    regions = cv2.connectedComponents(floor.navigable.view(np.uint8), connectivity=4)[1]
    walkable = regions == np.bincount(regions[floor.navigable]).argmax()
    roomy = walkable & (distance_outside_m(~walkable) >= _START_ROOM_M - Body().clearance_m)
    screens = distance_outside_m(floor.footprint(corners_m, 1.6, 1.8)) < 1.5 * CELL_M  # Thick enough for coarse lines.

    goals: dict[str, list[dict[str, Any]]] = {}
    points_m: dict[str, list[np.ndarray]] = {}
    for number, piece in enumerate(house.pieces, 1):
        index = category_index(piece.name)
        if index >= 0 and (name := CATEGORIES[index]) in GOAL_CATEGORIES:
            own_m = corners_m[instance_of_face == number]
            if len(views_m := _view_points_m(floor, walkable, screens, own_m)):
                goals.setdefault(name, []).append(_goal(floor, number, name, own_m, views_m))
                points_m.setdefault(name, []).append(views_m)
    geodesics = {name: Geodesics(floor, np.concatenate(points)) for name, points in points_m.items()}
    starts = {name: np.argwhere(roomy & (field.field_m >= _MIN_START_M)) for name, field in geodesics.items()}
    names = [str(name) for name in rng.permutation([name for name in sorted(starts) if len(starts[name])])]

    episodes = []
    for number in range(count):
        name = names[number % len(names)]
        weights = geodesics[name].field_m[tuple(starts[name].T)].astype(float)
        may_see = rng.random() < 0.1
        for cell in rng.choice(starts[name], 40, p=weights / weights.sum()):
            start_m = floor.to_metres(cell + rng.uniform(-0.5, 0.5, 2))
            in_sight = _sees_any(renderer, start_m, [goal["object_id"] for goal in goals[name]])
            if may_see or not in_sight:
                break
        distance_m = geodesics[name].distance_m((start_m[0], start_m[1]))
        episodes.append(
            {
                **shared,
                "episode_id": str(number),
                "start_position": _habitat_position(start_m, floor.navmesh_height_m),
                "start_rotation": _habitat_rotation(rng.uniform(0, math.tau)),
                "info": {**shared["info"], "geodesic_distance": round(distance_m, 4), "goal_in_sight": in_sight},
                "goals": [],
                "object_category": name,
            }
        )
    scene_file = shared["scene_id"].rsplit("/", 1)[-1]
    by_category = {f"{scene_file}_{name}": own for name, own in goals.items()}
    return {"goals_by_category": by_category, "episodes": episodes, **CATEGORY_TABLES}
