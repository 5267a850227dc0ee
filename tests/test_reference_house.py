"""The embedded simulator against recordings from habitat-sim, and the agents on that house."""

import json

import imageio.v3 as imageio
import numpy as np
import pytest
from running import data_in, make_env, run

NAVMESH = "heightnav.camera.above=navmesh"


def truth(house, name):
    return json.loads((house / "truth" / f"{name}.json").read_text())


@pytest.mark.parametrize("height_m", [0.28, 0.88, 1.18])
def test_frames_agree(reference_house, height_m):
    with make_env(*data_in(reference_house), NAVMESH, f"heightnav.camera.height_m={height_m}") as env:
        env.reset()
        for number, pose in enumerate(truth(reference_house, "poses")):
            env.sim.set_agent_state(pose["position"], pose["rotation"], reset_sensors=False)
            seen, stem = env.sim.get_sensor_observations(), f"{reference_house}/truth/frames/{number}_{height_m}"
            assert np.mean(np.abs(seen["depth"] - imageio.imread(f"{stem}_depth.png") / 1000) < 0.01) > 0.995
            assert np.mean(seen["semantic"] == imageio.imread(f"{stem}_instance.png")) > 0.995
            assert np.abs(seen["rgb"].astype(int) - imageio.imread(f"{stem}_rgb.jpg")).mean() < 6


def test_geodesics_agree(reference_house):
    with make_env(*data_in(reference_house)) as env:
        errors = [
            env.sim.geodesic_distance(pair["a"], pair["b"]) / pair["metres"] - 1
            for pair in truth(reference_house, "geodesics")
        ]
    assert np.mean(np.abs(errors) < 0.05) >= 0.95


def test_walks_without_a_collision_agree(reference_house):
    walks = [walk for walk in truth(reference_house, "walks") if not any(step["collided"] for step in walk["steps"])]
    assert len(walks) == 19
    with make_env(
        *data_in(reference_house), NAVMESH, "heightnav.camera.width_px=32", "heightnav.camera.height_px=24"
    ) as env:
        for walk in walks:
            env.current_episode = env.episodes[int(walk["episode_id"])]
            env.reset()
            for step in walk["steps"]:
                observations = env.step(step["action"])
                assert observations["gps"] == pytest.approx(step["gps"], abs=1e-3)
                assert np.cos(observations["compass"] - step["compass"]) == pytest.approx(1)
            if abs(walk["steps"][-1]["distance_to_goal"] - 0.1) > 0.025:
                assert env.get_metrics()["success"] == walk["success"]
                assert env.get_metrics()["spl"] == pytest.approx(walk["spl"], abs=0.03)


def test_frontier_greedy_solves_it_at_three_heights(reference_house):
    rows = [
        row
        for h in (0.28, 0.88, 1.18)
        for row in run(*data_in(reference_house), f"heightnav.camera.height_m={h}", out=f"h{h}")
    ]
    assert len(rows) == 90
    assert np.mean([row["success"] for row in rows]) >= 0.97
    assert np.mean([row["spl"] for row in rows]) >= 0.70


def test_the_oracle_solves_all_of_it(reference_house):
    assert [row["success"] for row in run(*data_in(reference_house), "heightnav/policy=oracle")] == [1] * 30
