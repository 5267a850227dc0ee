"""Finding segmenters and policies by name. Only the one that is asked for is imported."""

import inspect
import pkgutil
from collections.abc import Mapping
from functools import partial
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


def known_spelling(kind: Kind, name: str) -> str:
    """The registered name that differs at most in letter case, or else the name as it is."""
    names = registered_names(kind)
    return name if name in names else next((known for known in names if known.lower() == name.lower()), name)


def load_class(kind: Kind, name: str) -> Any:
    part, methods = load(kind, name), ["segment"] if kind == "segmenter" else ["propose", "explore"]
    if not (inspect.isclass(part) and any(hasattr(part, method) for method in methods)):
        raise HeightnavError(f"the {kind} '{name}' must be a class with a {methods[0]}() method")
    return part


def maker(kind: Kind, name: str, options: Mapping[str, Any]) -> partial[Any]:
    """The class, bound to its options."""
    part = load_class(kind, name)
    try:
        inspect.signature(part).bind(**options)
    except TypeError as error:
        raise HeightnavError(f"the {kind}'s options do not fit '{name}': {error}") from error
    return partial(part, **options)
