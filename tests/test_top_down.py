"""Training, adapting, exporting and scoring top-down models."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from cross_layouts import write_driving
from running import heightnav

from habitat_heightnav.data.cross_view.folders import views_in
from habitat_heightnav.data.cross_view.samples import Samples
from habitat_heightnav.data.cross_view.scoring import count_cells
from habitat_heightnav.results.top_down_scores import TopDownScores
from habitat_heightnav.topdown.methods import METHODS
from habitat_heightnav.topdown.model import Vpn
from habitat_heightnav.topdown.networks.checkpoints import build, example_inputs, load_network
from habitat_heightnav.training.topdown.adapt import make_discriminator
from habitat_heightnav.training.topdown.settings import load_settings, make_card

pytest.importorskip("onnx")
BRIEF = ["training.steps=3", "training.batch=4", "adaptation.steps=2", "adaptation.batch=2"]


def same_weights(first, second):
    a, b = (load_network(Path(path))[0].state_dict() for path in (first, second))
    return all(torch.equal(a[name], b[name]) for name in a)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_trains_and_its_export_agrees(cross_views, method, capfd):
    heightnav("train", method, *BRIEF, "--data", cross_views, "--heights", 0.28, 0.88, "--out", "w")
    eager, exported = Vpn(f"w/{method}.pth"), Vpn("w", method)
    inputs = Samples(views_in(cross_views, "val", [0.28])[0], eager.card, "shipped").inputs([0, 1, 2])
    if method == "vpn_imitation":
        inputs["state"] = np.ones((3, 29, 29), np.uint8)
    # A point on the edge of a cell may fall either way.
    assert np.mean(np.abs(eager.logits(inputs) - exported.logits(inputs)) < 0.02) > 0.99
    assert exported.card == eager.card and exported.path.suffix == ".onnx"
    assert "W:onnxruntime" not in capfd.readouterr().err


def test_the_paper_preset_has_the_published_shapes(cross_views):
    sets = views_in(cross_views, "train", [0.88])
    cards = {method: make_card(method, load_settings(method, "paper"), sets) for method in ("vpn", "vpn_xfork")}
    network = build(cards["vpn"]).eval()
    assert network.encoders[0](example_inputs(cards["vpn"], 1)).shape == (1, 4, 256, 25, 25)
    assert [sum(own.numel() for own in relation.parameters()) for relation in network.relations] == [782_500] * 8
    assert network.decoder.head[0][0].weight.shape == (512, 2304, 3, 3)
    assert build(cards["vpn_xfork"]).eval()(example_inputs(cards["vpn_xfork"], 1)).shape == (1, 26, 256, 256)
    assert make_discriminator(26, [64, 128, 256, 512])(torch.zeros(1, 26, 128, 128)).shape == (1, 1, 4, 4)


def test_the_paper_schedule_runs_and_keeps_the_best_epoch(cross_views):
    tiny = ["input_px=48", "map_px=6", "views=1", "modalities=[rgb]", "training.epochs=2", "training.batch=8"]
    heightnav("train", "vpn", "--preset", "paper", *tiny, "training.pretrained=false", "--data", cross_views)
    best = torch.load(next(Path().glob("runs/weights/stages/*/progress.pth")))["parts"][-1]
    model = Vpn("runs/weights/vpn.pth")
    samples = Samples(views_in(cross_views, "val", [0.88])[0], model.card, "shipped")
    right, true, _ = count_cells(model.logits, model.card.classes, samples)[1].sum((0, 2))
    assert right / true == pytest.approx(best["accuracy"].item())


def test_training_resumes_to_the_same_weights(cross_views, monkeypatch):
    from habitat_heightnav.training import progress

    def stop(path, content, save=progress.save):
        save(path, content)
        raise KeyboardInterrupt

    monkeypatch.setattr("habitat_heightnav.training.topdown.fit.STEPS_PER_BLOCK", 2)
    arguments = "train", "vpn_geometric", *BRIEF, "--data", cross_views, "--out"
    heightnav(*arguments, "whole")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(progress, "save", stop)
        heightnav(*arguments, "cut")
    heightnav(*arguments, "cut")
    assert same_weights("whole/vpn_geometric.pth", "cut/vpn_geometric.pth")


def test_six_views_train_adapt_and_are_scored_on_drivable_area():
    source = write_driving(Path("carla"), ["Other", "Sidewalk", "Road"], 48, 0)
    target, labelled = (write_driving(Path(name), ["other", "road"], 24, 1 + len(name), 0.7) for name in ("a", "bb"))
    for labels in target.glob("*/CAM_SemSeg*"):
        shutil.rmtree(labels)
    arguments = "train", "vpn", "views=6", "modalities=[rgb]", "input_px=16", "map_px=12", "training.steps=120"
    heightnav(*arguments, "--source", source)
    heightnav(*arguments, "--source", source, "--target", target, "adaptation.steps=20", "--tag", "adapted")
    assert not same_weights("runs/weights/vpn.pth", "runs/weights/vpn-adapted.pth")
    heightnav("score", "runs/weights/vpn-adapted.onnx", "runs/weights/vpn.pth", "--frames", labelled)
    assert TopDownScores.load(Path("runs/scores/vpn-adapted.top_down.json")).classes == ["other", "road"]
    assert pd.read_csv("runs/scores/top_down.csv").set_index("method").miou["vpn-adapted"] > 70
    assert Path("runs/scores/pictures/vpn-adapted.png").exists()


def test_predicted_masks_pass_through_the_class_table(cross_views):
    Path("table.csv").write_text("From;To\nSofa;bed\nchair;\n")
    arguments = "train", "vpn", *BRIEF, "modalities=[semantic]", "masks=any_height", "--data", cross_views
    heightnav(*arguments, "--tag", "plain")
    heightnav(*arguments, "class_table=table.csv", "--target", cross_views / "train/0.28")
    names = []
    for card in (Vpn(f"runs/weights/{name}.onnx").card for name in ("vpn-plain", "vpn")):
        masks = Samples(views_in(cross_views, "val", [0.88])[0], card, "shipped").inputs(range(16))["semantic"]
        names.append(np.array(["", *card.mask_classes])[masks])
    plain, renamed = names
    assert (plain == "sofa").any() and (renamed[plain == "sofa"] == "bed").all() and "chair" not in card.mask_classes
    Path("table.csv").write_text("from,to\nsofa,settle\n")
    with pytest.raises(SystemExit, match="line 2: the data has no class 'settle'"):
        heightnav(*arguments, "class_table=table.csv")


def test_figures_sum_over_the_set_and_average_the_classes_that_the_labels_have():
    counts = np.array([[[6, 0, 0], [8, 0, 0], [6, 1, 1]], [[0, 1, 0], [0, 2, 0], [1, 1, 0]]])
    scores = TopDownScores.summed({}, ["a", "b", "c"], counts, np.array(["x", "y"]))
    figures = [scores.interval(name)[0] for name in ("pixel_accuracy", "mean_accuracy", "miou")]
    assert figures == pytest.approx([70, 50 * (6 / 8 + 1 / 2), 50 * (6 / 9 + 1 / 3)])


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["vpn", "views=3"], "from which 3 cannot be taken"),
        (["vpn", "modalities=[lidar]"], "modalities must be"),
        (["vpn_xfork", "modalities=[depth]"], "takes rgb"),
        (["vpn_geometric", "map_px=25"], "do not describe a network"),
        (["vpn", "keep=[road]"], "no class 'road'"),
        (["vpn", "--heights", "0.5"], "collect --cross-view --splits train --heights 0.50"),
        (["vpn", "--rung", "2"], "--rung is not for top-down models"),
        (["vpn", "semexp"], "separate commands"),
    ],
)
def test_bad_training_commands_name_their_fault(cross_views, arguments, message):
    with pytest.raises(SystemExit, match=message):
        heightnav("train", *arguments, "--data", cross_views)


def test_export_and_score_refuse_to_replace_other_results(cross_views):
    heightnav("train", "vpn_geometric", *BRIEF, "--data", cross_views, "--out", "w")
    heightnav("export", "w/vpn_geometric.pth", "--out", "again.onnx")
    assert Path("again.onnx").read_bytes() == Path("w/vpn_geometric.onnx").read_bytes()
    score = "score", "vpn_geometric", "--weights", "w", "--data", cross_views
    heightnav(*score)
    heightnav("train", "vpn_geometric", *BRIEF, "seed=1", "--data", cross_views, "--out", "w")
    with pytest.raises(SystemExit, match="other samples or weights"):
        heightnav(*score)
