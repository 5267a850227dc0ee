"""A sample of each stored format, as the first release with it wrote it. Never rewrite one: add a migration.

The sample of segmenter scores is opened in test_scores.py.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from running import data_in, heightnav, run
from scenes import FLAT, look

from habitat_heightnav.agents.networks.models import load_model
from habitat_heightnav.core.geometry import Pose
from habitat_heightnav.data.cross_view.folders import views_in
from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.results.comparison import compare
from habitat_heightnav.results.top_down_scores import TopDownScores
from habitat_heightnav.segmentation.named import LowerBound
from habitat_heightnav.topdown.model import Vpn

DATA = Path(__file__).parent / "data"
WEIGHTS = DATA / "weights-format-1"


def test_a_run_opens_whole():
    comparison = compare(DATA / "run-format-1")
    assert comparison.episodes.lens_height_m.tolist() == [0.28] * 3
    assert comparison.results[["episodes", "excluded", "success", "finished"]].values.tolist() == [[3, 1, 1.0, True]]


def test_a_house_folder_is_played_and_kept():
    """A flat of boxes stands in for the generated house, which would be a hundred times as large."""
    root = Path(shutil.copytree(DATA / "houses-format-1", "houses")).absolute()
    heightnav("houses", "--out", root, "--train", 0, "--val", 1, "--test", 0)
    assert [(row["scene"], row["goal"], row["success"]) for row in run(*data_in(root))] == [("val000", "sofa", 1)]


def test_a_frame_folder_opens_whole():
    frames = open_labelled(DATA / "frames-format-1/val/0.88")
    assert frames.digest == "a40f4d55ed908e80" and frames.info["hfov_deg"] == 79
    assert [[label.category for label in record.labels] for record in frames.records] == [[5], [5]]
    assert frames.records[0].read_depth_m((24, 32))[-1, 16] == pytest.approx(1.485)


def test_a_cross_view_folder_opens_whole():
    (views,) = views_in(DATA / "cross-views-format-1", "val")
    assert (len(views.samples), views.views, views.height_m, views.extent_m) == (2, 4, 0.88, 7.2)
    means = [np.mean(views.read("0000000", kind)) for kind in ("rgb", "depth", "semantic", "label", "top")]
    assert means == pytest.approx([115.12, 1.2348, 2.1553, 1.0533, 80.59], rel=1e-3)


def test_top_down_scores_open():
    scores = TopDownScores.load(DATA / "top-down-scores-format-1/vpn-0.88m.top_down.json")
    assert scores.interval("pixel_accuracy")[0] == pytest.approx(100 * (6781 + 7692) / (2 * 144**2))


def test_an_exported_segmenter_runs():
    """Its card, inputs and outputs are real. Its graph gives one constant sofa."""
    segmenter = LowerBound(WEIGHTS)
    found = segmenter.segment(look(FLAT, Pose(1, 1), 0.88))
    assert list(found.categories) == ["sofa"] and found.masks[0, 60, 80] and not found.masks[0, 20, 20]
    assert len(segmenter.thresholds) == 21 and segmenter.card.heights_m == [0.88]


@pytest.mark.parametrize("name", ["vpn.pth", "vpn.onnx"])
def test_a_top_down_model_gives_the_same_logits(name):
    logits = Vpn(WEIGHTS / name).logits({"depth": np.full((1, 1, 8, 8), 2, np.float32)})
    assert logits[0, 3, 3] == pytest.approx([-0.1823, 0.1166], abs=1e-3)


def test_a_policys_network_gives_the_same_goal():
    seen = {"map": np.ones((14, 8, 8), np.uint8), "heading": np.array([3]), "target": np.array([1])}
    points, _ = load_model("semexp", WEIGHTS / "semexp.pth")(seen)
    assert points.mean[0].tolist() == pytest.approx([-0.1462, 0.3667], abs=1e-3)
