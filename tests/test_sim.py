import json
import math
import struct

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import FLAT, corners_of, renderer_of, write_scene

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Body, Pose
from habitat_heightnav.sim.floor import Floor, Geodesics
from habitat_heightnav.sim.mesh import load_mesh
from habitat_heightnav.sim.renderer import Lens, Renderer
from habitat_heightnav.sim.scene_files import Instance, read_instances

FLOOR, RENDERER = Floor(corners_of(FLAT), Body()), renderer_of(FLAT)


@given(st.floats(0.3, 3.7), st.floats(0.3, 2.2), st.floats(0.1, 2), st.floats(-4, 4), st.floats(-1.57, 1.57))
def test_depth_and_ids_match_rays_cast_at_the_boxes(x, y, z, yaw, pitch):
    lens = Lens((x, y, z), yaw, pitch, math.radians(79), 40, 30)
    v, u = np.mgrid[:30, :40]
    rays = (
        np.stack([(u - 19.5) / lens.focal_px, (v - 14.5) / lens.focal_px, 1 + 0 * u], -1)
        @ lens.camera_from_world()[:, :3]
    )
    with np.errstate(all="ignore"):
        slabs = (np.array([box[1:] for box in FLAT])[:, :, None, None] - (x, y, z)) / rays
    enter, leave = slabs.min(1).max(-1), slabs.max(1).min(-1)
    hits = np.where((enter < leave) & (enter > 0), enter, np.inf)
    nothing = np.isinf(hits.min(0))
    assert np.mean(np.abs(RENDERER.depth_m(lens) - np.where(nothing, 0, hits.min(0))) < 1e-3) > 0.99
    assert np.mean(RENDERER.instance_ids(lens) == np.where(nothing, 0, hits.argmin(0) + 1)) > 0.99


def test_textures_are_upright_and_one_triangle_can_span_instances(tmp_path):
    quarters = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [9, 9, 9]]], np.uint8)
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=Image.fromarray(quarters.repeat(8, 0).repeat(8, 1)))
    visual = trimesh.visual.TextureVisuals(uv=[(0, 0), (1, 0), (1, 1), (0, 1)], material=material)
    trimesh.Trimesh([(1, 1, -1), (1, -1, -1), (1, -1, 1), (1, 1, 1)], [(0, 1, 2), (0, 2, 3)], visual=visual).export(
        tmp_path / "a.glb"
    )
    mesh, lens = load_mesh(tmp_path / "a.glb"), Lens((0, 0, 0), 0, 0, math.pi / 2, 32, 32)
    renderer = Renderer(mesh, mesh, [Instance(4, 0xFF0000, ""), Instance(5, 0x00FF00, ""), Instance(6, 0x0000FF, "")])
    np.testing.assert_allclose(renderer.colour(lens)[8::16, 8::16], quarters, atol=1)
    assert renderer.instance_ids(lens)[8::16, 8::16].tolist() == [[4, 5], [6, 0]]


@given(st.floats(1, 3), st.floats(1, 2), st.floats(-4, 4))
def test_a_body_stops_as_far_from_obstacles_as_in_habitat_sim_and_is_never_frozen(x, y, yaw):
    end = FLOOR.move((x, y), Pose(x, y, yaw).ahead(20).xy_m)
    gap_m = min(np.linalg.norm(np.clip(end, low[:2], high[:2]) - end) for _, low, high in FLAT[1:])
    assert 0.15 < gap_m < 0.28
    assert math.dist(FLOOR.move(end, (x, y)), (x, y)) < 1e-9


def test_a_flat_wall_stops_the_body_at_its_clearance():
    assert FLOOR.move((2, 1), (-1, 1))[0] == pytest.approx(0.2, abs=0.015)


def test_geodesics_go_around_the_wall_and_not_into_the_sealed_room():
    geodesics = Geodesics(FLOOR, np.array([(2.0, 3.5)]))
    assert geodesics.distance_m((2, 1.5)) == pytest.approx(2 * math.hypot(4.8, 0.75) + 0.7, rel=0.03)
    assert np.linalg.norm(np.diff(geodesics.path_m((2, 1.5)), axis=0), axis=1).sum() == pytest.approx(10.4, rel=0.05)
    assert geodesics.distance_m((2.03, 3.54)) == pytest.approx(0.05)
    assert geodesics.distance_m((9.5, 3)) == math.inf


def test_a_second_storey_is_refused_but_a_roof_is_not():
    roof = ("ceiling", (-0.1, -0.1, 2.4), (11.1, 5.1, 2.6))
    assert Floor(corners_of([*FLAT, roof]), Body()).height_m == 0
    with pytest.raises(HeightnavError, match=r"several storeys.*habitat-sim"):
        Floor(corners_of([*FLAT, roof, ("wall", (0, 0, 2.6), (8, 0.1, 5))]), Body())


def test_a_bed_that_fills_its_room_is_not_the_floor():
    assert (
        Floor(corners_of([("floor", (0, 0, -0.1), (3, 3, 0)), ("bed", (0, 0, 0), (2, 2, 0.4))]), Body()).height_m == 0
    )


def test_compressed_textures_point_to_habitat_sim(tmp_path):
    header = json.dumps({"extensionsUsed": ["GOOGLE_texture_basis"]}).encode()
    (tmp_path / "a.glb").write_bytes(struct.pack("<4s4I", b"glTF", 2, 20 + len(header), len(header), 0) + header)
    with pytest.raises(HeightnavError, match=r"compressed.*habitat-sim"):
        load_mesh(tmp_path / "a.glb")


@pytest.mark.parametrize("length", [0, 10, 100, -1])
def test_a_truncated_scene_is_named(tmp_path, length):
    scene = write_scene(tmp_path, FLAT)
    scene.write_bytes(scene.read_bytes()[:length])
    with pytest.raises(HeightnavError, match=r"flat\.basis\.glb is truncated"):
        load_mesh(scene)


names = st.text("abcXYZ ,/-é", min_size=1).filter(str.strip)


@given(
    st.lists(st.tuples(st.integers(0, 2**24 - 1), names), min_size=1),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_annotations_read_back_however_they_were_saved(tmp_path_factory, entries, newline, bom):
    lines = [
        "HM3D Semantic Annotations",
        *(f'{n}, {colour:06x}, "{name}",1 ' for n, (colour, name) in enumerate(entries, 1)),
    ]
    path = tmp_path_factory.mktemp("annotations") / "a.txt"
    path.write_bytes((bom + newline.join(lines)).encode())
    assert read_instances(path) == [Instance(n, colour, name.strip()) for n, (colour, name) in enumerate(entries, 1)]


@pytest.mark.parametrize("line", ['2;FF0000;"bed";1', '2,FF00,"bed",1', '1,FF0000,"bed",1', '2,FF0000,"be'])
def test_a_bad_annotation_line_is_named(tmp_path, line):
    (tmp_path / "a.txt").write_text(f'HM3D Semantic Annotations\n1,00FF00,"wall",1\n{line}')
    with pytest.raises(HeightnavError, match="line 3"):
        read_instances(tmp_path / "a.txt")
