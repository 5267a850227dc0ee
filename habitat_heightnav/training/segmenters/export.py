"""Writes a checkpoint as one ONNX file that carries its card."""

import dataclasses
import tempfile
from pathlib import Path

import torch

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.data import layout
from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.data.records import FrameSet
from habitat_heightnav.segmentation.card import METADATA_KEY
from habitat_heightnav.segmentation.mask_rcnn import MaskRcnn
from habitat_heightnav.segmentation.rcnn.checkpoints import load_network
from habitat_heightnav.segmentation.rcnn.network import Network
from habitat_heightnav.training.onnx_export import traced, with_card
from habitat_heightnav.training.segmenters.calibration import LEAST_SCORE, calibrate

_OUTPUTS = ["regions", "classes", "scores", "masks"]


def export(network: Network, out: Path, calibration: FrameSet) -> None:
    """`calibration` holds labelled frames from the source height that the model was not trained on."""
    card, (width, height) = network.card, network.card.input_px
    example = {
        "images": torch.zeros(2, height, width, 3, dtype=torch.uint8),
        "thresholds": torch.ones(len(card.categories)),
    }
    model = traced(network, example, _OUTPUTS, 17, {"images": "images", **dict.fromkeys(_OUTPUTS, "detections")})
    with tempfile.TemporaryDirectory() as folder:
        (draft := Path(folder) / "draft.onnx").write_bytes(with_card(model, METADATA_KEY, card.to_json()))
        card = dataclasses.replace(card, thresholds=calibrate(MaskRcnn(draft, LEAST_SCORE), calibration))
    write_atomically(out, with_card(model, METADATA_KEY, card.to_json()))


def export_checkpoint(checkpoint: Path, out: Path, calibration: Path | None) -> None:
    network = load_network(checkpoint)
    if calibration is None and network.card.house_generator is None:
        raise HeightnavError(
            f"{checkpoint} was not trained on generated houses. Name labelled frames to calibrate it on, from its "
            "source height and not from its training set, with --calibration"
        )
    calibration = calibration or layout.folder_of(layout.default_root(), "val", layout.SOURCE_HEIGHT_M)
    export(network, out, open_labelled(calibration, height_m=layout.SOURCE_HEIGHT_M))
