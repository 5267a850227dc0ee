"""PEANUT's training: collect partial maps without a target, then learn where the unseen objects are."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from habitat_heightnav.agents.networks.models import Model
from habitat_heightnav.agents.networks.predicting import predictor_input
from habitat_heightnav.agents.networks.predictor import TARGETS
from habitat_heightnav.agents.networks.window import GEOMETRY, Window
from habitat_heightnav.agents.published.base import GOAL_RADIUS_M
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.training.muon import Muon
from habitat_heightnav.training.policies.floor_plans import FloorPlan, save_arrays
from habitat_heightnav.training.policies.settings import Predicted
from habitat_heightnav.training.policies.walk import MAX_STEPS, Walk
from habitat_heightnav.training.progress import run_blocks

_CORNERS = ((0.1, 0.1), (0.1, 0.9), (0.9, 0.9), (0.9, 0.1))
_STEPS_PER_CORNER = 75
_AUXILIARY_WEIGHT = 0.4
_LAST_RATE, _DECAY_POWER = 1e-5, 0.9
_STEPS_PER_BLOCK = 200


def snapshots(own: Predicted, plans: Sequence[FloorPlan], rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The predictor's input, with six more channels for the goal objects that lie in unexplored cells."""
    walk, corner, turned_at = Walk(plans, own.design.targets, rng), rng.integers(4), 0
    objects = [walk.cells & 1 << category_index(name) > 0 for name in own.design.targets]
    for due in range(own.snapshot_steps, min(own.snapshots * own.snapshot_steps, MAX_STEPS) + 1, own.snapshot_steps):
        while walk.steps < due:
            walk.go(
                Window(walk.pose.xy_m, 240, 1).point_m(*_CORNERS[corner % 4]), GOAL_RADIUS_M, due - walk.steps, False
            )
            if walk.steps < due or walk.steps >= turned_at + _STEPS_PER_CORNER:
                corner, turned_at = corner + 1, walk.steps
        unseen = own.design.window(walk.pose.xy_m).draw(walk.map, [cells & ~walk.map.explored for cells in objects])
        yield np.concatenate([predictor_input(own.design, walk.known(), walk.pose.xy_m), unseen])


def collect_maps(own: Predicted, plans: Sequence[FloorPlan], folder: Path, seed: int) -> list[Path]:
    """A file for each episode, with its snapshots packed into bits."""
    paths = [folder / f"{number:05d}.npz" for number in range(own.episodes)]
    for number, path in enumerate(tqdm(paths, "Collecting maps", unit="episode", smoothing=0, mininterval=2)):
        if not path.exists():
            taken = snapshots(own, plans, np.random.default_rng([seed, 1, number]))
            save_arrays(path, **{f"snapshot{i}": np.packbits(layers, axis=-1) for i, layers in enumerate(taken)})
    return paths


def _sample(own: Predicted, paths: Sequence[Path], rng: np.random.Generator) -> np.ndarray:
    """Turned and mirrored, and with some categories hidden, as a poor segmenter would."""
    with np.load(paths[rng.integers(len(paths))]) as episode:
        layers = np.unpackbits(episode[rng.choice(episode.files)], axis=-1, count=own.design.side_px)
    layers[len(GEOMETRY) : -TARGETS][rng.random(len(own.design.categories)) < own.hidden_share] = 0
    return np.rot90(layers[:, :: rng.choice([-1, 1])], rng.integers(4), (1, 2))


def train_predictor(model: Model, own: Predicted, paths: Sequence[Path], folder: Path, seed: int) -> None:
    network = model.network.train().to(memory_format=torch.channels_last)
    device, named = next(network.parameters()).device, dict(network.named_parameters())
    hidden = {name for name, weight in named.items() if own.muon and weight.ndim > 1 and "conv_seg" not in name}
    optimisers = [torch.optim.Adam([weight for name, weight in named.items() if name not in hidden])]
    optimisers += [Muon([weight for name, weight in named.items() if name in hidden], own.rate, 0.05)] if hidden else []

    def block(steps: range, rng: np.random.Generator) -> Iterator[dict[str, float]]:
        for step in steps:
            batch = torch.from_numpy(np.stack([_sample(own, paths, rng) for _ in range(own.batch)])).to(device)
            unseen = batch[:, -TARGETS:].float()
            main, auxiliary = (
                functional.binary_cross_entropy_with_logits(x, unseen) for x in network(batch[:, :-TARGETS])
            )
            (main + _AUXILIARY_WEIGHT * auxiliary).backward()
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = (
                    _LAST_RATE + (own.rate - _LAST_RATE) * (1 - step / own.steps) ** _DECAY_POWER
                )
                optimiser.step()
                optimiser.zero_grad()
            yield {"loss": main.item()}

    run_blocks(folder, [network, *optimisers], own.steps, _STEPS_PER_BLOCK, seed, block)
