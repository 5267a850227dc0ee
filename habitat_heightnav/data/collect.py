"""Renders labelled RGB-D frames from the same poses at several heights.

A height's folder gets its name only when it is whole. Until then it is hidden, with one part file per finished scene.
"""

import json
import math
import shutil
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from filelock import FileLock
from joblib import Parallel, cpu_count, delayed
from pycocotools import mask as coco_mask
from tqdm import tqdm

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.core.frame import Frame
from habitat_heightnav.core.geometry import height_name
from habitat_heightnav.core.viewer import Scenes, Viewer
from habitat_heightnav.data.layout import ANNOTATIONS, DEPTH_UNIT_M, FORMAT_VERSION, SOURCE_HEIGHT_M
from habitat_heightnav.data.masks import encode_instances
from habitat_heightnav.results.store import differences

_LEAST_MEDIAN_DEPTH_M = 1.0
_TRIES_PER_POSE = 200
_MOST_WORKERS = 16  # With habitat-sim, each holds a scene on the GPU.
_FRAMES_PER_WORKER = 500  # A worker takes as long to start as this many frames take to render.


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
    units = frame.depth_m * np.float32(1 / DEPTH_UNIT_M) + np.float32(0.5)
    units[~(units < 2**16)] = 0
    (folder / rgb_name).write_bytes(cv2.imencode(".jpg", cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR))[1].data)
    (folder / depth_name).write_bytes(cv2.imencode(".png", units.astype(np.uint16))[1].data)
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


def _part(folder: Path, numbers: range) -> Path:
    return folder / "parts" / f"{numbers.start:07d}.json"


def _collect_scene(scenes: Scenes, name: str, numbers: range, folders: dict[float, Path], seed: int) -> int:
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    entries: dict[Path, list[dict[str, Any]]] = {folder: [] for folder in folders.values()}
    with scenes.visit(name) as viewer:
        for number in numbers:
            source = _find_pose(viewer, rng, name)
            for height_m, folder in folders.items():
                frame = source if height_m == SOURCE_HEIGHT_M else viewer.look(height_m)
                entries[folder].append(_write_frame(folder, number, name, frame))
    for folder, own in entries.items():
        write_atomically(_part(folder, numbers), json.dumps(own).encode())
    return len(numbers) * len(folders)


def _finish(folder: Path, info: dict[str, Any], shares: list[range]) -> None:
    images = [image for numbers in shares for image in json.loads(_part(folder, numbers).read_bytes())]
    annotations = [{"image_id": image["id"], **own} for image in images for own in image.pop("annotations")]
    content = {
        "info": info,
        "categories": [{"id": number, "name": name} for number, name in enumerate(CATEGORIES)],
        "images": images,
        "annotations": [{"id": number, **own} for number, own in enumerate(annotations, 1)],
    }
    write_atomically(folder / ANNOTATIONS, json.dumps(content).encode())
    shutil.rmtree(folder / "parts")
    folder.rename(folder.with_name(height_name(info["height_m"])))


def _claim(folder: Path, recipe: dict[str, Any]) -> None:
    manifest = folder / "frames.json"
    if manifest.exists():
        if changed := differences(json.loads(manifest.read_bytes()), recipe):
            raise HeightnavError(f"{folder} holds frames made with other settings ({changed}); choose another folder")
    elif any(not path.name.startswith(".") for path in folder.iterdir()):
        raise HeightnavError(f"{folder} already holds files that were not collected; choose another folder")
    else:
        write_atomically(manifest, json.dumps(recipe, indent=1).encode())


def collect(scenes: Scenes, folder: Path, heights_m: Sequence[float], frames: int, seed: int = 0) -> None:
    """Fill a split's folder with that many frames at each height, shared evenly between the scenes."""
    names = scenes.names[:frames]
    shares = {name: range(frames * i // len(names), frames * (i + 1) // len(names)) for i, name in enumerate(names)}
    info = {"format_version": FORMAT_VERSION, **scenes.description, "frames": frames, "seed": seed}
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        _claim(folder, {**info, "scenes": names})
        unfinished = {
            height_m: folder / f".{height_name(height_m)}.partial"
            for height_m in (round(height_m, 3) for height_m in heights_m)
            if not (folder / height_name(height_m)).exists()
        }
        for partial in unfinished.values():
            for kind in ("rgb", "depth", "parts"):
                (partial / kind).mkdir(parents=True, exist_ok=True)
        jobs = {
            name: missing
            for name, numbers in shares.items()
            if (missing := {at: partial for at, partial in unfinished.items() if not _part(partial, numbers).exists()})
        }
        if total := sum(len(shares[name]) * len(missing) for name, missing in jobs.items()):
            count = min(cpu_count(), _MOST_WORKERS, len(jobs), math.ceil(total / _FRAMES_PER_WORKER))
            calls = (delayed(_collect_scene)(scenes, name, shares[name], own, seed) for name, own in jobs.items())
            with tqdm(desc=f"Collecting {folder.name}", total=total, unit="frame", smoothing=0) as progress:
                for done in Parallel(count, return_as="generator_unordered")(calls):
                    progress.update(done)
        for height_m, partial in unfinished.items():
            _finish(partial, {**info, "height_m": height_m}, list(shares.values()))
