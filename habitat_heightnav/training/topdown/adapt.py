"""Adaptation in the output space (Tsai et al., 2018): target maps are made to look like source maps."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from habitat_heightnav.core.tensors import default_device
from habitat_heightnav.topdown.networks.checkpoints import as_tensors
from habitat_heightnav.training.progress import run_blocks
from habitat_heightnav.training.topdown.feed import Batch, Feed
from habitat_heightnav.training.topdown.fit import STEPS_PER_BLOCK, reduced_precision
from habitat_heightnav.training.topdown.settings import Adaptation

SOURCE, TARGET = 0.0, 1.0


def make_discriminator(classes: int, widths: Sequence[int]) -> nn.Sequential:
    layers = nn.Sequential()
    for before, after in zip([classes, *widths], [*widths, 1], strict=True):
        layers.extend([nn.Conv2d(before, after, 4, 2, 1), nn.LeakyReLU(0.2)])
    return layers[:-1].to(default_device(), memory_format=torch.channels_last)


def adapt(
    network: nn.Module, classes: int, source: Feed, target: Feed, settings: Adaptation, folder: Path, seed: int
) -> None:
    discriminator = make_discriminator(classes, settings.widths)
    optimisers = [
        torch.optim.SGD(network.parameters(), settings.rate, 0.9, weight_decay=5e-4),
        torch.optim.Adam(discriminator.parameters(), settings.discriminator_rate, (0.9, 0.99)),
    ]

    def logits_of(batch: Batch) -> Tensor:
        with reduced_precision():
            logits = network(as_tensors(batch))
        return functional.interpolate(logits.float(), settings.side_px, mode="bilinear", align_corners=True)

    def judged(chances: Tensor, domain: float) -> Tensor:
        with reduced_precision():
            verdicts = discriminator(chances)
        return functional.binary_cross_entropy_with_logits(verdicts.float(), torch.full_like(verdicts, domain).float())

    def block(own: range, rng: np.random.Generator) -> Iterator[dict[str, float]]:
        for step in own:
            batch = source.batch(settings.batch, rng)
            labels = torch.from_numpy(batch.pop("label")).long().to(default_device())
            known, unknown = logits_of(batch), logits_of(target.batch(settings.batch, rng)).softmax(1)
            for optimiser in optimisers:
                optimiser.zero_grad()
                optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * (1 - step / settings.horizon) ** 0.9
            discriminator.requires_grad_(False)
            losses = {"source": functional.cross_entropy(known, labels), "adversarial": judged(unknown, SOURCE)}
            (losses["source"] + settings.weight * losses["adversarial"]).backward()
            discriminator.requires_grad_(True)
            losses["discriminator"] = (judged(known.detach().softmax(1), SOURCE) + judged(unknown.detach(), TARGET)) / 2
            losses["discriminator"].backward()
            for optimiser in optimisers:
                optimiser.step()
            yield {name: loss.item() for name, loss in losses.items()}

    run_blocks(folder, [network.train(), discriminator, *optimisers], settings.steps, STEPS_PER_BLOCK, seed, block)
