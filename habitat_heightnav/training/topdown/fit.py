"""Supervised training of one network."""

import copy
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from habitat_heightnav.core.tensors import default_device
from habitat_heightnav.data.cross_view.samples import Samples
from habitat_heightnav.data.cross_view.scoring import count_cells
from habitat_heightnav.topdown.card import Card
from habitat_heightnav.topdown.networks.checkpoints import as_tensors, run_network
from habitat_heightnav.topdown.networks.parts import Encoder
from habitat_heightnav.training.muon import Muon
from habitat_heightnav.training.progress import run_blocks
from habitat_heightnav.training.topdown.feed import Feed
from habitat_heightnav.training.topdown.settings import Training

STEPS_PER_BLOCK = 250
_WARM_UP_STEPS = 30
_IMAGENET = "resnet18.a1_in1k"


def reduced_precision() -> Any:
    """Only where the hardware has bfloat16 of its own."""
    device = default_device().type
    native = torch.cuda.is_bf16_supported(False) if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device, torch.bfloat16, enabled=native)


def _start_from_imagenet(network: nn.Module) -> None:
    import timm

    stock = timm.create_model(_IMAGENET, pretrained=True).state_dict()
    for encoder in network.modules():
        if isinstance(encoder, Encoder) and "layer3.0.conv1.weight" in (own := encoder.trunk.state_dict()):
            encoder.trunk.load_state_dict({name: stock[name] for name in own})


def _optimisers(network: nn.Module, settings: Training) -> list[torch.optim.Optimizer]:
    if not settings.muon:
        return [torch.optim.Adam(network.parameters(), settings.rate, (0.95, 0.999), weight_decay=5e-4)]
    filters = [own for own in network.parameters() if own.ndim == 4]
    others = [own for own in network.parameters() if own.ndim != 4]
    return [Muon(filters, settings.rate, 0.02), torch.optim.AdamW(others, settings.rate / 3, (0.9, 0.99), fused=True)]


def _rate_share(step: int, steps: int, drop_at: float | None) -> float:
    if drop_at is not None:
        return 1.0 if step < drop_at * steps else 0.1
    return min((step + 1) / _WARM_UP_STEPS, 1.0, 1.4 * (1 - step / steps))


class _Best(nn.Module):
    """The weights with the best pixel accuracy on validation samples so far."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = copy.deepcopy(network)
        self.register_buffer("accuracy", torch.tensor(-1.0))

    def offer(self, network: nn.Module, card: Card, validation: list[Samples]) -> float:
        logits_of = partial(run_network, network.eval())
        right, true, _ = np.sum([count_cells(logits_of, card.classes, own)[1].sum((0, 2)) for own in validation], 0)
        if right / true > self.accuracy:
            self.network.load_state_dict(network.state_dict())
            self.accuracy.fill_(right / true)
        network.train()
        return right / true


def fit(
    network: nn.Module, card: Card, feed: Feed, validation: list[Samples], settings: Training, folder: Path, seed: int
) -> None:
    """With validation samples, it ends with the best weights of any epoch."""
    epoch = math.ceil(feed.count / settings.batch)
    steps, optimisers = settings.steps or settings.epochs * epoch, _optimisers(network, settings)
    if settings.pretrained and steps and not (folder / "progress.pth").exists():
        _start_from_imagenet(network)
    best, weights = _Best(network) if validation else None, None
    if settings.balance:
        weights = torch.tensor(feed.class_shares().clip(1e-3) ** -settings.balance).float().to(default_device())

    def block(own: range, rng: np.random.Generator) -> Iterator[dict[str, float]]:
        for step in own:
            batch = as_tensors(feed.batch(settings.batch, rng))
            labels = batch.pop("label").long()
            with reduced_precision():
                logits = network(batch)
            loss = functional.cross_entropy(logits.permute(0, 2, 3, 1).flatten(0, 2).float(), labels.flatten(), weights)
            network.zero_grad()
            loss.backward()
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * _rate_share(step, steps, settings.drop_at)
                optimiser.step()
            due = (step + 1) % epoch == 0 or step + 1 == steps
            yield {"loss": loss.item()} | ({"accuracy": best.offer(network, card, validation)} if best and due else {})

    run_blocks(folder, [network.train(), *optimisers, *([best] if best else [])], steps, STEPS_PER_BLOCK, seed, block)
    if best and steps:
        network.load_state_dict(best.network.state_dict())
