"""SemExp, PEANUT and Frontier, and what all policies share."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from driving import drive
from hypothesis import given
from hypothesis import strategies as st
from running import TWO_HOUSES, data_in, run
from scenes import FLAT, look

from habitat_heightnav.agents.agent import Agent
from habitat_heightnav.agents.networks.window import Window
from habitat_heightnav.agents.published.frontier import Frontier, candidates
from habitat_heightnav.agents.published.peanut import Peanut
from habitat_heightnav.agents.published.semexp import SemExp
from habitat_heightnav.agents.scores import ScoreRule, Sieve
from habitat_heightnav.agents.seeker.policy import Seeker
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Detections
from habitat_heightnav.core.geometry import Body, Pose
from habitat_heightnav.mapping.semantic_map import SemanticMap
from habitat_heightnav.planning.planner import Costs
from habitat_heightnav.planning.route import Route
from habitat_heightnav.results.store import Run
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter
from habitat_heightnav.segmentation.named import LowerBound

POLICIES = {"semexp": SemExp, "peanut": Peanut, "frontier": Frontier, "seeker": Seeker}


@pytest.mark.parametrize("height_m", [0.28, 1.18])
@pytest.mark.parametrize("policy", POLICIES.values())
def test_each_finds_the_screen_on_its_own_side_of_the_wall(policy, height_m):
    end = drive(FLAT, Pose(2, 1.8, 0.3), "tv_monitor", height_m, policy=policy).stopped_at
    assert end.y_m > 2.6 and np.linalg.norm(np.clip(end.xy_m, (1.5, 2.55), (2.5, 2.6)) - end.xy_m) < 0.95


@pytest.mark.parametrize("name", POLICIES)
def test_each_runs_on_the_reference_house_and_stores_its_weights(name, reference_house):
    rows = run(f"heightnav/policy={name}", "heightnav.episodes=3", *data_in(reference_house))
    assert sum(row["success"] for row in rows) >= 2
    assert len(Run(Path("run")).manifest["weights"]) == 1


@pytest.mark.parametrize("name", ["semexp", "seeker"])
def test_rows_do_not_depend_on_the_number_of_envs(name):
    settings = [TWO_HOUSES, f"heightnav/policy={name}", "heightnav/segmenter=any_height", "heightnav.episodes=2"]
    settings.append("habitat.environment.max_episode_steps=60")
    assert run(*settings) == run(*settings, "habitat_baselines.num_environments=2", out="two")


def test_the_example_policy_navigates(monkeypatch, flat):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "examples/widest_frontier")
    rows = run("heightnav.policy.name=widest_frontier.WidestFrontier", *data_in(flat))
    assert [row["success"] for row in rows] == [1, 1, 1]


def seeing(target, **boxes):
    """A situation whose map holds these categories, each in a list of (row, column, rows, columns)."""
    agent = Agent(GroundTruthSegmenter(), SemExp)
    agent.reset(target)
    agent.act(look(FLAT, Pose(1, 1.2, math.pi), 0.88))
    on = SemanticMap.blank(np.zeros(2, int), (60, 60))
    for name, own in boxes.items():
        for row, column, rows, columns in own:
            on.categories[category_index(name), row : row + rows, column : column + columns] = 1
    return replace(agent.situation, map=on)


def test_each_has_its_own_rule_for_a_target():
    now = seeing("sofa", sofa=[(5, 5, 1, 1), (20, 20, 8, 8), (40, 40, 5, 5)], bed=[(20, 20, 8, 3)])
    assert SemExp().accept(now).sum() == 1 + 64 + 25
    assert Frontier().accept(now).sum() == 64
    kept = Peanut().accept(now)
    assert not kept[5, 5] and not kept[20:28, 20:23].any() and kept[23, 25] and kept[42, 42]
    assert Peanut().accept(seeing("tv_monitor", tv_monitor=[(5, 5, 1, 6)])).sum() == 6


def test_frontiers_rank_by_size_with_a_bonus_for_near_ones():
    on = SemanticMap.blank(np.array([-100, -100]), (200, 200))
    on.explored[20:180, 50:150] = True
    walkable = on.explored.copy()
    walkable[[20, 179]] = walkable[:, [50, 149]] = False
    walkable[20, 90:110] = walkable[179, 95:106] = walkable[95:110, 50] = walkable[98:102, 149] = True
    ranked = candidates(on, walkable, (0.0, 0.0))
    assert [cells.sum() for cells, _ in ranked] == [15, 20, 11]  # The 15 are 2.5 m away, and 4 cells are too few.
    assert ranked[0][1] == pytest.approx((0.1, -2.5))
    assert [cells.sum() for cells, _ in candidates(on, walkable, (0.0, -1.0))] == [20, 11]


class Doubting:
    def __init__(self):
        self.thresholds, self.least = {"sofa": 0.6, "bed": 0.96}, None

    def down_to(self, score):
        self.least = score
        return self


def test_scores_are_judged_by_the_policy_or_else_by_the_segmenter():
    found = Detections(np.ones((4, 1, 1), bool), ["sofa", "sofa", "bed", "bed"], np.array([0.6, 0.97, 0.92, 0.96]))

    def mapped(policy):
        return Sieve(Doubting(), policy.score_rule)(found, "sofa")[0].scores.round(2).tolist()

    assert mapped(Peanut(threshold="published")) == [0.96]
    assert mapped(SemExp(threshold="Published")) == [0.97, 0.92, 0.96]
    assert mapped(Frontier(threshold=0.5)) == mapped(Seeker()) == [0.6, 0.97, 0.96]
    calibrated = Sieve(segmenter := Doubting(), ScoreRule(doubtful=0.3))(found, "sofa")[1].scores
    assert segmenter.least == 0.3
    assert calibrated[3] == pytest.approx(0.9) and calibrated[1] > 0.97 and calibrated[0] < calibrated[2] < 0.9


def test_a_lowered_segmenter_adds_doubtful_detections_and_leaves_the_original_alone():
    segmenter, frame = LowerBound(), look(FLAT, Pose(2, 1.8, -0.5), 0.88)
    sure, more = segmenter.segment(frame), segmenter.down_to(0.01).segment(frame)
    assert len(more.masks) > len(sure.masks) == len(segmenter.segment(frame).masks)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (partial(SemExp, threshold=95), "below 1"),
        (partial(SemExp, threshold="0,9"), "decimal point"),
        (partial(Peanut, target_rule="best"), "own or seeker"),
        (partial(Peanut, target_rule="seeker", threshold=0.9), "takes no threshold"),
        (partial(Seeker, without=["look"]), "no part 'look'"),
    ],
)
def test_wrong_options_are_refused(policy, message):
    with pytest.raises(HeightnavError, match=message):
        policy()


def test_a_target_that_a_network_does_not_know_is_refused_but_seeker_does_without():
    with pytest.raises(HeightnavError, match="not for table"):
        drive(FLAT, Pose(1, 1.2, 0), "table", 0.88, policy=SemExp)
    assert drive([*FLAT, ("table", (6, 4, 0), (7, 5, 0.7))], Pose(1, 1.2, 0), "table", 0.88, policy=Seeker).stopped_at


@given(st.integers(0, 89), st.integers(0, 69), st.integers(1, 7), st.floats(-2, 5), st.floats(-2, 5))
def test_a_cell_is_drawn_where_the_window_says_it_is(row, column, pool, x_m, y_m):
    on, window = SemanticMap.blank(np.array([-20, 10]), (90, 70)), Window((x_m, y_m), 24, pool)
    on.obstacle[row, column] = True
    cell_m, image = on.to_metres(np.array([row, column])), window.draw(on, [on.obstacle, None])
    beyond_m = np.abs(cell_m - (x_m, y_m)).max() - 12 * pool * 0.05
    assert not image[1].any() and (abs(beyond_m) < 0.08 or image.sum() == (beyond_m < 0))
    for down, across in np.argwhere(image[0]):
        assert window.point_m((down + 0.5) / 24, (across + 0.5) / 24) == pytest.approx(
            cell_m, abs=0.05 * (pool / 2 + 1)
        )
        assert window.spread(on, image[0].astype(np.float32))[row, column] >= 0.25


def test_a_route_is_kept_until_its_way_is_blocked_or_a_goal_is_added():
    def grids(margin, *walls):
        obstacle, goal_m = np.zeros((80, 80), bool), np.full((80, 80), np.inf, np.float32)
        goal_m[70, 40] = 0
        for wall in walls:
            obstacle[wall] = True
        obstacle = np.pad(obstacle, margin)
        costs = Costs(obstacle, obstacle, ~obstacle, 0.05, Body())
        return costs.per_cell, np.pad(goal_m, margin, constant_values=np.inf), (-margin, -margin)

    route = Route.plan(*grids(0), (10, 40), 1.0)
    assert route.serves(*grids(7, np.s_[40, :20]), (22, 47))
    assert not route.serves(*grids(7, np.s_[40, :38]), (22, 47))
    per_cell, goal_m, origin = grids(0)
    goal_m[12, 30] = 0
    assert not route.serves(per_cell, goal_m, origin, (10, 40))
