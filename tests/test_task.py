"""The task, its cameras and its sensors, through Habitat's own interfaces."""

import math
import sys

import numpy as np
import pytest
from running import SMALL, command, data_in, make_env
from scenes import NAVMESH_M

from habitat_heightnav.core.categories import CATEGORIES, category_index
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.plugin import HabitatAgent, load_config
from habitat_heightnav.plugin.conventions import FrameReader, in_episode_frame
from habitat_heightnav.plugin.stand_in import has_habitat_sim

MAP_SENSOR = "+habitat/task/lab_sensors@habitat.task.lab_sensors.semantic_map_sensor=semantic_map_sensor"


def frame_of(env, observations):
    return FrameReader(env.sim.habitat_config)(observations)


@pytest.mark.parametrize(("above", "lens_m"), [("floor", 0.48), ("navmesh", 0.48 + NAVMESH_M)])
def test_the_lens_is_where_it_was_asked_to_be(flat, above, lens_m):
    with make_env(*data_in(flat), *SMALL, "heightnav.camera.height_m=0.48", f"heightnav.camera.above={above}") as env:
        frame = frame_of(env, env.reset())
    assert frame.camera.height_m == pytest.approx(lens_m, abs=1e-3)
    assert frame.depth_m[-1, 80] * 59.5 / frame.camera.focal_px == pytest.approx(lens_m, abs=1e-3)


def test_height_moves_all_cameras_together_and_nothing_else(flat):
    distances = set()
    for height_m in (0.28, 1.18):
        camera = [f"heightnav.camera.{key}" for key in (f"height_m={height_m}", "pitch_deg=-12.5", "hfov_deg=69.4")]
        with make_env(*data_in(flat), *SMALL, *camera) as env:
            for _ in range(2):
                env.reset()
                env.step("look_down")
            assert env.reset()["camera_pose"] == pytest.approx(
                [height_m, math.radians(-12.5), math.radians(69.4)], abs=1e-4
            )
            lenses = env.sim.get_agent_state().sensor_states.values()
            assert [lens.position[1] for lens in lenses] == pytest.approx([height_m] * 3, abs=1e-3)
            assert env.sim.habitat_config.agents.main_agent.height == 0.88
            distances.add(env.get_metrics()["distance_to_goal"])
    assert len(distances) == 1


def test_a_sensor_that_leaves_the_rig_is_refused(flat):
    with pytest.raises(HeightnavError, match=r"semantic_sensor\.position"):
        make_env(*data_in(flat), "habitat.simulator.agents.main_agent.sim_sensors.semantic_sensor.position=[0,1.25,0]")


def test_habitats_conventions_are_converted(flat):
    with make_env(*data_in(flat), *SMALL, "heightnav.camera.height_m=0.28") as env:
        first = frame_of(env, env.reset())
        for action in ("turn_left", "move_forward", "look_up"):
            observations = env.step(action)
        assert in_episode_frame(env.current_episode, [3, 0, -2.2]) == pytest.approx((2, 1))
        frame = frame_of(env, observations)
    assert observations["gps"][1] < 0
    assert (*frame.pose.xy_m, frame.pose.yaw_rad) == pytest.approx(
        (0.25 * math.cos(math.pi / 6), 0.125, math.pi / 6), abs=1e-5
    )
    assert frame.camera.pitch_rad == pytest.approx(math.pi / 6, abs=1e-4)
    assert (first.depth_m[-1, 80], first.depth_m[58, 80]) == (0, np.inf)


def test_goals_join_by_name_and_outrank_the_annotations(flat):
    text = flat / "scenes/flat.semantic.txt"
    text.write_text(text.read_text().replace('"Couch"', '"mystery"').replace('"chair"', '"sofa"'))
    with make_env(*data_in(flat), *SMALL) as env:
        observations = env.reset()
    assert (observations["objectgoal"][0], CATEGORIES[observations["goal_category"][0]]) == (1, "sofa")
    assert np.flatnonzero(observations["instance_categories"] == category_index("sofa")).tolist() == [9]
    assert observations["instance_categories"][8] == category_index("tv_monitor")


def test_the_protocol_is_habitats_own():
    import habitat

    ours, stock = (
        load_config("heightnav/objectnav_hm3d").habitat,
        habitat.get_config("benchmark/nav/objectnav/objectnav_hm3d.yaml").habitat,
    )
    assert ours.environment == stock.environment
    assert (ours.dataset.data_path, ours.dataset.scenes_dir) == (stock.dataset.data_path, stock.dataset.scenes_dir)
    for name in ("distance_to_goal", "success", "spl", "soft_spl"):
        assert ours.task.measurements[name] == stock.task.measurements[name]
    for key in ("type", "turn_angle", "forward_step_size"):
        assert ours.simulator[key] == stock.simulator[key]
    assert ours.simulator.habitat_sim_v0.allow_sliding is stock.simulator.habitat_sim_v0.allow_sliding is False
    ours, stock = ours.simulator.agents.main_agent, stock.simulator.agents.main_agent
    assert (ours.height, ours.radius, ours.max_climb) == (stock.height, stock.radius, stock.max_climb)
    for name in ("rgb_sensor", "depth_sensor"):
        assert dict(ours.sim_sensors[name]) == dict(stock.sim_sensors[name])
    assert "hm3d/v2" in load_config("heightnav/objectnav_hm3d_v2").habitat.dataset.data_path


def test_the_agent_is_a_habitat_agent_and_the_top_down_map_works(flat):
    overrides = [
        *data_in(flat),
        *SMALL,
        "+habitat/task/measurements@habitat.task.measurements.top_down_map=top_down_map",
    ]
    agent = HabitatAgent(load_config(overrides=overrides))
    with make_env(*overrides) as env:
        observations = env.reset()
        agent.reset()
        while not env.episode_over:
            observations = env.step(agent.act(observations))
        metrics = env.get_metrics()
        walkable = env.sim.pathfinder.get_topdown_view(0.1, 0)
    assert metrics["success"] == 1 and metrics["failure"] == ""
    assert metrics["top_down_map"]["map"][metrics["top_down_map"]["agent_map_coord"][0]] > 0
    assert walkable.shape == pytest.approx((52, 112), abs=1)
    assert walkable[4, 48] and not walkable[48, 48]  # The sofa is at low y, which is high z.


@pytest.mark.parametrize("height_m", [0.28, 0.88])
def test_gym_observes_the_map(flat, height_m):
    from habitat.gym import make_gym_from_config

    shuffle = "habitat.environment.iterator_options.shuffle=false"
    env = make_gym_from_config(
        load_config(overrides=[*data_in(flat), *SMALL, MAP_SENSOR, shuffle, f"heightnav.camera.height_m={height_m}"])
    )
    env.reset()
    observations = env.step(1)[0]
    assert env.observation_space["semantic_map"].contains(observations["semantic_map"])
    sofa = np.argwhere(observations["semantic_map"][..., 3 + category_index("sofa")])
    assert ((sofa.min(0) - 120) * 0.05).tolist() == pytest.approx([2.75, -1.2], abs=0.06)
    assert env.reset()["semantic_map"][..., 2].sum() < observations["semantic_map"][..., 2].sum()
    env.close()


@pytest.mark.skipif(has_habitat_sim(), reason="habitat-sim is installed")
def test_the_stand_in_refuses_any_use():
    import magnum

    with pytest.raises(HeightnavError, match="habitat-sim is not installed"):
        magnum.Vector3(0, 0, 0)


def test_a_broken_habitat_sim_shows_its_own_error(tmp_path):
    (tmp_path / "habitat_sim.py").write_text("raise ImportError('libEGL is missing')")
    (tmp_path / "magnum.py").write_text("import habitat_sim")
    assert (
        "libEGL is missing"
        in command("-c", "import habitat_heightnav.plugin", program=[sys.executable], check=False).stderr
    )


def test_other_hydra_programs_load_nothing_of_ours():
    code = "import hydra, sys\nhydra.initialize(version_base=None); hydra.compose()\n"
    code += "print([m for m in sys.modules if m.startswith(('habitat', 'numba'))])"
    assert command("-c", code, program=[sys.executable]).stdout == "[]\n"
