"""Networks by name, and their torch files."""

import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.tensors import check_finite, default_device, save
from habitat_heightnav.topdown.card import Card
from habitat_heightnav.topdown.methods import CARD_KEY
from habitat_heightnav.topdown.networks.geometric import AnyHeight, Geometric
from habitat_heightnav.topdown.networks.published import Imitation, LateFusion, ViewParsing, XFork

NETWORKS: dict[str, Callable[[Card], nn.Module]] = {
    "vpn": ViewParsing,
    "no_transformer": partial(ViewParsing, transformer=False),
    "late_fusion": LateFusion,
    "xfork": XFork,
    "imitation": Imitation,
    "geometric": Geometric,
    "any_height": AnyHeight,
}


def build(card: Card) -> nn.Module:
    return NETWORKS[card.network](card).to(default_device(), memory_format=torch.channels_last)


def example_inputs(card: Card, batch: int = 2) -> dict[str, torch.Tensor]:
    views = batch, card.views, card.input_px, card.input_px
    colour = torch.zeros(*views, 3, dtype=torch.uint8)
    inputs = {
        "rgb": colour, "top": colour, "depth": torch.ones(views), "semantic": torch.zeros(views, dtype=torch.uint8),
        "height_m": torch.ones(batch), "state": torch.zeros(batch, card.map_px, card.map_px, dtype=torch.uint8),
    }  # fmt: skip
    return {name: inputs[name].to(default_device()) for name in card.inputs}


def save_network(path: Path, network: nn.Module, card: Card) -> None:
    save(path, {CARD_KEY: card.to_json(), "state_dict": network.state_dict()})


def load_network(path: Path) -> tuple[nn.Module, Card]:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        network = build(card := Card.from_json(stored[CARD_KEY], path))
        network.load_state_dict(stored["state_dict"])
    except (RuntimeError, pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError) as error:
        raise HeightnavError(f"{path} is damaged, or not a top-down model from heightnav train") from error
    check_finite(network.state_dict(), path)
    return network.eval(), card


def as_tensors(inputs: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array).to(default_device()) for name, array in inputs.items()}


@torch.no_grad()
def run_network(network: nn.Module, inputs: dict[str, np.ndarray]) -> np.ndarray:
    """Logits, (B, L, L, K)."""
    return network(as_tensors(inputs)).permute(0, 2, 3, 1).contiguous().cpu().numpy()
