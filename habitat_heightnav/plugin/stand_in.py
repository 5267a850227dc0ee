"""Imports Habitat where habitat-sim is absent.

habitat-lab names classes of `habitat_sim`, `magnum` and `corrade`, and calls a few, while it is imported. Placeholders
let it do so. They come last on `sys.meta_path`, so a real install always wins, even a broken one.
"""

import abc
import contextlib
import importlib.util
import io
import multiprocessing
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from habitat_heightnav.core.errors import HeightnavError

_PACKAGES = ("habitat_sim", "magnum", "corrade")
_OPTIONAL = "habitat_sim.utils.profiling_utils"  # Habitat calls this on every step unless its import fails.
NOT_INSTALLED = (
    "habitat-sim is not installed; install it (github.com/facebookresearch/habitat-sim) "
    "or choose heightnav/simulator=embedded"
)


class _Placeholder(abc.ABCMeta):
    """The type of classes that have every attribute, and that can be called only during the import."""

    importing = False

    def __getattr__(cls, name: str) -> Any:
        if cls.__module__ != __name__:  # One of Habitat's own subclasses.
            raise AttributeError(name)
        return _placeholder(cls.__name__, name)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if not _Placeholder.importing:
            raise HeightnavError(f"{cls.__name__} was used, but {NOT_INSTALLED}")
        return cls


def _placeholder(owner: str, name: str) -> _Placeholder:
    if name.startswith("__") or f"{owner}.{name}" == _OPTIONAL:
        raise AttributeError(name)
    return _Placeholder(f"{owner}.{name}", (), {"__module__": __name__})


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return _placeholder(self.__name__, name)


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if name in _PACKAGES or (isinstance(sys.modules.get(package), _Module) and name != _OPTIONAL):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def has_habitat_sim() -> bool:
    return not isinstance(sys.modules["habitat_sim"], _Module)


def import_habitat() -> None:
    if "habitat_sim" not in sys.modules and importlib.util.find_spec("habitat_sim") is None:
        sys.meta_path.append(_Finder())
    # Env workers then start with the plugin loaded, and share the time that the import takes.
    multiprocessing.set_forkserver_preload([__package__, "__main__"])
    with contextlib.redirect_stderr(io.StringIO()):  # gym prints advice to leave it, which Habitat's users cannot take.
        importlib.import_module("gym")
    _Placeholder.importing = True
    try:
        importlib.import_module("habitat_baselines")
    finally:
        _Placeholder.importing = False
