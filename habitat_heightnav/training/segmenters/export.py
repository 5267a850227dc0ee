"""Writes a checkpoint as one ONNX file that carries its card."""

import dataclasses
import io
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.data import layout
from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.data.records import FrameSet
from habitat_heightnav.segmentation.card import METADATA_KEY, Card
from habitat_heightnav.segmentation.mask_rcnn import MaskRcnn
from habitat_heightnav.segmentation.rcnn.checkpoints import load_network
from habitat_heightnav.segmentation.rcnn.network import Network
from habitat_heightnav.training.segmenters.calibration import LEAST_SCORE, calibrate

_OUTPUTS = ["regions", "classes", "scores", "masks"]


def _traced(network: Network) -> onnx.ModelProto:
    (width, height), file = network.card.input_px, io.BytesIO()
    example = torch.zeros(2, height, width, 3, dtype=torch.uint8), torch.ones(len(network.card.categories))
    axes = {"images": {0: "images"}, **{name: {0: "detections"} for name in _OUTPUTS}}
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # Of each size that is fixed on purpose.
        torch.onnx.export(
            network, example, file, input_names=["images", "thresholds"], output_names=_OUTPUTS, dynamic_axes=axes,
            opset_version=17, dynamo=False,
        )  # fmt: skip
    return onnx.load_from_string(file.getvalue())


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Only their storage: a runtime turns them back into float32 as it loads them."""
    weights = {node.input[1] for node in graph.node if node.op_type in ("Conv", "ConvTranspose", "Gemm")}
    for stored in graph.initializer:
        if stored.name in weights and np.abs(array := onnx.numpy_helper.to_array(stored)).max() < 6e4:
            half = f"{stored.name}.half"
            graph.node.insert(0, onnx.helper.make_node("Cast", [half], [stored.name], to=onnx.TensorProto.FLOAT))
            stored.CopyFrom(onnx.numpy_helper.from_array(array.astype(np.float16), half))


def _with_card(model: onnx.ModelProto, card: Card) -> bytes:
    onnx.helper.set_model_props(model, {METADATA_KEY: card.to_json()})
    return bytes(model.SerializeToString())


def export(network: Network, out: Path, calibration: FrameSet) -> None:
    """`calibration` holds labelled frames from the source height that the model was not trained on."""
    model = _traced(network)
    _halve_weights(model.graph)
    with tempfile.TemporaryDirectory() as folder:
        (draft := Path(folder) / "draft.onnx").write_bytes(_with_card(model, network.card))
        thresholds = calibrate(MaskRcnn(draft, LEAST_SCORE), calibration)
    write_atomically(out, _with_card(model, dataclasses.replace(network.card, thresholds=thresholds)))


def export_checkpoint(checkpoint: Path, out: Path, calibration: Path | None) -> None:
    network = load_network(checkpoint)
    if calibration is None and network.card.house_generator is None:
        raise HeightnavError(
            f"{checkpoint} was not trained on generated houses. Name labelled frames to calibrate it on, from its "
            "source height and not from its training set, with --calibration"
        )
    calibration = calibration or layout.folder_of(layout.default_root(), "val", layout.SOURCE_HEIGHT_M)
    export(network, out, open_labelled(calibration, height_m=layout.SOURCE_HEIGHT_M))
