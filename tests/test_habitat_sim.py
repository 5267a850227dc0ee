"""These run wherever habitat-sim is installed."""

import sys

import numpy as np
import pytest
from running import SMALL, TWO_HOUSES, command, data_in, make_env, rows_in, run

from habitat_heightnav.plugin.stand_in import has_habitat_sim

pytestmark = pytest.mark.skipif(not has_habitat_sim(), reason="habitat-sim is not installed")
HABITAT_SIM = "heightnav/simulator=habitat_sim"


@pytest.fixture(params=["generated", "reference"])
def data(request):
    return [TWO_HOUSES] if request.param == "generated" else data_in(request.getfixturevalue("reference_house"))


@pytest.mark.parametrize("policy", ["frontier_greedy", "oracle"])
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
