"""Torch files and devices. Import it only where torch is needed anyway."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically


def save(path: Path, content: dict[str, Any]) -> None:
    torch.save(content, buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())


def check_finite(state: Mapping[str, torch.Tensor], source: object) -> None:
    """A network that has diverged still runs, and would be scored as a poor one."""
    if name := next((name for name, values in state.items() if not values.isfinite().all()), None):
        raise HeightnavError(f"{source} holds weights that are not numbers, in {name}")


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
