"""Renders samples from the same poses at several heights.

A height's folder gets its name only when it is whole. Until then it is hidden, with one part file per finished scene.
"""

import json
import math
import shutil
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from filelock import FileLock
from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.core.geometry import height_name
from habitat_heightnav.core.viewer import Scenes, Viewer
from habitat_heightnav.data.layout import FORMAT_VERSION
from habitat_heightnav.results.store import differences

_MOST_WORKERS = 16  # With habitat-sim, each holds a scene on the GPU.
_FRAMES_PER_WORKER = 500  # A worker takes as long to start as this many frames take to render.


class Writer(Protocol):
    """One kind of sample. `folders` are those that its files go to."""

    folders: Sequence[str]

    def sample(
        self, viewer: Viewer, rng: np.random.Generator, scene: str, number: int, heights: dict[float, Path]
    ) -> Iterator[dict[str, Any]]:
        """Choose a pose, write its files into each height's folder, and yield an entry for each."""

    def index(self, folder: Path, info: dict[str, Any], entries: list[dict[str, Any]]) -> None:
        """Write the file that lists a folder's samples."""


def _part(folder: Path, numbers: range) -> Path:
    return folder / "parts" / f"{numbers.start:07d}.json"


def _collect_scene(
    writer: Writer, scenes: Scenes, name: str, numbers: range, folders: dict[float, Path], seed: int
) -> int:
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    entries: dict[Path, list[dict[str, Any]]] = {folder: [] for folder in folders.values()}
    with scenes.visit(name) as viewer:
        for number in numbers:
            for own, entry in zip(entries.values(), writer.sample(viewer, rng, name, number, folders), strict=True):
                own.append(entry)
    for folder, own in entries.items():
        write_atomically(_part(folder, numbers), json.dumps(own).encode())
    return len(numbers) * len(folders)


def _finish(writer: Writer, folder: Path, info: dict[str, Any], shares: list[range]) -> None:
    writer.index(folder, info, [own for numbers in shares for own in json.loads(_part(folder, numbers).read_bytes())])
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


def collect(
    writer: Writer, scenes: Scenes, folder: Path, heights_m: Sequence[float], frames: int, seed: int = 0
) -> None:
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
            for kind in (*writer.folders, "parts"):
                (partial / kind).mkdir(parents=True, exist_ok=True)
        jobs = {
            name: missing
            for name, numbers in shares.items()
            if (missing := {at: partial for at, partial in unfinished.items() if not _part(partial, numbers).exists()})
        }
        if total := sum(len(shares[name]) * len(missing) for name, missing in jobs.items()):
            count = min(cpu_count(), _MOST_WORKERS, len(jobs), math.ceil(total / _FRAMES_PER_WORKER))
            calls = (
                delayed(_collect_scene)(writer, scenes, name, shares[name], own, seed) for name, own in jobs.items()
            )
            with tqdm(desc=f"Collecting {folder.name}", total=total, unit="frame", smoothing=0) as progress:
                for done in Parallel(count, return_as="generator_unordered")(calls):
                    progress.update(done)
        for height_m, partial in unfinished.items():
            _finish(writer, partial, {**info, "height_m": height_m}, list(shares.values()))
