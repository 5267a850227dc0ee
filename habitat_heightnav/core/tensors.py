"""Torch files and devices. Import it only where torch is needed anyway."""

import io
from pathlib import Path
from typing import Any

import torch

from habitat_heightnav.core.files import write_atomically


def save(path: Path, content: dict[str, Any]) -> None:
    torch.save(content, buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
