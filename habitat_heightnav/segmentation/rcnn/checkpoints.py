"""Reads Detectron2 checkpoints, ours and other people's, without running any code that they hold."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.data.datasets.builtin_meta import COCO_CATEGORIES

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.tensors import check_finite
from habitat_heightnav.segmentation.card import METADATA_KEY, Card
from habitat_heightnav.segmentation.rcnn.network import Network

State = dict[str, torch.Tensor]

# Other people's checkpoints do not name their classes, but the three that are published differ in number.
_PEANUT = ["chair", "sofa", "plant", "bed", "toilet", "tv_monitor", "fireplace", "bathtub", "mirror"]
_CLASSES_AND_INPUT_PX = {
    21: (list(CATEGORIES), [640, 480]),
    9: (_PEANUT, [1067, 800]),
    80: ([entry["name"] for entry in COCO_CATEGORIES if entry["isthing"]], [1067, 800]),
}
_UNLEARNED = ("pixel_mean", "pixel_std", "proposal_generator.anchor_generator.")
_NUMPY_DATA: list[Any] = [np.ndarray, np.dtype, np.empty(0).__reduce__()[0], np.float64(0).__reduce__()[0]]


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        allowed = {part.__name__: part for part in _NUMPY_DATA} if module.split(".")[0] == "numpy" else {}
        if (module, name) in (("collections", "OrderedDict"), ("_codecs", "encode")):
            return super().find_class(module, name)
        if name not in allowed:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return allowed[name]


def _read(path: Path) -> Any:
    if path.suffix.lower() == ".pkl":
        with path.open("rb") as file:
            return _ArraysOnly(file, encoding="latin1").load()
    with torch.serialization.safe_globals([*_NUMPY_DATA, *(type(np.dtype(code)) for code in "fdl")]):
        return torch.load(path, map_location="cpu", weights_only=True)


def read_checkpoint(path: Path) -> tuple[Card, State]:
    try:
        content = _read(path)
        state = {
            key: torch.as_tensor(value)
            for key, value in content.get("model", content).items()
            if not key.startswith(_UNLEARNED)
        }
    except FileNotFoundError:
        raise
    except Exception as error:  # A damaged pickle can raise anything.
        reason = next((line for line in str(error).splitlines() if "Unsupported" in line), str(error).split(". ")[0])
        raise HeightnavError(
            f"{path} is damaged, or holds more than weights and plain values ({reason.strip().split('. ')[0]}). "
            "If you trust it, load it yourself and save its `model` entry alone"
        ) from error
    if METADATA_KEY in content:
        return Card.from_json(content[METADATA_KEY], path), state
    if (classifier := state.get("roi_heads.box_predictor.cls_score.weight")) is None:
        raise HeightnavError(f"{path} is not a Detectron2 Mask R-CNN: it has no roi_heads.box_predictor.cls_score")
    if len(classifier) - 1 not in _CLASSES_AND_INPUT_PX:
        raise HeightnavError(
            f"{path} has {len(classifier) - 1} classes. Those with 21 (height transfer), 9 (PEANUT) or 80 (COCO) are "
            "known; register a segmenter of your own for others"
        )
    deep = "backbone.bottom_up.res4.22.conv1.weight" in state
    return Card("r101_fpn" if deep else "r50_fpn", *_CLASSES_AND_INPUT_PX[len(classifier) - 1]), state


def load_whole(network: Network, state: State, source: object) -> None:
    """Detectron2's own loader only warns of a mismatch, and leaves those layers random."""
    expected = network.model.state_dict()
    for fault, keys in {
        "lacks": expected.keys() - state.keys(),
        "also has": state.keys() - expected.keys(),
        "has another shape for": {k for k in expected.keys() & state.keys() if expected[k].shape != state[k].shape},
    }.items():
        if keys:
            raise HeightnavError(
                f"{source} does not fit the {network.card.architecture} Mask R-CNN: it {fault} {min(keys)}"
                + f" and {len(keys) - 1} more" * (len(keys) > 1)
            )
    check_finite(state, source)
    network.model.load_state_dict(state)


def load_network(path: Path) -> Network:
    card, state = read_checkpoint(path)
    load_whole(network := Network(card), state, path)
    return network.eval()
