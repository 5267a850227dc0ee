import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habitat_heightnav.core import registry
from habitat_heightnav.core.categories import CATEGORIES, category_index
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Detections
from habitat_heightnav.core.geometry import Body, Pose, wrap_angle
from habitat_heightnav.core.marching import interpolate, march

angles, metres = st.floats(-20, 20), st.floats(-50, 50)


@given(angles)
def test_wrapping_keeps_the_direction(angle):
    wrapped = wrap_angle(angle)
    assert abs(wrapped) <= math.pi
    assert (math.cos(wrapped), math.sin(wrapped)) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-9)


@given(metres, metres, angles, st.floats(-3, 3))
def test_the_bearing_to_a_point_is_the_turn_that_led_there(x, y, yaw, turn):
    pose = Pose(x, y, yaw)
    assert pose.bearing_to(pose.turned(turn).ahead(2).xy_m) == pytest.approx(turn, abs=1e-6)


def test_turns_reach_every_heading_once():
    assert sorted(Body().turns) == list(range(-5, 7))
    assert Body().turns[0] == 0


@given(st.integers(0, 59), st.integers(0, 59))
def test_marching_in_the_open_gives_straight_distances(row, column):
    start = np.full((60, 60), np.inf)
    start[row, column] = 2.0
    error = (
        march(np.ones((60, 60)), start) - 2 - np.hypot(*(np.mgrid[:60, :60] - np.array([row, column])[:, None, None]))
    )
    assert -1e-3 < error.min() <= error.max() < 1.5


def test_marching_goes_around_walls_and_can_stop_early():
    cost, start = np.ones((41, 41)), np.full((41, 41), np.inf)
    cost[20, :30], start[10, 0] = np.inf, 0
    assert march(cost, start)[30, 0] == pytest.approx(2 * math.hypot(10, 30), rel=0.06)
    early = march(cost, start, stop_at=(10, 5), overshoot=2)
    assert early[10, 7] == 7 and early[10, 9] == np.inf


def test_interpolation_ignores_walls():
    field = np.array([[0, 1], [np.inf, np.inf]], np.float32)
    assert interpolate(field, 0.5, 0.25) == 0.25
    assert interpolate(field, 5.0, 5.0) == np.inf


@pytest.mark.parametrize(
    ("name", "category"),
    [("Couch ", "sofa"), ("TV", "tv_monitor"), ("potted plant", "plant"), ("tv monitor", "tv_monitor")],
)
def test_names_join_whatever_their_case_and_spacing(name, category):
    assert CATEGORIES[category_index(name)] == category


def test_each_category_is_itself_and_other_names_are_none():
    assert [category_index(name) for name in CATEGORIES] == list(range(21))
    assert category_index("wall") == -1


def test_detections_refuse_soft_masks_and_uneven_lengths():
    with pytest.raises(ValueError, match="bool"):
        Detections(np.zeros((1, 2, 2)), ["bed"], np.ones(1))
    with pytest.raises(ValueError, match="1 masks, 2 categories"):
        Detections(np.zeros((1, 2, 2), bool), ["bed", "bed"], np.ones(1))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(HeightnavError, match="frontier_greedy, oracle"):
        registry.load("policy", "nope")
