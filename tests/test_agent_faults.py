"""Whatever a robot's sensors report, an agent answers with an action."""

import math
from dataclasses import replace

import numpy as np
import pytest
from driving import drive
from scenes import FLAT, look, renderer_of

from habitat_heightnav.agents.agent import Agent
from habitat_heightnav.agents.coverage.explorer import Explorer
from habitat_heightnav.agents.coverage.lattice import Move
from habitat_heightnav.agents.maps import MapSource
from habitat_heightnav.core import registry
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Detections, Frame, GroundTruth
from habitat_heightnav.core.geometry import Action, Body, Camera, Pose
from habitat_heightnav.core.top_down import ring_yaws_rad
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter
from habitat_heightnav.segmentation.named import AnyHeight
from habitat_heightnav.topdown.model import Vpn

POLICIES = ["frontier_greedy", "semexp", "peanut", "frontier", "seeker"]
START, LOST = Pose(1, 1.2), Pose(math.nan, math.inf, math.nan)


def noisy_depth(frame, rng):
    return replace(frame, depth_m=frame.depth_m * rng.normal(1, 0.01, frame.depth_m.shape).astype(np.float32))


def depth_with_nans(frame, rng):
    holes = rng.random(frame.depth_m.shape) < rng.choice([0.05, 1], p=[0.9, 0.1])
    return replace(frame, depth_m=np.where(holes, np.float32("nan"), frame.depth_m))


def lost_pose(frame, rng):
    return replace(frame, pose=LOST) if rng.random() < 0.3 and frame.pose != START else frame


def drift(frame, rng):
    x_m, y_m = frame.pose.xy_m
    return replace(frame, pose=Pose(1.02 * x_m + rng.normal(0, 0.005), y_m + 0.03 * x_m, frame.pose.yaw_rad + 0.02))


def blank(frame, rng, share=0.2):
    if rng.random() >= share:
        return frame
    nothing = replace(frame.truth, instance_ids=0 * frame.truth.instance_ids)
    return replace(
        frame, rgb=0 * frame.rgb, depth_m=np.full_like(frame.depth_m, rng.choice([0, np.nan])), truth=nothing
    )


def wild(frame, rng):
    depth_m = rng.choice([0, -1, np.nan, np.inf, -np.inf, 1e-30, 1e30, 0.6, 4.9], frame.depth_m.shape)
    pose = Pose(*np.add([*frame.pose.xy_m, frame.pose.yaw_rad], rng.normal(0, 2, 3))) if rng.random() < 0.8 else LOST
    frame = replace(frame, ring=[replace(wild(view, rng), pose=pose) for view in frame.ring], pose=pose)
    return replace(frame, depth_m=depth_m.astype(np.float32)) if rng.random() < 0.5 else blank(frame, rng, 0.5)


@pytest.mark.parametrize("fault", [noisy_depth, depth_with_nans, lost_pose, drift, blank])
@pytest.mark.parametrize("policy", ["frontier_greedy", "seeker"])
def test_an_agent_reaches_its_target_through_a_mild_fault(policy, fault):
    rng = np.random.default_rng(0)
    end = drive(FLAT, START, "chair", 0.28, policy=registry.load("policy", policy), sense=lambda own: fault(own, rng))
    assert end.stopped_at is not None and math.dist(end.stopped_at.xy_m, (7.65, 4.65)) < 1.5


class Erratic:
    categories = ("chair", "sofa")

    def __init__(self):
        self._rng = np.random.default_rng(0)

    def segment(self, frame):
        masks = self._rng.random((3, *frame.depth_m.shape)) < self._rng.choice([0, 0.001, 0.5, 1], (3, 1, 1))
        return Detections(masks, ["chair", "chair", "sofa"], self._rng.choice([0, 0.5, 0.95, 1, np.nan], 3))


def ringed(renderer, pose):
    camera, table = Camera(0.28, 0.0, math.pi / 2, 120, 120), np.full(len(FLAT) + 1, -1, np.int8)
    views = [look(FLAT, pose.turned(yaw_rad), 0.28, renderer=renderer) for yaw_rad in ring_yaws_rad(4)]
    ring = [
        Frame(
            own.rgb[:, 20:140], own.depth_m[:, 20:140], camera, own.pose, GroundTruth(np.zeros((120, 120), int), table)
        )
        for own in views
    ]
    return replace(views[0], ring=ring)


@pytest.mark.parametrize(
    ("policy", "segmenter", "source"),
    [(policy, segmenter, "depth") for policy in POLICIES for segmenter in (GroundTruthSegmenter, Erratic)]
    + [("seeker", AnyHeight, "fused"), ("peanut", Erratic, "vpn")],
)
def test_nonsense_neither_crashes_nor_hangs_an_agent(policy, segmenter, source):
    source = MapSource(source, None if source == "depth" else Vpn())
    agent = Agent(segmenter(), registry.load("policy", policy), max_steps=60, map_source=source)
    rng, renderer, pose = np.random.default_rng(1), renderer_of(FLAT), START
    agent.reset("chair")
    for _ in range(60):
        action = agent.act(wild(ringed(renderer, pose), rng))
        assert action in set(Action)
        pose = Body().after(pose, action)


@pytest.mark.parametrize("policy", ["explore_vpn", "explore_imitation"])
def test_nonsense_does_not_crash_an_explorer(policy):
    explorer, rng = Explorer(registry.load("policy", policy)), np.random.default_rng(2)
    frame = ringed(renderer_of(FLAT), START)
    assert {explorer.act(wild(frame, rng)) for _ in range(30)} <= set(Move)


def test_a_pose_in_the_wrong_units_is_refused_before_the_map_fills_the_memory():
    agent, frame = Agent(GroundTruthSegmenter(), registry.load("policy", "seeker")), look(FLAT, START, 0.28)
    agent.act(frame)
    for beyond in (
        replace(frame, pose=Pose(1000, 1200)),
        replace(frame, camera=replace(frame.camera, max_depth_m=5e3)),
    ):
        with pytest.raises(HeightnavError, match="300 m across"):
            agent.act(beyond)
    assert agent.act(frame) in set(Action)


@pytest.mark.parametrize("wrong", [{"height_m": math.nan}, {"hfov_rad": 79}, {"min_depth_m": 500}])
def test_an_impossible_camera_is_refused(wrong):
    with pytest.raises(ValueError, match="metres and radians"):
        Camera(**{"height_m": 0.28, **wrong})
