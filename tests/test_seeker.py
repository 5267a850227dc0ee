"""Seeker's rule for a target, against segmenters that err in set ways."""

import math
from functools import partial

import numpy as np
import pytest
from driving import drive
from hypothesis import given
from hypothesis import strategies as st
from scenes import FLAT, look
from scipy.special import logit

from habitat_heightnav.agents.agent import Agent
from habitat_heightnav.agents.published.semexp import SemExp
from habitat_heightnav.agents.seeker.evidence import Evidence
from habitat_heightnav.agents.seeker.policy import Seeker
from habitat_heightnav.agents.seeker.prospects import best_gateway
from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.frame import Detections
from habitat_heightnav.core.geometry import Action, Pose
from habitat_heightnav.mapping.points import points_of, project
from habitat_heightnav.planning.travel import travel_m

START = Pose(1, 1.2, 0)
FLOOR, SCREEN, COUCH, CHAIR, BIN = 1, 8, 9, 11, 12
WITH_BIN = [*FLAT, ("bin", (3.6, 1.9, 0), (4.1, 2.4, 0.8))]


class Scripted:
    """Gives one name to some instances, each with the score that its function has for the frame."""

    uses_ground_truth, categories = True, CATEGORIES

    def __init__(self, name, scores):
        self._name, self._scores = name, scores

    def segment(self, frame):
        masks = frame.truth.instance_ids == np.array(list(self._scores))[:, None, None]
        scores = np.array([score(frame) for score in self._scores.values()])
        return Detections(masks, [self._name] * len(masks), scores).only((scores > 0) & (masks.sum((1, 2)) > 20))


def always(score):
    return lambda frame: score


def from_the_start(score):
    return lambda frame: score * (math.dist(frame.pose.xy_m, START.xy_m) < 0.3)


def near(drove, instance):
    _, low, high = WITH_BIN[instance - 1]
    return drove.stopped_at and math.dist(np.clip(drove.stopped_at.xy_m, low[:2], high[:2]), drove.stopped_at.xy_m) < 1


def search(segmenter, policy=Seeker, target="chair", **options):
    return drive(WITH_BIN, START, target, 0.28, policy=policy, segmenter=segmenter, **options)


def test_one_false_detection_ends_the_published_search_but_not_with_our_rule():
    segmenter = Scripted("chair", {BIN: from_the_start(0.95), CHAIR: always(0.99)})
    assert near(search(segmenter, SemExp), BIN)
    assert near(search(segmenter, partial(Seeker, without="evidence")), BIN)
    assert near(search(segmenter), CHAIR)
    assert near(search(segmenter, partial(SemExp, target_rule="seeker")), CHAIR)


def test_it_gives_up_a_target_that_later_looks_do_not_confirm():
    segmenter = Scripted("chair", {BIN: from_the_start(0.988), CHAIR: always(0.99)})
    assert near(search(segmenter), CHAIR)
    assert near(search(segmenter, partial(Seeker, without="misses")), BIN)


def test_it_looks_again_at_a_doubtful_object_that_is_off_its_way():
    segmenter = Scripted("chair", {CHAIR: lambda frame: 0.99 if frame.pose.x_m > 5 else 0.9})
    looked, passed = (
        drive(FLAT, Pose(3.6, 4, 0), "chair", 0.28, policy=partial(Seeker, without=without), segmenter=segmenter)
        for without in ((), "looks")
    )
    assert near(looked, CHAIR) and len(looked.actions) <= len(passed.actions)


def test_the_floor_does_not_pass_for_a_chair():
    assert near(search(Scripted("chair", {FLOOR: always(0.98), CHAIR: always(0.98)})), CHAIR)


@pytest.mark.parametrize(("target", "fits"), [("sofa", True), ("chair", False), ("tv_monitor", False)])
def test_a_shape_that_the_category_cannot_have_counts_against_it(target, fits):
    agent, beliefs = Agent(Scripted(target, {COUCH: always(0.98)}), Seeker), []
    agent.reset(target)
    agent.act(look(FLAT[:6] + FLAT[9:11] + FLAT[8:9], Pose(4.7, 3.2, -math.pi / 2), 0.28))
    for without in ([], ["geometry"]):
        (evidence := Evidence(without)).update(agent.situation)
        beliefs += [instance.belief for instance in evidence.instances]
    assert beliefs == pytest.approx([logit(0.98)] * 2) if fits else beliefs[0] <= beliefs[1] - 3


def test_it_settles_for_a_weak_sighting_only_when_nothing_better_is_left():
    segmenter = Scripted("chair", {BIN: always(0.4)})
    drove = search(segmenter)
    assert near(drove, BIN) and len(drove.actions) > 50
    assert near(search(segmenter, steps=70), BIN)
    assert search(segmenter, partial(Seeker, without="patience"), steps=120).stopped_at is None


def test_with_doubtful_scores_it_still_stops_on_the_side_of_the_wall_that_the_screen_is_on():
    drove = search(Scripted("tv_monitor", {SCREEN: always(0.97)}), target="tv_monitor")
    assert near(drove, SCREEN) and drove.stopped_at.y_m > 2.6


def test_a_high_camera_looks_down_at_floor_that_it_has_not_seen_and_comes_back_level():
    low, high = (drive(FLAT, START, "chair", height_m, policy=Seeker).actions for height_m in (0.28, 1.4))
    assert Action.LOOK_DOWN not in low
    assert high.count(Action.LOOK_DOWN) == high.count(Action.LOOK_UP) > 0


def test_a_low_camera_looks_up_at_what_rises_out_of_its_view():
    boxes = [*FLAT[:7], ("TV ", (1.5, 2.55, 1.2), (2.5, 2.6, 1.7))]
    drove = drive(
        boxes,
        Pose(2, 4.7, -math.pi / 2),
        "tv_monitor",
        0.28,
        policy=Seeker,
        segmenter=Scripted("tv_monitor", {SCREEN: always(0.99)}),
    )
    assert drove.actions.index(Action.LOOK_UP) + 1 == drove.actions.index(Action.LOOK_DOWN)


def test_the_chance_behind_a_wall_counts_for_the_door_that_leads_to_it():
    explored, walkable, chance = np.zeros((80, 80), bool), np.ones((80, 80), bool), np.full((80, 80), 1e-6, np.float32)
    explored[:, :40], walkable[:70, 40:44] = True, False
    explored[:10, 30:40] = False  # A nook that is nearer, and right beside the likely place.
    chance[:10, 46:56] = 1
    away_m = travel_m(walkable.repeat(2, 0).repeat(2, 1), (40, 40), 0.05)[::2, ::2].copy()
    row, column = best_gateway(chance, explored, away_m)
    assert row >= 68 and column == 39


@given(st.floats(0.2, 1.3), st.floats(-0.6, 0.6), st.floats(-3, 3))
def test_points_lie_on_their_surface_and_project_back_to_it(height_m, pitch_rad, yaw_rad):
    frame = look(FLAT, Pose(4.5, 1.7, yaw_rad), height_m, pitch_rad)
    assert np.abs(points_of(frame, frame.truth.instance_ids == FLOOR, 100)[:, 2]).max(initial=0) < 0.01
    points_m = points_of(frame, np.ones((120, 160), bool), 100)
    pixels, depth_m, inside = project(frame, points_m)
    assert inside.all() and depth_m == pytest.approx(frame.depth_m[pixels], abs=1e-4)
