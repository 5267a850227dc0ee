"""Our own cross-view folders. A file holds one kind of image of one sample, with its views one below the other."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from habitat_heightnav.core.categories import SCENE_CLASSES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import cache_folder, write_atomically
from habitat_heightnav.core.top_down import EXTENT_M
from habitat_heightnav.core.viewer import Viewer
from habitat_heightnav.data.frame_writer import depth_units
from habitat_heightnav.data.images import write_image

INDEX = "cross_views.json"
SUFFIXES = {"rgb": ".jpg", "depth": ".png", "semantic": ".png", "label": ".png", "top": ".jpg"}
HEIGHTS_M = (0.28, 0.58, 0.88, 1.18)
SAMPLES_PER_SPLIT = {"train": 6400, "val": 600, "test": 1000}
_TRIES_PER_POSE = 200


def default_root() -> Path:
    return cache_folder("cross-views")


class CrossViewWriter:
    folders: Sequence[str] = tuple(SUFFIXES)

    def sample(
        self, viewer: Viewer, rng: np.random.Generator, scene: str, number: int, heights: dict[float, Path]
    ) -> Iterator[dict[str, Any]]:
        if not any(viewer.move_at_random(rng) for _ in range(_TRIES_PER_POSE)):
            raise HeightnavError(f"{_TRIES_PER_POSE} places in {scene} had no floor; heightnav doctor says why")
        for height_m, folder in heights.items():
            seen, name = viewer.look_around(height_m), f"{number:07d}"
            views = {"rgb": seen.rgb, "depth": depth_units(seen.depth_m), "semantic": seen.semantic}
            images = {kind: np.concatenate(own) for kind, own in views.items()} | {"label": seen.label, "top": seen.top}
            for kind, image in images.items():
                if image is not None:
                    write_image(folder / kind / (name + SUFFIXES[kind]), image)
            yield {"name": name, "scene": scene, "pose": np.round([*seen.pose.xy_m, seen.pose.yaw_rad], 4).tolist()}

    def index(self, folder: Path, info: dict[str, Any], entries: list[dict[str, Any]]) -> None:
        content = {**info, "extent_m": EXTENT_M, "classes": SCENE_CLASSES, "samples": entries}
        write_atomically(folder / INDEX, json.dumps(content).encode())
