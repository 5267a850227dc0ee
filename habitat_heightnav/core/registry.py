"""Finding segmenters and policies by name. Only the one that is asked for is imported."""

import pkgutil
from importlib.metadata import entry_points
from typing import Any, Literal

from habitat_heightnav.core.errors import HeightnavError

Kind = Literal["segmenter", "policy"]
_GROUPS = {"segmenter": "habitat_heightnav.segmenters", "policy": "habitat_heightnav.policies"}


def registered_names(kind: Kind) -> list[str]:
    return sorted(entry_points(group=_GROUPS[kind]).names)


def load(kind: Kind, name: str) -> Any:
    """The class with that entry point name, or at a path such as `my_module.MySegmenter`."""
    targets = {point.value for point in entry_points(group=_GROUPS[kind], name=name)}
    if len(targets) > 1:
        raise HeightnavError(f"two packages register the {kind} '{name}': {' and '.join(sorted(targets))}")
    if not targets and "." not in name:
        raise HeightnavError(f"unknown {kind} '{name}'; choose from {', '.join(registered_names(kind))}")
    try:
        return pkgutil.resolve_name(targets.pop() if targets else name)
    except (ImportError, AttributeError, ValueError) as error:
        raise HeightnavError(f"cannot import the {kind} '{name}': {error}") from error
