import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import FLAT, look, renderer_of

from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.geometry import Body, Pose
from habitat_heightnav.mapping.mapper import Mapper
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter

FLOOR = ("floor", (-9, -9, -0.1), (9, 9, 0))
HEIGHTS_M = [0.28, 0.88, 1.18]
RENDERER = renderer_of(FLAT)


def mapped(*frames):
    mapper = Mapper(Body())
    for frame in frames:
        mapper.update(frame, GroundTruthSegmenter().segment(frame))
    return mapper.map


def points_m(semantic_map, layer):
    return semantic_map.to_metres(np.argwhere(layer))


@given(st.floats(0.7, 3.3), st.floats(0.7, 1.8), st.floats(-4, 4), st.floats(0.2, 1.3), st.floats(-0.5, 0.3))
def test_obstacles_lie_on_real_surfaces_from_any_camera(x, y, yaw, height_m, pitch):
    m = mapped(look(FLAT, Pose(x, y, yaw), height_m, pitch, RENDERER))
    points = points_m(m, m.obstacle)
    gaps_m = [np.linalg.norm(np.clip(points, low[:2], high[:2]) - points, axis=1) for _, low, high in FLAT[1:]]
    assert np.min(gaps_m, axis=0).max(initial=0) < 0.04


@pytest.mark.parametrize("height_m", HEIGHTS_M)
def test_the_body_decides_what_is_an_obstacle_and_categories_count_at_all_heights(height_m):
    boxes = [
        FLOOR,
        ("sofa", (3, 0.5, 0), (3.5, 1.5, 0.6)),
        ("picture", (3, -1.5, 1.4), (3.1, -0.5, 1.9)),
        ("rug", (2, -1, 0), (3, 0, 0.1)),
    ]
    m = mapped(look(boxes, Pose(), height_m))
    obstacles, picture = points_m(m, m.obstacle), points_m(m, m.categories[category_index("picture")])
    assert len(obstacles) >= 20 and obstacles[:, 1].min() > 0.45
    assert picture.mean(0) == pytest.approx((3.03, -1), abs=0.06)


@pytest.mark.parametrize("height_m", HEIGHTS_M)
def test_explored_floor_has_no_stripes_and_ends_at_walls(height_m):
    m = mapped(look([FLOOR, ("wall", (4, -9, 0), (4.1, 9, 2))], Pose(), height_m))
    x, y = points_m(m, np.ones(m.shape)).T
    assert m.explored.ravel()[(x < 3.9) & (np.abs(y) < 0.7 * x)].mean() > 0.99
    assert not m.explored.ravel()[x > 4.1].any()


@pytest.mark.parametrize("value", [0, np.inf, np.nan])
def test_neither_end_of_the_depth_range_adds_a_lasting_obstacle(value):
    clear = look([FLOOR], Pose(), 0.88)
    odd = dataclasses.replace(clear, depth_m=np.full_like(clear.depth_m, value))
    assert not mapped(odd).obstacle.any()
    assert mapped(odd).suspect.any() == (value == 0)
    assert not mapped(odd, clear).suspect.any()


def test_the_floor_under_a_low_camera_is_not_suspect():
    frame = look([FLOOR], Pose(), 0.28)
    assert (frame.depth_m[-1] == 0).all()
    assert not mapped(frame).suspect.any()


def test_the_map_grows_in_every_direction_and_keeps_what_it_held():
    first = look(FLAT, Pose(2, 1.2, 0), 0.88)
    blank = dataclasses.replace(first, depth_m=np.full_like(first.depth_m, np.inf))
    far = [dataclasses.replace(blank, pose=Pose(40 * math.cos(a), 40 * math.sin(a), a)) for a in range(6)]
    before, after = mapped(first), mapped(first, *far)
    np.testing.assert_allclose(points_m(after, after.obstacle), points_m(before, before.obstacle))
    assert min(after.shape) * 0.05 > 80
