"""The ring, the labels from above, and their folders."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
from cross_layouts import save, write_indoor
from hypothesis import given
from hypothesis import strategies as st
from running import SMALL, data_in, heightnav, make_env

from habitat_heightnav.core.categories import FLOOR, SCENE_CLASSES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Pose
from habitat_heightnav.core.name_tables import read_rows
from habitat_heightnav.core.top_down import RING_NAMES, offsets_m, to_grid
from habitat_heightnav.data.cross_view.folders import open_views, views_in
from habitat_heightnav.topdown.networks.geometric import Lift
from habitat_heightnav.training.topdown.feed import Feed
from habitat_heightnav.training.topdown.settings import load_settings, make_card

TRUE_TOP_DOWN = "+habitat/task/lab_sensors@habitat.task.lab_sensors.true_top_down_sensor=true_top_down_sensor"


def class_at(label, ahead_m, left_m):
    row, column = (np.abs(offsets_m(len(label), 7.2) - at).argmin() for at in (ahead_m, left_m))
    return SCENE_CLASSES[label[row, column]]


@given(st.floats(-9, 9), st.floats(-9, 9), st.floats(-4, 4), st.integers(0, 47), st.integers(0, 47))
def test_a_cell_lands_where_its_offsets_say(x_m, y_m, yaw_rad, row, column):
    pose, offsets = Pose(x_m, y_m, yaw_rad), offsets_m(48, 7.2)
    expected_m = pose.ahead(offsets[row]).turned(math.pi / 2).ahead(offsets[column]).xy_m
    across, down = to_grid(pose, 48, 0.15, (1, -2), 0.025) @ (column, row, 1)
    assert (1 + 0.025 * down, -2 + 0.025 * across) == pytest.approx(expected_m, abs=1e-6)


def test_the_true_map_is_metric_and_turns_with_the_agent(flat):
    with make_env(*data_in(flat), *SMALL, TRUE_TOP_DOWN) as env:
        env.reset()  # At (1, 1.2), facing +x.
        label = env.step("move_forward")["true_top_down"]
        assert [class_at(label, *at) for at in [(0, 0), (2.65, -0.9), (2.85, -0.9), (2.85, -0.4)]] == [
            "floor", "floor", "sofa", "floor",
        ]  # fmt: skip
        assert [class_at(label, *at) for at in [(0, 1.3), (0, 2), (-2, 0)]] == ["wall", "floor", "nothing"]
        turned = [env.step("turn_left") for _ in range(3)][-1]["true_top_down"]
        assert np.mean(turned == np.rot90(label, -1)) > 0.97


@pytest.mark.parametrize("views", [1, 2, 4, 6, 8])
def test_the_ring_runs_clockwise_at_the_cameras_height_and_stays_level(flat, views):
    camera = ["heightnav.camera.height_m=0.28", "heightnav.camera.pitch_deg=10", "heightnav.ring.side_px=33"]
    with make_env(*data_in(flat), *SMALL, *camera, f"heightnav/ring={RING_NAMES[views]}") as env:
        env.reset()
        seen = env.step("look_down")
    assert f"ring{views}_rgb" not in seen and seen["ring0_rgb"].shape == (33, 33, 3)
    walls_m = {0: 7, 90: 1.2, 180: 1, 270: 1.25}
    for view in range(views):
        depth_m = seen[f"ring{view}_depth"][..., 0]
        assert depth_m[-1, 16] * 16 / 16.5 == pytest.approx(0.28, abs=0.003)
        assert depth_m[16, 16] == pytest.approx(walls_m.get(360 * view / views, depth_m[16, 16]), abs=0.003)


@pytest.mark.parametrize("height_m", [0.28, 0.88])
def test_lifted_points_agree_with_the_label_under_every_symmetry(cross_views, height_m):
    settings, sets = load_settings("vpn_geometric", "small", ["map_px=72"]), views_in(cross_views, "val", [height_m])
    card = make_card("vpn_geometric", settings, sets)
    batch, lift = Feed(sets, card, settings, 72).batch(48, np.random.default_rng(0)), Lift(card)
    lift.codes = torch.nn.Embedding.from_pretrained(torch.arange(28.0)[:, None])
    lifted = lift({name: torch.from_numpy(own) for name, own in batch.items()})[..., 0].numpy() - 2
    for own, label in zip(lifted, batch["label"], strict=True):
        assert np.mean(label[own == FLOOR] == FLOOR) > 0.7 if (own == FLOOR).sum() > 50 else True
    assert np.mean(batch["label"][lifted > FLOOR] != FLOOR) > 0.7


def test_collect_refuses_a_ring_without_cross_view():
    with pytest.raises(SystemExit, match="a ring needs --cross-view"):
        heightnav(
            "collect", "--out", "x", "--splits", "val", "heightnav/ring=four", "habitat.dataset.content_scenes=[val000]"
        )


def test_the_indoor_layout_gives_clockwise_views_and_classes_by_colour():
    root = write_indoor(Path("house 3d"))
    (train,), (val,) = views_in(root, "train"), views_in(root, "val")
    assert (train.views, train.classes, list(val.samples.values())) == (8, ["ottoman", "floor", "sofa"], ["scene_b"])
    assert list(open_views(root).samples) == list(train.samples)
    name = next(iter(train.samples))
    assert [view[0, 0, 0] for view in train.read(name, "rgb")] == list(range(10, 90, 10))
    assert train.read(name, "label")[0][[0, -1], 0].tolist() == [2, 1]
    heightnav("train", "vpn", "modalities=[RGB,depth,semantic]", "views=2", "training.steps=2", "--data", root)
    heightnav("score", "runs/weights/vpn.onnx", "--data", root)
    assert Path("runs/scores-val/top_down.csv").exists()
    with pytest.raises(SystemExit, match="needs the cameras' geometry"):
        heightnav("train", "vpn_geometric", "--data", root)
    save(root / name / "OverviewMask.png", np.full((8, 8, 3), 7))
    with pytest.raises(HeightnavError, match=r"colour \[7, 7, 7\], which no class has"):
        train.read(name, "label")


@given(st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans(), st.booleans())
def test_a_table_reads_the_same_however_it_was_saved(tmp_path_factory, separator, newline, bom, title, spaced):
    rows = [["TO", "From"], ["road", "dining table"], ["", ""], ["", "sky"]]
    lines = ["My classes"] * title + [(separator + " " * spaced).join(row) for row in rows] + [""]
    (path := tmp_path_factory.mktemp("table") / "a.csv").write_bytes(("\ufeff" * bom + newline.join(lines)).encode())
    assert [cells for _, cells in read_rows(path, ("from", "to"))] == [["dining table", "road"], ["sky", ""]]


@pytest.mark.parametrize("text, message", [("a,b\n", "needs a line of column names"), ("from,to\na,b,c", "line 2")])
def test_a_bad_table_is_refused(text, message):
    Path("a.csv").write_text(text)
    with pytest.raises(HeightnavError, match=message):
        read_rows(Path("a.csv"), ("from", "to"))
