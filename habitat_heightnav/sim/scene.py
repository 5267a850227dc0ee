"""A loaded scene."""

from dataclasses import dataclass
from pathlib import Path

from habitat_heightnav.core.geometry import Body
from habitat_heightnav.sim.floor import Floor
from habitat_heightnav.sim.mesh import UnsupportedScene, load_mesh
from habitat_heightnav.sim.renderer import Renderer
from habitat_heightnav.sim.scene_files import Instance, annotation_files, read_instances, stage_attributes


@dataclass(frozen=True)
class Scene:
    renderer: Renderer
    floor: Floor
    instances: list[Instance]


def check_upright(path: Path, scene_config: Path) -> None:
    attributes = stage_attributes(path, scene_config)
    if (attributes.get("up", [0, 0, 1]), attributes.get("front", [0, 1, 0])) != ([0, 0, 1], [0, 1, 0]):
        raise UnsupportedScene(path, "its config does not have z up and y in front")


def load_scene(path: Path, scene_config: Path, body: Body) -> Scene:
    check_upright(path, scene_config)
    mesh = load_mesh(path)
    floor = Floor(mesh.corners_m, body, path)
    annotations = annotation_files(path, scene_config)
    if annotations is None:
        return Scene(Renderer(mesh), floor, [])
    instances = read_instances(annotations[1])
    return Scene(Renderer(mesh, load_mesh(annotations[0]), instances), floor, instances)
