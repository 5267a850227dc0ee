"""These run wherever habitat-sim is installed."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import SMALL, TWO_HOUSES, command, data_in, make_env, rows_in, run

from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.plugin.stand_in import has_habitat_sim
from habitat_heightnav.training.policies.floor_plans import OPAQUE, load_plans

pytestmark = pytest.mark.skipif(not has_habitat_sim(), reason="habitat-sim is not installed")
HABITAT_SIM = "heightnav/simulator=habitat_sim"


@pytest.fixture(params=["generated", "reference"])
def data(request):
    return [TWO_HOUSES] if request.param == "generated" else data_in(request.getfixturevalue("reference_house"))


@pytest.mark.parametrize("policy", ["frontier_greedy", "oracle", "seeker"])
def test_the_stock_command_scores_as_the_embedded_simulator_does(data, policy):
    settings = [*data, f"heightnav/policy={policy}", "heightnav.episodes=12", "heightnav.camera.height_m=0.28"]
    stock = [sys.executable, "-m", "habitat_baselines.run", "--config-name=heightnav/objectnav"]
    command(*settings, *SMALL, HABITAT_SIM, "heightnav.out=real", program=stock)
    real, embedded = (np.mean([row["success"] for row in rows]) for rows in (rows_in("real"), run(*settings)))
    assert abs(real - embedded) <= 0.1
    assert all(abs(row["lens_height_m"] - 0.28) < 0.02 for row in rows_in("real"))


def test_both_simulators_show_the_same_from_the_height_asked_for(data):
    views = []
    for simulator in ([], [HABITAT_SIM]):
        with make_env(*data, *simulator, "heightnav.camera.height_m=0.28", "heightnav.camera.hfov_deg=69.4") as env:
            env.reset()
            env.step("turn_left")
            views.append(env.step("look_down"))
            assert env.sim.get_agent_state().sensor_states["semantic"].position[1] == pytest.approx(0.28, abs=0.02)
    ours, real = views
    assert ours["camera_pose"] == pytest.approx(real["camera_pose"], abs=1e-3)
    assert np.mean(np.abs(ours["depth"] - real["depth"]) * 4.5 < 0.01) > 0.99
    assert np.mean(ours["semantic"] == real["semantic"]) > 0.99
    assert np.abs(ours["rgb"].astype(int) - real["rgb"]).mean() < 6
    assert (ours["instance_categories"] == real["instance_categories"]).all()


def test_frames_from_habitat_sim_are_labelled_and_repeat(data):
    for out in ("first", "second"):
        command("collect", "--out", out, "--splits", "val", "--frames", 6, "--heights", 0.28, 0.88, HABITAT_SIM, *data)
    low, high, again = (open_labelled(Path(path)) for path in ("first/val/0.28", "first/val/0.88", "second/val/0.88"))
    assert high.digest == again.digest and all(record.labels for record in high.records)
    bottom_m = np.array([record.read_depth_m((480, 640))[-1] for record in low.records])
    assert np.percentile(bottom_m, 90) * 239.5 / low.camera((480, 640)).focal_px == pytest.approx(0.28, abs=0.01)


def test_policies_train_on_floor_plans_from_habitat_sim(data):
    tiny = ["views=80", "semexp.ppo.steps=400", "semexp.ppo.envs=4", "semexp.ppo.rollout=4"]
    command("train", "semexp", *tiny, "habitat.dataset.split=val", HABITAT_SIM, *data)
    plans = load_plans(next(Path("runs/weights/stages").glob("plans-*")))
    assert Path("runs/weights/semexp.pth").exists()
    assert all(0.02 < np.mean(plan.cells & OPAQUE > 0) < 0.3 and plan.in_reach.any() for plan in plans)


def test_both_simulators_give_the_same_ring_and_top_down_maps(data):
    sensors = [
        f"+habitat/task/lab_sensors@habitat.task.lab_sensors.{name}_top_down_sensor={name}_top_down_sensor"
        for name in ("true", "vpn")
    ]
    views = []
    for simulator in ([], [HABITAT_SIM]):
        with make_env(
            *data, *SMALL, *simulator, *sensors, "heightnav/ring=eight", "heightnav.camera.height_m=0.28"
        ) as env:
            env.reset()
            views.append([env.step(action) for action in ("turn_left", "look_down")][-1])
    ours, real = views
    for view in range(8):
        assert np.mean(np.abs(ours[f"ring{view}_depth"] - real[f"ring{view}_depth"]) < 0.02) > 0.97
        assert np.mean(ours[f"ring{view}_semantic"] == real[f"ring{view}_semantic"]) > 0.97
    assert np.mean(ours["true_top_down"] == real["true_top_down"]) > 0.99
    assert np.mean(ours["vpn_top_down"] == real["vpn_top_down"]) > 0.8


def test_vpn_collects_navigates_and_explores_on_habitat_sim():
    house = ["habitat.dataset.content_scenes=[val000]", HABITAT_SIM]
    command("collect", "--cross-view", "--out", "views", "--splits", "val", "--frames", 12, "--heights", 0.28, *house)
    command("score", "vpn_any_height", "--data", "views")
    assert pd.read_csv("runs/scores-val/top_down.csv").pixel_accuracy[0] > 65
    rows = run(*house, "heightnav/map=vpn", "heightnav.episodes=3", "heightnav.camera.height_m=0.28")
    assert sum(row["success"] for row in rows) >= 2
    short = [*house, "heightnav.episodes=4", "habitat.environment.max_episode_steps=60"]
    ours_m2, true_m2 = (
        sum(row["coverage.m2"] for row in run(*short, f"heightnav/policy={name}", out=name, config="heightnav/explore"))
        for name in ("explore_vpn", "explore_truth")
    )
    assert ours_m2 > 0.82 * true_m2 > 8
