"""The shipped top-down models at work: maps, the sensor, go-to-token and exploration."""

import math
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from running import SMALL, command, data_in, heightnav, make_env, rows_in, run, summary_in

from habitat_heightnav.agents.coverage.explorer import Explorer
from habitat_heightnav.agents.coverage.lattice import CENTRE, SIDE, Move, best_move
from habitat_heightnav.agents.coverage.policies import VpnMap
from habitat_heightnav.agents.maps import Maps, MapSource
from habitat_heightnav.agents.tokens import TokenMap
from habitat_heightnav.core.categories import FLOOR, SCENE_CLASSES, category_index
from habitat_heightnav.core.frame import Frame
from habitat_heightnav.core.geometry import Action, Body, Camera, Pose
from habitat_heightnav.core.top_down import TopDown, offsets_m
from habitat_heightnav.data.cross_view.folders import views_in
from habitat_heightnav.mapping.mapper import Mapper
from habitat_heightnav.mapping.predicted import SECTORS, PredictedMapper
from habitat_heightnav.plugin import HabitatAgent, load_config
from habitat_heightnav.plugin.conventions import FrameReader
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter
from habitat_heightnav.topdown.model import Vpn

HOUSE = ["habitat.dataset.content_scenes=[val000]", "heightnav.ring.side_px=128"]
SENSORS = [
    f"+habitat/task/lab_sensors@habitat.task.lab_sensors.{name}_top_down_sensor={name}_top_down_sensor"
    for name in ("true", "vpn")
]


def prediction(*boxes):
    """Floor, with boxes of a class, a range ahead, a range to the left, and a chance."""
    chances, offsets = np.zeros((48, 48, len(SCENE_CLASSES)), np.float32), offsets_m(48, 7.2)
    for name, ahead_m, left_m, chance in boxes:
        rows, columns = ((offsets > low) & (offsets < high) for low, high in (ahead_m, left_m))
        chances[np.outer(rows, columns), SCENE_CLASSES.index(name)] = chance
    chances[..., FLOOR] = 1 - chances.sum(2)
    return TopDown(chances, SCENE_CLASSES, 7.2)


def test_a_blurred_wall_is_mapped_and_an_object_only_where_a_mask_shows_it():
    seen = prediction(
        ("wall", (1.5, 2.1), (-4, 4), 0.4), ("bed", (-2, -1), (-0.5, 0.5), 0.9), ("sofa", (0, 1), (1, 2), 0.9)
    )
    sighted, mapper = np.zeros(SECTORS, np.uint32), PredictedMapper(Body())
    sighted[150:210] = 1 << category_index("bed")
    mapper.update(Pose(30, 0, 0), prediction(), 0 * sighted)  # So that the map must grow.
    mapper.update(Pose(1, 2, math.pi / 2), seen, sighted)
    m = mapper.map
    line = round(m.to_cell((1, 2))[0]), slice(round(m.to_cell((1, 2))[1]), None)
    assert 1.5 < 0.05 * m.obstacle[line].argmax() < 1.9 and not m.explored[line][45:].any()
    assert m.to_metres(np.argwhere(m.categories[category_index("bed")])).mean(0) == pytest.approx((1, 0.5), abs=0.1)
    assert not m.categories[category_index("sofa")].any()
    assert m.in_reach[tuple(np.rint(m.to_cell((1, 1.6))).astype(int))] == 1 << category_index("bed")


@pytest.mark.parametrize("height_m, ring", [(0.28, "four"), (0.48, "eight"), (1.18, "four")])
def test_the_shipped_model_sees_the_floor_from_any_height(height_m, ring):
    with make_env(*SMALL, *HOUSE, *SENSORS, f"heightnav/ring={ring}", f"heightnav.camera.height_m={height_m}") as env:
        seen = [env.reset() for _ in range(8)]
    true, predicted = (
        np.array([own[name][42:102, 42:102] for own in seen]) for name in ("true_top_down", "vpn_top_down")
    )
    assert np.mean((true == FLOOR) == (predicted == FLOOR)) > 0.82 > np.mean(true == FLOOR)


def test_the_vpn_map_needs_no_depth_sensor():
    overrides = [*SMALL, *HOUSE, "heightnav/map=vpn", "heightnav/policy=seeker", "heightnav.camera.height_m=0.28"]
    agents = [HabitatAgent(load_config(overrides=overrides)) for _ in range(2)]
    with make_env(*overrides) as env:
        seen = env.reset()
        while not env.episode_over:
            action = agents[0].act({name: own for name, own in seen.items() if "depth" not in name})
            assert agents[1].act(seen) == action
            seen = env.step(action)
        assert env.get_metrics()["success"]
    assert all(view.truth is None for view in agents[0].core.situation.frame.ring)


def test_fused_keeps_what_depth_measured_and_fills_in_the_rest():
    with make_env(*SMALL, *HOUSE, "heightnav/map=fused") as env:
        frame = FrameReader(env.sim.habitat_config)(env.reset())
    found, *around = map(GroundTruthSegmenter().segment, [frame, *frame.ring])
    fused, unmeasured = Maps(MapSource("fused", Vpn()), Body()).update(frame, found, around)
    (mapper := Mapper(Body())).map.cover(frame.pose, 12)
    mapper.update(frame, found)
    depth = mapper.map.view(tuple(fused.origin - mapper.map.origin), fused.shape)
    assert (unmeasured == ~depth.explored).all() and (fused.obstacle == depth.obstacle)[depth.explored].all()
    assert (fused.categories == depth.categories)[:, depth.explored].all()
    assert fused.obstacle[unmeasured].any() and fused.explored.sum() > 1.3 * depth.explored.sum()


@pytest.mark.parametrize("source", ["vpn", "fused"])
def test_every_policy_runs_on_the_maps_and_the_cameras_are_reported(source):
    short = [*HOUSE, f"heightnav/map={source}", "heightnav.episodes=1", "habitat.environment.max_episode_steps=30"]
    for policy in ("frontier_greedy", "semexp", "peanut", "frontier", "seeker", "oracle"):
        segmenter = "any_height" if policy in ("peanut", "seeker") else "ground_truth"
        (row,) = run(*short, f"heightnav/policy={policy}", f"heightnav/segmenter={segmenter}", out=f"runs/{policy}")
        assert row["extra_cameras"] == 4 and "1" in row["actions"]
    heightnav("report", "runs")
    assert f"seeker + any_height + {source} map" in pd.read_csv("runs/report/results.csv").method.tolist()
    assert "Extra cameras" in Path("runs/report/report.html").read_text()


@pytest.mark.parametrize(
    "overrides, message",
    [
        (["heightnav/map=vpn", "heightnav/ring=six"], "takes 4 views or a multiple, not 6; set heightnav/ring=four"),
        (["heightnav/map=vpn", "heightnav.ring.hfov_deg=79"], "views of 90 degrees"),
        (["heightnav/map=fused", "heightnav.vpn_weights=nowhere"], "heightnav train vpn_any_height"),
        (["heightnav/policy=explore_random"], "--config-name=heightnav/explore"),
    ],
)
def test_a_run_that_does_not_fit_its_model_is_refused(overrides, message):
    with pytest.raises(SystemExit, match=message):
        run(*overrides)


def test_go_to_token_finds_the_centre_and_drives_around_a_wall():
    beds = ("bed", (2.4, 3.3), (-0.6, 0.6), 1), ("bed", (-3, -2.7), (2.1, 2.4), 1)
    around, pose = TokenMap(prediction(*beds, ("wall", (0.9, 1.2), (-1.5, 0.9), 1))), Pose()
    assert around.locate("Couch") is None and around.locate("bed")[0] < 2.6
    point_m = around.locate("bed", largest=True)
    assert point_m == pytest.approx((2.85, 0), abs=0.05)
    for action in (actions := list(around.drive(point_m)))[:-1]:
        pose = pose.ahead(0.25) if action == Action.FORWARD else pose.turned(math.pi / 6 * (1 if action == 2 else -1))
        assert not (0.75 < pose.x_m < 1.35 and -1.65 < pose.y_m < 1.05)
    assert actions[-1] == Action.STOP and math.dist(pose.xy_m, point_m) < 1.0


def test_the_example_drives_to_the_largest_object_in_view(cross_views):
    (views,) = views_in(cross_views, "val", [0.88])
    sofa = SCENE_CLASSES.index("sofa")
    name = max(views.samples, key=lambda name: np.sum(np.array(views.read(name, "semantic")) == sofa))
    example = [sys.executable, str(Path(__file__).parent.parent / "examples/go_to_token.py")]
    words = command("sofa", 0.88, views.path / f"rgb/{name}.jpg", program=example).stdout.split()
    true_m = offsets_m(144, 7.2)[np.argwhere(views.read(name, "label")[0] == sofa)]
    assert np.hypot(*(true_m - (float(words[3]), float(words[7]))).T).min() < 0.5 and words[-1] == "stop"


def test_algorithm_1_takes_the_first_move_nearest_to_unvisited_floor():
    free, visited = np.zeros((2, SIDE, SIDE), bool)
    free[CENTRE[0], 5:20] = free[10:16, CENTRE[1]] = True
    assert best_move(free, visited) == Move.FORWARD
    visited[:] = True
    assert best_move(free, visited) == Move.DONE
    visited[CENTRE[0], [5, 19]] = False
    assert [best_move(free, visited, heading=heading) for heading in range(4)] == [4, 1, 3, 2]


@pytest.mark.parametrize("heading", range(4))
def test_an_explorer_does_not_go_back_for_a_place_that_it_saw_blocked_from_near(heading):
    """In a corridor, the place behind the start looks free only once the robot has left it."""

    def moves(remember):
        policy = VpnMap(remember=remember)
        policy.model, explorer, pose = Mock(), Explorer(lambda: policy), Pose().turned(-heading * math.pi / 2)
        steps = 0
        for _ in range(12):
            floor = np.zeros((144, 144))
            floor[62 + 5 * steps : 77 + 5 * (steps + (steps > 0)), 66:78] = 1
            policy.model.predict.return_value = Mock(extent_m=7.2, **{"chance_of.return_value": floor})
            move = explorer.act(
                Frame(
                    np.zeros((2, 2, 3), np.uint8),
                    np.ones((2, 2), np.float32),
                    Camera(0.88, width_px=2, height_px=2),
                    pose,
                )
            )
            yield move
            if move == Move.DONE:
                return
            pose, steps = move.from_pose(pose, 0.25), steps + (1 if move == Move.FORWARD else -1)

    assert list(moves(True)) == [Move.FORWARD, Move.DONE]
    assert list(moves(False)) == [Move.FORWARD, Move.BACK, Move.DONE]


def test_coverage_counts_distinct_cells_and_a_blocked_move_changes_nothing(flat):
    import habitat

    overrides = [*data_in(flat), "habitat.environment.iterator_options.shuffle=false"]
    with habitat.Env(load_config("heightnav/explore", overrides)) as env:
        env.reset()  # At (1, 1.2), facing +x, with a wall at x = 0.
        disc = env.get_metrics()["coverage"]["cells"]
        seen = [env.step(move) for move in ("back", "back", "back", "back", "forward", "left_forward")]
        assert [own["gps"][0] for own in seen] == pytest.approx([-0.25, -0.5, -0.75, -0.75, -0.5, -0.5], abs=1e-4)
        assert (seen[-1]["gps"][1], seen[-1]["compass"][0]) == pytest.approx((-0.25, math.pi / 2), abs=1e-4)
        coverage = env.get_metrics()["coverage"]
        assert disc == 37 and 4 * disc < coverage["cells"] < 5 * disc and coverage["blocked"] == 1


def test_the_explorers_are_swept_reported_and_replayed():
    Path("a.yaml").write_text(
        "config: heightnav/explore\nepisodes: 3\nworkers: 1\n"
        "policies: [explore_random, explore_imitation, explore_vpn, explore_truth]\n"
        "overrides:\n- habitat.dataset.content_scenes=[val000]\n- habitat.environment.max_episode_steps=60"
    )
    heightnav("sweep", "a.yaml")
    share = pd.read_csv("runs/a/report/coverage.csv").set_index("method").share
    assert share["explore_truth"] == 100 and share["explore_vpn"] > 80 > share["explore_random"]
    folder = "runs/a/explore_vpn-0.88m"
    assert "success" not in summary_in(folder) and "success" not in rows_in(folder)[0]
    heightnav("replay", folder, rows_in(folder)[0]["key"], "--out", "a.mp4")
    assert Path("a.mp4").stat().st_size > 5000
