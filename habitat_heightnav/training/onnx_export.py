"""From a torch module to a small ONNX file."""

import io
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from habitat_heightnav.core.errors import HeightnavError

try:
    import onnx
except ModuleNotFoundError as error:
    raise HeightnavError('exporting a model needs the training extra: pip install ".[train]"') from error


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Only their storage: a runtime turns them back into float32 as it loads them."""
    weights = {node.input[1] for node in graph.node if node.op_type in ("Conv", "ConvTranspose", "Gemm")}
    for stored in graph.initializer:
        if stored.name in weights and np.abs(array := onnx.numpy_helper.to_array(stored)).max() < 6e4:
            half = f"{stored.name}.half"
            graph.node.insert(0, onnx.helper.make_node("Cast", [half], [stored.name], to=onnx.TensorProto.FLOAT))
            stored.CopyFrom(onnx.numpy_helper.from_array(array.astype(np.float16), half))


def traced(
    network: torch.nn.Module, example: Mapping[str, torch.Tensor], outputs: Sequence[str], opset: int,
    varying: Mapping[str, str],
) -> onnx.ModelProto:  # fmt: skip
    """`varying` names the first axis of each input and output along which sizes may change."""
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # Of each size that is fixed on purpose.
        torch.onnx.export(
            network, tuple(example.values()), file, input_names=list(example), output_names=list(outputs),
            dynamic_axes={name: {0: axis} for name, axis in varying.items()}, opset_version=opset, dynamo=False,
        )  # fmt: skip
    model = onnx.load_from_string(file.getvalue())
    _halve_weights(model.graph)
    return model


def with_card(model: onnx.ModelProto, key: str, card: str) -> bytes:
    onnx.helper.set_model_props(model, {key: card})
    return bytes(model.SerializeToString())
