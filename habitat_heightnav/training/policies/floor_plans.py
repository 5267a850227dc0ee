"""Whole storeys as maps, made once by our mapper from random views in either simulator."""

import io
import math
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.files import digest, write_atomically
from habitat_heightnav.core.geometry import Body
from habitat_heightnav.core.viewer import Scenes
from habitat_heightnav.mapping.mapper import Mapper
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter

FORMAT_VERSION = 1
SOLID, OPAQUE = 1 << len(CATEGORIES), 2 << len(CATEGORIES)
_HEIGHTS_M = (0.88, 0.88, 0.4, 1.3)
_TALL = Body(height_m=1.4, max_climb_m=1.3)  # What this would hit blocks every camera's view.
_RANGE_M = 5.0
_SAME_STOREY_M = 0.5
_LEAST_SHARE = 0.1  # Of the views; fewer are of stairs or a landing.
_MOST_WORKERS = 16


@dataclass(frozen=True)
class FloorPlan:
    """Two (R, C) int32 layers of map cells, with bit k for category k. `cells` also has `SOLID` and `OPAQUE`."""

    cells: np.ndarray
    in_reach: np.ndarray


def _plan(body: Mapper, tall: Mapper) -> FloorPlan:
    known = body.map.known_part(2)
    walls = tall.map.view(tuple(known.origin - tall.map.origin), known.shape).obstacle
    opaque = cv2.dilate(walls.view(np.uint8), np.ones((2, 2))) > 0  # Thick enough to stay closed when it is turned.
    unseen = cv2.morphologyEx((~known.explored).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0
    cells = np.tensordot(1 << np.arange(len(CATEGORIES)), known.categories > 0, 1)
    cells |= (known.obstacle | unseen | opaque) * SOLID | opaque * OPAQUE
    return FloorPlan(cells.astype(np.int32), known.in_reach.astype(np.int32))


def save_arrays(path: Path, **arrays: np.ndarray) -> None:
    np.savez_compressed(content := io.BytesIO(), **arrays)
    write_atomically(path, content.getvalue())


def _survey(scenes: Scenes, name: str, views: int, path: Path) -> None:
    rng, segmenter = np.random.default_rng(zlib.crc32(name.encode())), GroundTruthSegmenter()
    storeys: dict[float, tuple[Mapper, Mapper]] = {}
    seen_from: list[float] = []
    with scenes.visit(name) as viewer:
        for number in range(views):
            if not viewer.move_at_random(rng):
                continue
            frame = viewer.look(_HEIGHTS_M[number % len(_HEIGHTS_M)])
            frame = replace(frame, camera=replace(frame.camera, min_depth_m=0.0, max_depth_m=_RANGE_M))
            level_m = next((z for z in storeys if abs(z - viewer.elevation_m) < _SAME_STOREY_M), viewer.elevation_m)
            body, tall = storeys.setdefault(level_m, (Mapper(Body()), Mapper(_TALL)))
            body.update(frame, segmenter.segment(frame))
            tall.update(frame)
            seen_from.append(level_m)
    plans = [
        _plan(*mappers) for level_m, mappers in storeys.items() if seen_from.count(level_m) >= _LEAST_SHARE * views
    ]
    save_arrays(path, **{f"storey{i}": np.stack([plan.cells, plan.in_reach]) for i, plan in enumerate(plans)})


def survey(scenes: Scenes, views: int, root: Path) -> Path:
    """Fill a folder under `root` with a file for each scene, and return it. Finished scenes are skipped."""
    folder = root / f"plans-{digest(FORMAT_VERSION, scenes.description, scenes.names, views)}"
    if missing := [name for name in scenes.names if not (folder / f"{name}.npz").exists()]:
        workers = Parallel(
            min(cpu_count(), _MOST_WORKERS, math.ceil(len(missing) / 4)), return_as="generator_unordered"
        )
        done = workers(delayed(_survey)(scenes, name, views, folder / f"{name}.npz") for name in missing)
        for _ in tqdm(done, "Making floor plans", len(missing), unit="scene", smoothing=0):
            pass
    return folder


def load_plans(folder: Path) -> list[FloorPlan]:
    plans = []
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as storeys:
            plans += [FloorPlan(*layers) for layers in storeys.values()]
    return plans
