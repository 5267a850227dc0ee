"""The agent on plain arrays."""

import math
import subprocess
import sys

import numpy as np
import pytest
from driving import drive
from scenes import FLAT, look

from habitat_heightnav.agents.agent import Agent
from habitat_heightnav.agents.frontier_greedy import FrontierGreedy
from habitat_heightnav.core.geometry import Action, Pose
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter


@pytest.mark.parametrize("height_m", [0.28, 0.88, 1.18])
def test_it_stops_near_the_target_and_keeps_its_margin(height_m):
    end, collisions, room_m, _ = drive(FLAT, Pose(2, 1.8, 0.3), "tv_monitor", height_m)
    assert 0.6 < np.linalg.norm(np.clip(end.xy_m, (1.5, 2.55), (2.5, 2.6)) - end.xy_m) < 0.95
    assert collisions == 0 and room_m >= 0.28


def test_it_does_not_stop_behind_the_wall_of_a_target_that_it_has_mapped():
    agent = Agent(GroundTruthSegmenter(), FrontierGreedy)
    agent.reset("tv_monitor")
    agent.act(look(FLAT, Pose(2, 4.5, -math.pi / 2), 0.88))
    assert all(agent.act(look(FLAT, Pose(2, 2.0, turn * math.pi / 6), 0.88)) != Action.STOP for turn in range(30))
    assert agent.act(look(FLAT, Pose(2, 3.3, 0), 0.88)) == Action.STOP


def test_it_recovers_from_an_obstacle_that_it_cannot_see():
    end, collisions, *_ = drive(FLAT, Pose(1, 1.2, 0), "sofa", 0.88, invisible=[("glass", (2.3, 0, 0), (2.35, 1.5, 2))])
    assert collisions > 0 and end.x_m > 3


def test_it_never_claims_a_target_that_it_has_not_seen():
    assert drive(FLAT, Pose(1, 1.2, 0), "toilet", 0.88)[0] is None


def test_the_lower_layers_load_without_habitat_or_torch():
    modules = ["agents.agent", "agents.frontier_greedy", "houses.dataset", "results.report", "cli.main"]
    code = (
        "".join(f"import habitat_heightnav.{name}\n" for name in modules)
        + "import sys; print({'habitat', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
