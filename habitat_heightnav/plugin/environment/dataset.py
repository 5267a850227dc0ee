"""`ObjectNav-v1` episode files, with generated houses made on first use and clear errors for damaged files."""

import gc
import zlib
from pathlib import Path
from typing import Any

from habitat.config import read_write
from habitat.core.registry import registry
from habitat.datasets.object_nav.object_nav_dataset import ObjectNavDatasetV1
from omegaconf import DictConfig

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.houses.dataset import default_folder, house_names, make_houses
from habitat_heightnav.plugin.config import settings_of


def _make_missing_houses(config: DictConfig) -> list[str] | None:
    """The houses that the config asks for, if it points at the cache of generated ones."""
    if not Path(config.data_path).is_relative_to(default_folder()):
        return None
    names = house_names(config.split)
    if "*" not in config.content_scenes:
        if unknown := set(config.content_scenes) - set(names):
            raise HeightnavError(f"no generated house is named {min(unknown)}; they run from {names[0]} to {names[-1]}")
        names = list(config.content_scenes)
    make_houses(default_folder(), config.split, names)
    return names


def _missing(path: str) -> HeightnavError:
    return HeightnavError(f"the episode file {path} is missing; check habitat.dataset.data_path and split")


def _find_scene_config(scene: str, named: str) -> str:
    """Episodes name it relative to some working directory. The copy above the scene is right from anywhere."""
    beside = (folder / Path(named).name for folder in Path(scene).absolute().parents)
    return next((str(path) for path in beside if path.is_file()), named)


@registry.register_dataset(name="HeightObjectNav-v0")
class HeightObjectNavDataset(ObjectNavDatasetV1):
    def __init__(self, config: DictConfig | None = None) -> None:
        if config is None:
            super().__init__()
            return
        chosen = settings_of(config).scene_config
        if (names := _make_missing_houses(config)) is not None:
            with read_write(config := config.copy()):
                config.content_scenes = names
        gc.disable()  # Collections would double the time that the many view points take to load.
        try:
            super().__init__(config)
        finally:
            gc.enable()
        named = {(episode.scene_id, episode.scene_dataset_config) for episode in self.episodes}
        found = {pair: chosen or _find_scene_config(*pair) for pair in named}
        for episode in self.episodes:
            episode.scene_dataset_config = found[episode.scene_id, episode.scene_dataset_config]

    @classmethod
    def get_scenes_to_load(cls, config: DictConfig) -> list[str]:
        if (names := _make_missing_houses(config)) is not None:
            return names
        if not Path(path := config.data_path.format(split=config.split)).exists():
            raise _missing(path)
        return super().get_scenes_to_load(config)

    def _load_from_file(self, fname: str, scenes_dir: Any) -> None:
        try:
            super()._load_from_file(fname, scenes_dir)
        except FileNotFoundError as error:
            raise _missing(fname) from error
        except (
            OSError,
            EOFError,
            zlib.error,
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            AssertionError,
        ) as error:
            raise HeightnavError(f"the episode file {fname} is truncated or not ObjectNav-v1 ({error!r})") from error
