"""Writes a top-down network as one ONNX file that carries its card."""

from pathlib import Path

from torch import Tensor, nn

from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.topdown.card import Card
from habitat_heightnav.topdown.methods import CARD_KEY
from habitat_heightnav.topdown.networks.checkpoints import example_inputs
from habitat_heightnav.training.onnx_export import traced, with_card

_OPSET = 18  # The first that can keep the highest point of each cell.


class _Positional(nn.Module):
    def __init__(self, network: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.network, self._names = network, names

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.network(dict(zip(self._names, inputs, strict=True))).permute(0, 2, 3, 1)


def export(network: nn.Module, card: Card, out: Path) -> None:
    varying = dict.fromkeys([*card.inputs, "logits"], "samples")
    model = traced(_Positional(network, card.inputs).eval(), example_inputs(card), ["logits"], _OPSET, varying)
    write_atomically(out, with_card(model, CARD_KEY, card.to_json()))
