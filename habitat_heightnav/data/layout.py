"""Where frames lie: `ROOT/SPLIT/HEIGHT/`, as in the height-transfer authors' archives."""

import re
from pathlib import Path

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import cache_folder
from habitat_heightnav.core.geometry import height_name

FORMAT_VERSION = 1
SOURCE_HEIGHT_M = 0.88
TRAINING_HEIGHTS_M = (0.28, 0.48, 0.68, SOURCE_HEIGHT_M)
ALL_HEIGHTS_M = tuple(round(0.28 + 0.1 * step, 2) for step in range(10))
FRAMES_PER_SPLIT = {"train": 5548, "val": 991, "test": 991}
ANNOTATIONS = "annotations.json"
DEPTH_UNIT_M = 0.001


def default_root() -> Path:
    return cache_folder("frames")


def named_height_m(folder: Path) -> float | None:
    return float(folder.name) if re.fullmatch(r"\d\.\d+", folder.name) else None


def heights_in(root: Path, split: str) -> dict[float, Path]:
    return {height_m: path for path in sorted((root / split).glob("*")) if (height_m := named_height_m(path))}


def folder_of(root: Path, split: str, height_m: float) -> Path:
    if (folder := heights_in(root, split).get(round(height_m, 3))) is None:
        out = "" if root == default_root() else f" --out '{root}'"
        raise HeightnavError(
            f"{root / split} has no frames at {height_m:g} m. "
            f"Make them with: heightnav collect --splits {split} --heights {height_name(height_m)}{out}"
        )
    return folder
