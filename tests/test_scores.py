import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from running import heightnav
from stored import write_run

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.frame import Detections
from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.data.masks import encode_mask
from habitat_heightnav.data.scoring import match_frames
from habitat_heightnav.results.score_tables import Scoreboard
from habitat_heightnav.results.scores import Matches, Scores
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter


class Sloppy(GroundTruthSegmenter):
    """Shifts, repeats and misnames the true masks."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def segment(self, frame):
        true, rng = super().segment(frame), self.rng
        places = np.repeat(np.arange(len(true.masks)), rng.integers(0, 4, len(true.masks)))
        masks = np.array([np.roll(true.masks[place], rng.integers(-3, 4, 2), (0, 1)) for place in places], bool)
        names = [true.categories[place] if rng.random() < 0.8 else "chair" for place in places]
        return Detections(masks.reshape(-1, *frame.depth_m.shape), names, rng.random(len(places)))


def test_average_precision_is_that_of_pycocotools(frames):
    content = json.loads((frames / "val/0.88/annotations.json").read_text())
    for annotation in content["annotations"][::7]:
        annotation["iscrowd"] = 1
    Path("rgb").symlink_to(frames / "val/0.88/rgb")
    Path("labels.json").write_text(json.dumps(content))
    results = []

    def keep(record, found):
        for mask, name, score in zip(found.masks, found.categories, found.scores, strict=True):
            entry = {"image_id": int(record.image.stem), "category_id": CATEGORIES.index(name), "score": score}
            results.append({**entry, "segmentation": encode_mask(mask)})

    ours = match_frames(Sloppy(), open_labelled(Path("labels.json"), height_m=0.88), keep).average_precisions[0]
    truth = COCO("labels.json")
    peer = COCOeval(truth, truth.loadRes(results), "segm")
    peer.evaluate(), peer.accumulate()
    theirs = peer.eval["precision"][..., 0, -1].mean(1).T
    assert 0.1 < np.nanmean(ours) < 0.7
    np.testing.assert_allclose(np.nan_to_num(ours, nan=-1), theirs, atol=1e-9)


def by_hand():
    """Chairs: a hit at 0.99, a miss at 0.95 and a hit at 0.8, of 4. Tables: a hit at 0.92, of 1."""
    counts = np.zeros((2, len(CATEGORIES)), int)
    counts[:, 0], counts[1, 1] = 2, 1
    outcomes = np.repeat(np.array([[1], [0], [1], [1]], np.int8), 10, axis=1)
    scores = np.array([0.99, 0.95, 0.8, 0.92])
    return Matches(np.zeros(2, int), counts, np.array([0, 0, 1, 1]), np.array([0, 0, 0, 1]), scores, outcomes)


def test_precision_and_recall_are_pooled_at_each_threshold():
    def at(threshold, names):
        return [figures[0] for figures in by_hand().precision_and_recall(threshold, names)]

    assert at(0.7, CATEGORIES) == [3 / 4, 3 / 5]
    assert at(0.9, CATEGORIES) == [2 / 3, 2 / 5]
    assert at(0.9, ["chair"]) == [1 / 2, 1 / 4]


def test_a_draw_counts_a_frame_as_often_as_it_is_drawn():
    # Only the first frame twice: 1 of 2 chairs, found first. Both frames. Only the second: its chair and its table.
    chairs = {round(value, 6) for value in by_hand().average_precisions[1:, 0, 0]}
    assert chairs == {round(51 / 101, 6), round((26 + 25 * 2 / 3) / 101, 6)}


def test_score_writes_tables_and_pictures_and_the_report_plots_them(frames, capsys):
    heightnav("score", "Ground_Truth", "parts.Blind", "--data", frames, "--out", "runs/ap")
    table = pd.read_csv("runs/ap/ap.csv").set_index(["method", "height_m"])
    assert table.AP.to_dict() == {
        (name, height_m): ap for name, ap in (("ground_truth", 100), ("parts.Blind", 0)) for height_m in (0.28, 0.88)
    }
    assert "-100.0 [-100.0, -100.0] *" in capsys.readouterr().out
    assert len(pd.read_csv("runs/ap/ap_by_class.csv")) == 4 * len(CATEGORIES)
    assert set(pd.read_csv("runs/ap/precision_recall.csv").threshold) == {0.7, 0.9, 0.97}
    assert len(list(Path("runs/ap/pictures").glob("*.jpg"))) == 4

    write_run(Path("runs/nav/a"), [1, 0] * 20)
    heightnav("report", "runs/nav", "runs/ap")
    page = Path("runs/nav/report/report.html").read_text()
    assert "Mask AP</text>" in page and 'id="ap"' in page

    with pytest.raises(SystemExit, match="other frames, weights"):
        heightnav("score", "ground_truth", "--data", frames, "--split", "train", "--out", "runs/ap")
    with pytest.raises(SystemExit, match=r"heightnav collect --splits val --heights 0\.50"):
        heightnav("score", "ground_truth", "--data", frames, "--heights", 0.5)


def test_scores_of_other_weights_are_not_shown_beside_a_run():
    run = write_run(Path("runs/a"), [1, 0] * 20) / "run.json"
    run.write_text(json.dumps({**json.loads(run.read_text()), "weights": ["old"]}))
    Scores({"label": "s", "height_m": 0.88, "frames": "f", "weights": ["new"]}, by_hand()).save(
        Path("runs/s.scores.npz")
    )
    with pytest.raises(SystemExit, match="other weights"):
        heightnav("report", "runs")


def test_scores_of_format_1_still_open():
    (scores,) = Scoreboard.find([Path(__file__).parent / "data/scores-format-1"]).cells.values()
    for field in dataclasses.fields(Matches):
        np.testing.assert_array_equal(getattr(scores.matches, field.name), getattr(by_hand(), field.name))
