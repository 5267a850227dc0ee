"""Labelled RGB-D frames, as a COCO folder."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.core.frame import Frame
from habitat_heightnav.core.viewer import Viewer
from habitat_heightnav.data.images import write_image
from habitat_heightnav.data.layout import ANNOTATIONS, DEPTH_UNIT_M, SOURCE_HEIGHT_M
from habitat_heightnav.data.masks import encode_instances

_LEAST_MEDIAN_DEPTH_M = 1.0
_TRIES_PER_POSE = 200


def depth_units(depth_m: np.ndarray) -> np.ndarray:
    units = depth_m * np.float32(1 / DEPTH_UNIT_M) + np.float32(0.5)
    units[~(units < 2**16)] = 0
    return units.astype(np.uint16)


def _annotations(frame: Frame) -> Iterator[dict[str, Any]]:
    assert frame.truth is not None
    for category, rle in encode_instances(frame.truth.instance_ids, frame.truth.category_of_instance):
        yield {
            "category_id": category,
            "segmentation": {"size": rle["size"], "counts": rle["counts"].decode()},
            "area": int(coco_mask.area(rle)),
            "bbox": coco_mask.toBbox(rle).tolist(),
            "iscrowd": 0,
        }


def _find_pose(viewer: Viewer, rng: np.random.Generator, scene: str) -> Frame:
    """One that faces an object and not just a wall. The source height alone decides, whichever others are asked for."""
    for _ in range(_TRIES_PER_POSE):
        if viewer.move_at_random(rng):
            frame = viewer.look(SOURCE_HEIGHT_M)
            if np.median(frame.depth_m[::8, ::8]) >= _LEAST_MEDIAN_DEPTH_M and any(_annotations(frame)):
                return frame
    raise HeightnavError(f"{_TRIES_PER_POSE} views of {scene} showed no annotated object; heightnav doctor says why")


def _write_frame(folder: Path, number: int, scene: str, frame: Frame) -> dict[str, Any]:
    """The frame's COCO entry, with its annotations inside it."""
    rgb_name, depth_name = f"rgb/{number:07d}.jpg", f"depth/{number:07d}.png"
    write_image(folder / rgb_name, frame.rgb)
    write_image(folder / depth_name, depth_units(frame.depth_m))
    return {
        "id": number,
        "file_name": rgb_name,
        "width": frame.camera.width_px,
        "height": frame.camera.height_px,
        "scene": scene,
        "lens_height_m": frame.camera.height_m,
        "pose": [round(value, 4) for value in (*frame.pose.xy_m, frame.pose.yaw_rad)],
        "annotations": list(_annotations(frame)),
    }


class FrameWriter:
    folders: Sequence[str] = ("rgb", "depth")

    def sample(
        self, viewer: Viewer, rng: np.random.Generator, scene: str, number: int, heights: dict[float, Path]
    ) -> Iterator[dict[str, Any]]:
        source = _find_pose(viewer, rng, scene)
        for height_m, folder in heights.items():
            yield _write_frame(folder, number, scene, source if height_m == SOURCE_HEIGHT_M else viewer.look(height_m))

    def index(self, folder: Path, info: dict[str, Any], entries: list[dict[str, Any]]) -> None:
        annotations = [{"image_id": image["id"], **own} for image in entries for own in image.pop("annotations")]
        content = {
            "info": info,
            "categories": [{"id": number, "name": name} for number, name in enumerate(CATEGORIES)],
            "images": entries,
            "annotations": [{"id": number, **own} for number, own in enumerate(annotations, 1)],
        }
        write_atomically(folder / ANNOTATIONS, json.dumps(content).encode())
