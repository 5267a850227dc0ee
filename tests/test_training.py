import json
import shutil
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("detectron2")

import torch
from models import noise, random_network, save_as_the_zoo_does
from PIL import Image
from running import TWO_HOUSES, heightnav, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from habitat_heightnav.core.frame import Frame
from habitat_heightnav.core.geometry import Camera, Pose
from habitat_heightnav.segmentation.card import METADATA_KEY
from habitat_heightnav.segmentation.mask_rcnn import MaskRcnn
from habitat_heightnav.training.segmenters import loop, train

TINY = [
    "input_px=[96,64]", "start=start.pth", "transferred.bank_frames=4", "transferred.first_ema_gap=1",
    "any_height.self_training=true",
    *(f"{stage}.{key}" for stage in ("base", "teacher", "student") for key in ("steps=3", "batch=4")),
]  # fmt: skip


@pytest.fixture
def start():
    """Sure enough of itself to give pseudo-labels."""
    network = random_network()
    network.model.roi_heads.box_predictor.cls_score.bias.data[5] = 9
    network.model.roi_heads.mask_head.predictor.bias.data[:] = 3
    torch.save({"model": network.model.state_dict(), METADATA_KEY: network.card.to_json()}, "start.pth")


@pytest.fixture
def no_export(monkeypatch):
    monkeypatch.setattr(train, "export", lambda *_: None)


def weights(path):
    return torch.cat([value.flatten().float() for value in torch.load(path)["model"].values()])


def logged(stage):
    log = EventAccumulator(str(stage)).Reload()
    return {tag: log.Scalars(tag)[0].value for tag in log.Tags()["scalars"]}


def test_only_the_upper_bound_reads_labels_or_depth_from_the_target_height(frames, start):
    shutil.copytree(frames, "bare")
    shutil.rmtree("bare/val/0.28")
    shutil.rmtree("bare/train/0.28/depth")
    Path("bare/train/0.28/annotations.json").unlink()
    names = ["lower_bound", "any_height", "pais-0.28", "guided-0.28", "transferred-0.28"]
    for data, out in (("bare", "without"), (frames, "with")):
        methods = [name.partition("-")[0] for name in names]
        heightnav("train", *methods, *TINY, "--heights", 0.28, "--data", data, "--out", out)
    for name in names:
        assert torch.equal(weights(f"with/{name}.pth"), weights(f"without/{name}.pth"))
        assert MaskRcnn(f"with/{name}.onnx").thresholds == MaskRcnn(f"without/{name}.onnx").thresholds
    assert len({weights(f"with/{name}.pth").sum().item() for name in names}) == len(names)
    for name in names[1:]:
        assert logged(*Path("with/stages").glob(f"{name}-*"))["loss/unlabelled_mask"] > 0
    with pytest.raises(SystemExit, match="has no labels"):
        heightnav("train", "upper_bound", *TINY, "--heights", 0.28, "--data", "bare")


@pytest.mark.parametrize("method", ["transferred", "pais"])
def test_a_run_that_is_stopped_at_every_other_step_ends_with_the_same_weights(
    method, frames, start, no_export, monkeypatch
):
    arguments = ["train", method, *TINY, "--heights", 0.28, "--data", frames]
    heightnav(*arguments, "--out", "straight")
    step, calls = loop.Trainer.step, []

    def stop_often(*given):
        calls.append(given[1])
        if len(calls) % 2 == 0:
            raise KeyboardInterrupt
        return step(*given)

    monkeypatch.setattr(loop.Trainer, "step", stop_often)
    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    for _ in range(8):
        with pytest.raises(SystemExit, match="130"):
            heightnav(*arguments, "--out", "stopped")
    heightnav(*arguments, "--out", "stopped")
    assert torch.equal(weights(f"stopped/{method}-0.28.pth"), weights(f"straight/{method}-0.28.pth"))


def test_rungs_share_their_teacher_and_differ_in_their_losses(frames, start, no_export):
    for rung in (1, 2, 3, 4):
        heightnav("train", "transferred", *TINY, "--heights", 0.28, "--data", frames, "--rung", rung)
    files = sorted(Path("runs/weights").glob("*.pth"))
    assert [file.stem.removeprefix("transferred-0.28") for file in files] == ["-rung1", "-rung2", "-rung3", ""]
    assert len({weights(file).sum().item() for file in files}) == 4
    assert len(list(Path("runs/weights/stages").iterdir())) == 2 + 4


def test_two_processes_share_each_batch(frames, start, no_export):
    arguments = ["train", "transferred", *TINY, "base.steps=0", "--heights", 0.28, "--data", frames]
    heightnav(*arguments, "--out", "one")
    heightnav(*arguments, "--out", "two", "--processes", 2)
    first, (one, two) = weights("start.pth"), (weights(f"{out}/transferred-0.28.pth") for out in ("one", "two"))
    assert not torch.equal(one, two) and torch.cosine_similarity(one - first, two - first, 0) > 0.85
    with pytest.raises(SystemExit, match="cannot share evenly"):
        heightnav(*arguments, "--processes", 3)


def test_it_adapts_to_a_folder_of_photos_of_another_shape(frames, start):
    Path("my robot").mkdir()
    for number, (width, height) in enumerate([(200, 112), (56, 96), (320, 240)]):
        Image.fromarray(noise((width, height), 1)[0]).save(f"my robot/IMG {number}.JPG")
    folders = ["--source", frames / "train/0.88", "--calibration", frames / "val/0.88", "--target", "my robot"]
    heightnav("train", "transferred", *TINY, *folders, "--heights", 0.35)
    exported, stored = (MaskRcnn(f"runs/weights/transferred-0.35.{kind}", 0.3) for kind in ("onnx", "pth"))
    assert (exported.card.heights_m, len(exported.card.thresholds)) == ([0.35], 21)
    assert "transferred" in exported.card.command and "--heights 0.35" in exported.card.command
    frame = Frame(noise((120, 160), 1)[0], np.zeros((160, 120), np.float32), Camera(0.35, 0, 1, 120, 160), Pose())
    ours, torchs = exported.segment(frame), stored.segment(frame)
    assert (ours.masks.any(0) == torchs.masks.any(0)).mean() > 0.97 and ours.masks.any()
    assert ours.scores[0] == pytest.approx(torchs.scores[0], abs=0.01)

    with pytest.raises(SystemExit, match=r"height_m 0\.28, but the source has 0\.88"):
        heightnav("train", "lower_bound", *TINY, *folders, "--calibration", frames / "val/0.28")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["best"], "choose from lower_bound"),
        (["pais", "--rung", 2], "transferred alone"),
        (["pais", "student.stepz=3"], "stepz"),
        (["pais", "student.steps=many"], "could not be converted"),
        (["pais", "student.steps=0"], "above 0"),
        (["any_height", "--target", "photos"], "nothing here would use --target"),
        (["pais", "--heights", 0.5], "heightnav collect --splits train --heights 0.50"),
    ],
)
def test_mistakes_are_refused_before_any_training(arguments, message, frames):
    with pytest.raises(SystemExit, match=message):
        heightnav("train", *arguments, "--data", frames)
    assert not Path("runs").exists()


def test_the_paper_preset_trains_exports_and_navigates(frames):
    save_as_the_zoo_does(random_network("r101_fpn", class_count=80), "coco.pkl")
    shutil.copytree(frames / "val/0.88", "few")
    content = json.loads(Path("few/annotations.json").read_text())
    own = [annotation for annotation in content["annotations"] if annotation["image_id"] == 0]
    Path("few/annotations.json").write_text(
        json.dumps({**content, "images": content["images"][:1], "annotations": own})
    )
    short = ["teacher.steps=2", "teacher.batch=1", "student.steps=2", "student.batch=2", "transferred.bank_frames=1"]
    heightnav(
        "train", "transferred", "--preset", "paper", "start=coco.pkl", "input_px=[128,96]", "loader_workers=1", *short,
        "--heights", 0.28, "--data", frames, "--calibration", "few",
    )  # fmt: skip
    state = torch.load("runs/weights/transferred-0.28.pth")["model"]
    assert state["roi_heads.box_predictor.cls_score.weight"].shape == (22, 1024)
    assert "backbone.bottom_up.res4.22.conv1.weight" in state
    (row,) = run(
        "heightnav/segmenter=transferred", "heightnav.weights=runs/weights", "heightnav.camera.height_m=0.28",
        TWO_HOUSES, "heightnav.episodes=1", "habitat.environment.max_episode_steps=2",
    )  # fmt: skip
    assert row["steps"] >= 1
