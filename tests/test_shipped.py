"""The shipped segmenters, which need no Detectron2."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from running import TWO_HOUSES, command, heightnav, run

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import GENERATOR_VERSION
from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.data.scoring import frame_of, match_frames
from habitat_heightnav.plugin import load_config
from habitat_heightnav.plugin.policy import make_segmenter
from habitat_heightnav.results.store import Run
from habitat_heightnav.segmentation.mask_rcnn import MaskRcnn
from habitat_heightnav.segmentation.named import SHIPPED_FOLDER, AnyHeight, Guided, LowerBound

NAMES = [
    "lower_bound",
    "any_height",
    *(f"{m}-{h}" for m in ("pais", "guided", "transferred") for h in (0.28, 0.48, 0.68)),
]


def configured(*overrides, config="heightnav/objectnav"):
    return make_segmenter(load_config(config, list(overrides)).heightnav)


def test_each_shipped_model_says_what_it_is_and_how_it_was_made():
    files = {path.stem: path for path in SHIPPED_FOLDER.iterdir()}
    assert set(files) == set(NAMES)
    assert sum(path.stat().st_size for path in files.values()) < 45e6
    for name, path in files.items():
        card, (method, _, height) = MaskRcnn(path).card, name.partition("-")
        assert card.command == f"heightnav train {method} --preset=small" + f" --heights {height}" * bool(height)
        assert (card.method, card.house_generator) == (method, GENERATOR_VERSION)
        assert card.categories == list(card.thresholds) == list(CATEGORIES)
        assert all(0.2 <= threshold < 1 for threshold in card.thresholds.values())


def test_any_height_sees_more_from_low_down_than_the_lower_bound(frames):
    low = open_labelled(frames / "val/0.28")
    lower, ours = (
        np.nanmean(match_frames(own(threshold=0), low).average_precisions[0]) for own in (LowerBound, AnyHeight)
    )
    assert ours > lower > 0.03


def test_a_batch_gives_exactly_what_its_frames_give_alone(frames):
    found, segmenter = open_labelled(frames / "val/0.88"), AnyHeight(threshold=0.3)
    views = [frame_of(found, record, False, False) for record in found.records]
    assert [own.masks.shape for own in AnyHeight(threshold=1 - 1e-9).segment_batch(views[:2])] == [(0, 120, 160)] * 2
    together = segmenter.segment_batch(views)
    assert sum(len(own.categories) for own in together) > 10
    for ours, alone in zip(together, map(segmenter.segment, views), strict=True):
        assert ours.categories == alone.categories
        assert np.array_equal(ours.scores, alone.scores) and np.array_equal(ours.masks, alone.masks)


def test_envs_share_batches_and_rows_do_not_depend_on_their_number(monkeypatch):
    sizes, segment_batch = set(), MaskRcnn.segment_batch
    monkeypatch.setattr(
        MaskRcnn, "segment_batch", lambda own, views: sizes.add(len(views)) or segment_batch(own, views)
    )
    settings = [TWO_HOUSES, "heightnav.episodes=3", "habitat.environment.max_episode_steps=40"]
    settings += ["heightnav/segmenter=transferred", "heightnav.camera.height_m=0.48"]
    assert run(*settings, out="one") == run(*settings, "habitat_baselines.num_environments=2", out="two")
    assert sizes == {1, 2}
    assert Run(Path("two")).manifest["thresholds"] == MaskRcnn(SHIPPED_FOLDER / "transferred-0.48.onnx").thresholds


def test_navigating_imports_no_detectron2():
    code = "import sys; from habitat_heightnav.cli.main import main; sys.modules['detectron2'] = None; main()"
    assert "colour order" in command("-c", code, "check", "any_height", TWO_HOUSES, program=[sys.executable]).stdout
    refusal = command("-c", code, "train", "pais", program=[sys.executable], check=False).stderr
    assert "make train-env" in refusal and "Traceback" not in refusal


def test_a_height_without_weights_gets_the_command_that_trains_them():
    with pytest.raises(HeightnavError, match=r"heightnav train pais --heights 0\.38"):
        configured("heightnav/segmenter=pais", "heightnav.camera.height_m=0.38")
    with pytest.raises(HeightnavError, match=r"heightnav\.weights=FILE"):
        configured("heightnav/segmenter=coco")


@pytest.mark.parametrize("config", ["heightnav/objectnav_hm3d", "heightnav/objectnav_hm3d_v2"])
def test_hm3d_uses_the_shipped_weights_only_when_asked(config):
    with pytest.raises(HeightnavError, match="is not in data/heightnav_weights"):
        configured("heightnav/segmenter=lower_bound", config=config)
    asked = configured("heightnav/segmenter=lower_bound", "heightnav.weights=shipped", config=config)
    assert asked.weights == [SHIPPED_FOLDER / "lower_bound.onnx"]


def test_one_threshold_can_replace_the_calibrated_ones():
    segmenter = configured("heightnav/segmenter=lower_bound", "heightnav.segmenter.options.threshold=0.95")
    assert set(segmenter.thresholds.values()) == {0.95}
    with pytest.raises(HeightnavError, match="below 1"):
        LowerBound(threshold=95)


def test_weights_are_never_run_under_another_methods_name():
    with pytest.raises(HeightnavError, match="holds pais, not guided"):
        Guided(SHIPPED_FOLDER / "pais-0.28.onnx")
    shutil.copy(SHIPPED_FOLDER / "lower_bound.onnx", "mine.onnx")
    Path("s.yaml").write_text(
        f"segmenters: [lower_bound, mask_rcnn]\nepisodes: 1\noverrides: [heightnav.weights=mine.onnx, '{TWO_HOUSES}']"
    )
    with pytest.raises(SystemExit, match=r"would both run mine\.onnx"):
        heightnav("sweep", "s.yaml")
    Path("mine.onnx").write_bytes(Path("mine.onnx").read_bytes()[:9999])
    with pytest.raises(HeightnavError, match="damaged"):
        LowerBound("mine.onnx")


def test_a_method_is_scored_at_the_heights_that_it_has_weights_for(frames):
    heightnav("score", "pais", SHIPPED_FOLDER / "guided-0.28.onnx", "--data", frames, "--out", "ap")
    names = {path.name.removesuffix("m.scores.npz") for path in Path("ap").glob("*.npz")}
    assert names == {"pais-0.28", "guided-0.28", "guided-0.28-0.88"}
    with pytest.raises(SystemExit, match=r"pais-0\.88\.onnx is not shipped"):
        heightnav("score", "pais", "--data", frames, "--heights", 0.88)
