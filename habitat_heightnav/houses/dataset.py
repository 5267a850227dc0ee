"""A folder of houses in three splits. A house depends only on the seed, its split and its number."""

import gzip
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import GENERATOR_VERSION, cache_folder, write_atomically
from habitat_heightnav.houses.episodes import CATEGORY_TABLES, make_episodes
from habitat_heightnav.houses.house import build_house, scene_files
from habitat_heightnav.sim.scene_files import STEM_PLACEHOLDER

HOUSES_PER_SPLIT = {"train": 80, "val": 20, "test": 20}
_SCENE_CONFIG = "scenes/annotated.scene_dataset_config.json"


@dataclass(frozen=True)
class Recipe:
    """Stored as `houses.json`."""

    seed: int = 0
    episodes_per_house: int = 30
    generator_version: int = GENERATOR_VERSION
    format_version: int = 1


def default_folder() -> Path:
    return cache_folder("houses")


def house_names(split: str, count: int | None = None) -> list[str]:
    if split not in HOUSES_PER_SPLIT:
        raise HeightnavError(f"generated houses have no split '{split}'; choose from {', '.join(HOUSES_PER_SPLIT)}")
    return [f"{split}{number:03d}" for number in range(HOUSES_PER_SPLIT[split] if count is None else count)]


def _write_json(path: Path, content: Any) -> None:
    text = json.dumps(content, separators=(",", ":")).encode()
    write_atomically(path, gzip.compress(text, 4, mtime=0) if path.suffix == ".gz" else text)


def _episode_file(folder: Path, split: str, name: str) -> Path:
    return folder / "episodes" / split / "content" / f"{name}.json.gz"


def _write_house(folder: Path, recipe: Recipe, split: str, name: str) -> None:
    number = int(name.removeprefix(split))
    rng = np.random.default_rng([recipe.seed, list(HOUSES_PER_SPLIT).index(split), number])
    house = build_house(rng, use_held_out=split != "train")
    stem = f"{split}/{number:05d}-{name}/{name}"
    for suffix, content in scene_files(house).items():
        write_atomically(folder / "scenes" / f"{stem}{suffix}", content)
    shared = {
        "scene_id": f"{stem}.basis.glb",
        "scene_dataset_config": f"./{_SCENE_CONFIG}",
        "info": {"generator_version": recipe.generator_version},
    }
    # The episodes come last: their file marks the house as finished.
    _write_json(_episode_file(folder, split, name), make_episodes(house, rng, recipe.episodes_per_house, shared))


def _prepare(folder: Path, recipe: Recipe) -> None:
    manifest = folder / "houses.json"
    if manifest.exists():
        if (stored := manifest.read_text(encoding="utf-8")) != json.dumps(asdict(recipe), separators=(",", ":")):
            raise HeightnavError(f"{folder} holds houses made with other settings ({stored}); choose another folder")
    elif (folder / "scenes").exists() and not manifest.exists():
        raise HeightnavError(f"{folder} already holds scenes that were not generated; choose another folder")
    else:
        _write_json(manifest, asdict(recipe))
    if not (folder / _SCENE_CONFIG).exists():
        attributes = {
            "shader_type": "flat",
            "up": [0, 0, 1],
            "front": [0, 1, 0],
            "origin": [0, 0, 0],
            "semantic_descriptor_filename": f"{STEM_PLACEHOLDER}.semantic.txt",
            "semantic_asset": f"{STEM_PLACEHOLDER}.semantic.glb",
            "has_semantic_textures": True,
        }
        stages = {"paths": {".glb": ["*/*/*.basis.glb"]}, "default_attributes": attributes}
        _write_json(folder / _SCENE_CONFIG, {"stages": stages})


def make_houses(folder: Path, split: str, names: Sequence[str], recipe: Recipe | None = None) -> None:
    """Write those of the named houses that are missing. Processes that race write the same bytes, atomically."""
    recipe = recipe or Recipe()
    _prepare(folder, recipe)
    if not (index := folder / "episodes" / split / f"{split}.json.gz").exists():
        _write_json(index, {"episodes": [], **CATEGORY_TABLES})
    if missing := [name for name in names if not _episode_file(folder, split, name).exists()]:
        from joblib import Parallel, cpu_count, delayed

        workers = Parallel(min(cpu_count(), len(missing) // 4 + 1), return_as="generator_unordered")
        done = workers(delayed(_write_house)(folder, recipe, split, name) for name in missing)
        for _ in tqdm(done, f"Making {split} houses", len(missing), unit="house"):
            pass
