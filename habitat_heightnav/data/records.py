"""Frames on disk, whatever the layout of their folder."""

import hashlib
import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Camera
from habitat_heightnav.data.images import read_image, read_rgb
from habitat_heightnav.data.layout import DEPTH_UNIT_M
from habitat_heightnav.data.masks import Rle

_NPY_DEPTH_UNIT_M = 10.0


class Label(NamedTuple):
    """`category` indexes `CATEGORIES`. A crowd is COCO's mark for a region that counts neither way."""

    category: int
    rle: Rle
    crowd: bool = False


@dataclass(frozen=True, eq=False)
class Record:
    """One frame. `scene` is empty if the folder does not say."""

    image: Path
    depth: Path | None = None
    scene: str = ""
    listed_labels: tuple[Label, ...] = ()

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.listed_labels

    @property
    def files(self) -> list[Path]:
        return [self.image] if self.depth is None else [self.image, self.depth]

    def read_rgb(self) -> np.ndarray:
        rgb = read_rgb(self.image)
        if sizes := {tuple(label.rle["size"]) for label in self.labels} - {rgb.shape[:2]}:
            raise HeightnavError(f"{self.image} has {rgb.shape[:2]} rows and columns, but its labels have {min(sizes)}")
        return rgb

    def require_depth(self) -> Path:
        if self.depth is None:
            raise HeightnavError(f"warping needs depth, and {self.image} has none: add depth/{self.image.stem}.png")
        return self.depth

    def read_depth_m(self, shape: tuple[int, ...]) -> np.ndarray:
        """Float32 of the image's shape, with 0 where it is unknown."""
        if (path := self.require_depth()).suffix.lower() == ".npy":
            try:
                depth, unit_m = np.load(path).squeeze(), _NPY_DEPTH_UNIT_M
            except (ValueError, EOFError) as error:
                raise HeightnavError(f"{path} is damaged or not an array") from error
            if np.nanmax(depth) > 1.001:
                raise HeightnavError(f"{path} has values above 1, but .npy depth must be metres divided by 10")
        else:
            depth, unit_m = read_image(path), DEPTH_UNIT_M
            if depth.dtype != np.uint16:
                raise HeightnavError(f"{path} must be a 16-bit image of millimetres, not {depth.dtype}")
        if depth.shape != shape[:2]:
            raise HeightnavError(f"{path} has the shape {depth.shape}, but its image has {shape[:2]}")
        return np.multiply(depth, unit_m, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class FrameSet:
    """`info` holds what the folder says of itself, by the keys that `collect` writes."""

    path: Path
    records: list[Record]
    info: dict[str, Any] = field(default_factory=dict)

    def camera(self, shape: tuple[int, ...]) -> Camera:
        pitch_rad, hfov_rad = math.radians(self.info.get("pitch_deg", 0)), math.radians(self.info.get("hfov_deg", 79))
        return Camera(self.info["height_m"], pitch_rad, hfov_rad, shape[1], shape[0], 0.0, math.inf)

    @cached_property
    def digest(self) -> str:
        """Of the files' names and sizes, and of listed labels: the same wherever the folder lies."""
        content = [
            [[(path.name, path.stat().st_size) for path in record.files], record.listed_labels]
            for record in self.records
        ]
        return hashlib.sha256(json.dumps(content, default=bytes.decode).encode()).hexdigest()[:16]
