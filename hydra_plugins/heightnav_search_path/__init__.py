"""Lets `python -m habitat_baselines.run` find the `heightnav/...` configs.

Hydra imports this in every program of the environment, so the plugin itself loads only when one of them is read.
"""

import importlib
import sys

from hydra._internal.core_plugins import file_config_source
from hydra.core.config_search_path import ConfigSearchPath
from hydra.plugins.config_source import ConfigResult
from hydra.plugins.search_path_plugin import SearchPathPlugin

_PLUGIN = "habitat_heightnav.plugin"


class HeightnavConfigSource(file_config_source.FileConfigSource):
    @staticmethod
    def scheme() -> str:
        return "heightnav"

    def load_config(self, config_path: str) -> ConfigResult:
        importlib.import_module(_PLUGIN)
        return super().load_config(config_path)

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (self.provider, self.full_path(), _PLUGIN in sys.modules)


def _restore(provider: str, path: str, with_plugin: bool) -> HeightnavConfigSource:
    """A launcher's worker unpickles this before Habitat's config classes, which may need the plugin to import."""
    if with_plugin:
        importlib.import_module(_PLUGIN)
    return HeightnavConfigSource(provider, path)


class HeightnavSearchPath(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if "habitat" in sys.modules:
            configs = importlib.import_module("habitat_heightnav.core.files").configs_folder()
            search_path.append(provider="heightnav", path=f"heightnav://{configs}")
