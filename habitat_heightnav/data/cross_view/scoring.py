"""Scores top-down models, and draws what they predict."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import file_digest, file_name
from habitat_heightnav.core.geometry import height_name
from habitat_heightnav.data.cross_view.folders import ViewSet
from habitat_heightnav.data.cross_view.samples import OTHER, Samples, renumbering
from habitat_heightnav.data.images import write_image
from habitat_heightnav.results.store import differences
from habitat_heightnav.results.top_down_scores import SUFFIX, TopDownScores
from habitat_heightnav.topdown.drawing import draw_labels, draw_legend
from habitat_heightnav.topdown.model import Runner, Vpn
from habitat_heightnav.topdown.views import fitted

_BATCH, _PICTURED, _PICTURE_PX = 16, 6, 192


def _shared_classes(model: Sequence[str], data: Sequence[str]) -> list[str]:
    """What both can tell apart. The shorter list's `other` takes in the rest."""
    shorter = min(model, data, key=len)
    return list(
        shorter if OTHER in shorter and set(shorter) <= {OTHER, *model} and set(shorter) <= {OTHER, *data} else data
    )


def count_cells(
    logits_of: Runner, model_classes: Sequence[str], samples: Samples
) -> tuple[list[str], np.ndarray, dict[int, np.ndarray]]:
    """The classes; each sample's right, true and predicted cells of each, (N, 3, K); and a few samples' two maps."""
    classes, count = _shared_classes(model_classes, samples.views.classes), len(samples.names)
    of_model, of_data = (renumbering(own, classes) for own in (model_classes, samples.views.classes))
    counts, shown = np.zeros((count, 3, len(classes)), np.int64), {}
    for first in range(0, count, _BATCH):
        numbers = range(first, min(first + _BATCH, count))
        batch = zip(numbers, logits_of(samples.inputs(numbers)), samples.read(numbers, "label"), strict=True)
        for number, logits, label in batch:
            true, predicted = of_data[label], of_model[cv2.resize(logits, label.shape).argmax(2)]
            for row, cells in enumerate((true[true == predicted], true.ravel(), predicted.ravel())):
                counts[number, row] = np.bincount(cells, minlength=len(classes))
            if number % -(-count // _PICTURED) == 0:
                shown[number] = np.stack([true, predicted])
    return classes, counts, shown


def _picture(samples: Samples, classes: Sequence[str], shown: dict[int, np.ndarray]) -> np.ndarray:
    """The view ahead, the label and the prediction, from top to bottom."""
    columns = [
        [fitted(samples.views.read(samples.names[number], "rgb")[0], _PICTURE_PX)]
        + [draw_labels(fitted(labels, _PICTURE_PX), classes) for labels in both]
        for number, both in shown.items()
    ]
    sheet = np.hstack([np.vstack([np.pad(tile, [(2, 2), (2, 2), (0, 0)]) for tile in column]) for column in columns])
    return np.hstack([sheet, draw_legend(np.unique(np.concatenate(list(shown.values()), None)), classes, len(sheet))])


def score_model(model: Vpn, views: ViewSet, weights: str, out: Path) -> None:
    """Scores of the same weights on the same samples are kept as they are. `weights` are the segmenter's."""
    if model.card.network == "imitation":
        raise HeightnavError(f"{model.path} makes no map; run it with --config-name=heightnav/explore")
    if model.card.extent_m != views.extent_m:
        raise HeightnavError(f"{model.path} maps {model.card.extent_m:g} m, but {views.path} {views.extent_m:g} m")
    samples, label = Samples(views, model.card, weights), model.path.stem
    about = {"label": label, "height_m": views.height_m, "samples": views.digest, "weights": file_digest(model.path)}
    about["masks"] = samples.mask_source if samples.segmenter else model.card.masks
    stem = file_name(label) + (f"-{height_name(views.height_m)}m" if views.height_m else "")
    if (path := out / (stem + SUFFIX)).exists():
        if changed := differences(TopDownScores.load(path).about, about):
            raise HeightnavError(f"{path} is for other samples or weights ({changed}); delete it or change --out")
        return
    classes, counts, shown = count_cells(model.logits, model.card.classes, samples)
    (out / "pictures").mkdir(parents=True, exist_ok=True)
    write_image(out / "pictures" / f"{stem}.png", _picture(samples, classes, shown))
    TopDownScores.summed(about, classes, counts, np.array(list(views.samples.values()))).save(path)
