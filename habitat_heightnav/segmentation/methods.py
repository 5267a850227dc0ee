"""The names of the trained segmenters, and of their files."""

import shlex
from collections.abc import Sequence

from habitat_heightnav.core.geometry import height_name

PER_HEIGHT = ("upper_bound", "pais", "guided", "transferred")
TRAINABLE = ("lower_bound", *PER_HEIGHT, "any_height")
WITH_WEIGHTS = (*TRAINABLE, "coco", "mask_rcnn")


def model_name(method: str, height_m: float | None) -> str:
    return f"{method}-{height_name(height_m)}" if method in PER_HEIGHT and height_m else method


def training_command(method: str, height_m: float | None, arguments: Sequence[str] = ()) -> str:
    heights = ["--heights", height_name(height_m)] if method in PER_HEIGHT and height_m else []
    return shlex.join(["heightnav", "train", method, *arguments, *heights])
