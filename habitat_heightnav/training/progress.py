"""Training in blocks. Each is seeded by its number and saved, so a resumed run ends with the same weights."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.tensors import save

Block = Callable[[range, np.random.Generator], Iterator[dict[str, float]]]


def run_blocks(folder: Path, parts: Sequence[Any], steps: int, per_block: int, seed: int, block: Block) -> None:
    """`parts` have state dicts. `block` takes the steps that it is given, and yields figures to log for each."""
    progress, first = folder / "progress.pth", 0
    if progress.exists():
        stored = torch.load(progress, map_location="cpu", weights_only=True)
        for part, state in zip(parts, stored["parts"], strict=True):
            part.load_state_dict(state)
        first = stored["steps"]
    with (
        SummaryWriter(str(folder), purge_step=first) as log,
        tqdm(desc=folder.name, total=steps, initial=first, smoothing=0, mininterval=2) as bar,
    ):
        for start in range(first, steps, per_block):
            rng, own = np.random.default_rng([seed, start]), range(start, min(start + per_block, steps))
            torch.manual_seed(rng.integers(2**62))
            for step, figures in zip(own, block(own, rng), strict=True):
                if not np.isfinite(list(figures.values())).all():
                    raise HeightnavError(f"training diverged at step {step}; lower the rate")
                for name, value in figures.items():
                    log.add_scalar(name, value, step)
                bar.update()
            save(progress, {"parts": [part.state_dict() for part in parts], "steps": own.stop})
