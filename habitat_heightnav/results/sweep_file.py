"""Reading a sweep file. It is YAML, read node by node so that each value is judged as it was typed."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from habitat_heightnav.core.errors import HeightnavError

MAX_CELLS = 2000
_MAX_BYTES = 1_000_000
_SPELLINGS = {
    "policy": "policies", "segmenter": "segmenters", "map": "maps", "height": "heights_m", "heights": "heights_m",
    "height_m": "heights_m", "pitch": "pitches_deg", "pitches": "pitches_deg", "pitch_deg": "pitches_deg",
}  # fmt: skip


@dataclass(frozen=True)
class Variant:
    """A policy or segmenter with options. Their values are in Hydra's grammar."""

    name: str
    options: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return self.name + f" ({', '.join(map('='.join, self.options))})" * bool(self.options)


@dataclass(frozen=True)
class Sweep:
    """docs/comparing.md explains each key. An empty list, or None, leaves that choice to the config."""

    out: str
    config: str = "heightnav/objectnav"
    policies: Sequence[str | Variant] = field(default_factory=list)
    segmenters: Sequence[str | Variant] = field(default_factory=list)
    maps: list[str] = field(default_factory=list)
    heights_m: list[float] = field(default_factory=list)
    pitches_deg: list[float] = field(default_factory=list)
    episodes: int | None = None
    overrides: list[str] = field(default_factory=list)
    launcher: str = "local"
    workers: int | None = None
    episodes_per_job: int = 100
    slurm: dict[str, Any] = field(default_factory=dict)


class _Mistake(Exception):
    def __init__(self, node: yaml.Node, message: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {message}")


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
        raise _Mistake(node, "expected a single value here")
    return str(node.value).strip()


def _nodes(node: yaml.Node) -> list[yaml.Node]:
    return node.value if isinstance(node, yaml.SequenceNode) else [node]


def _words(node: yaml.Node) -> list[str]:
    words = [word for item in _nodes(node) for word in re.split(r"[,;\s]+", _text(item)) if word]
    if not words:
        raise _Mistake(node, "this list is empty")
    return words


def _numbers(node: yaml.Node, lines: list[str]) -> list[float]:
    for line in lines[node.start_mark.line : _nodes(node)[-1].end_mark.line + 1] if _nodes(node) else []:
        if comma := re.search(r"(?<![\d.])\d+,\d+(?![\d.])", line.partition("#")[0]):
            raise _Mistake(
                node,
                f"'{comma[0]}' may be a decimal comma: write {comma[0].replace(',', '.')}, "
                "or put a space after the comma",
            )
    numbers = []
    for word in _words(node):
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", word):
            raise _Mistake(node, f"'{word}' is not a plain number; heights are in metres and pitches in degrees")
        numbers.append(float(word) + 0.0)
    return numbers


def _count(node: yaml.Node, key: str) -> int:
    text = _text(node)
    if key == "episodes" and text.lower() in ("all", "-1"):
        return -1
    if not re.fullmatch(r"\d{1,9}", text) or not int(text):
        raise _Mistake(node, f"{key} must be a whole number from 1, not '{text}'")
    return int(text)


def _entries(node: yaml.Node, spellings: dict[str, str] = _SPELLINGS) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _Mistake(node, "expected lines of `key: value`")
    entries = {}
    for key_node, value in node.value:
        key = re.sub(r"[\s-]+", "_", _text(key_node).lower())
        if (key := spellings.get(key, key)) in entries:
            raise _Mistake(key_node, f"{key} is given twice")
        entries[key] = value
    return entries


def _variant(node: yaml.Node) -> Variant:
    if "name" not in (entries := _entries(node, {})):
        raise _Mistake(node, "an entry with options needs a name, as in {name: semexp, threshold: 0.9}")
    if stray := next((key for key in entries if not key.isidentifier()), None):
        raise _Mistake(node, f"'{stray}' cannot be the name of an option; write decimals with a point")
    name = _text(entries.pop("name"))
    texts = {
        key: f"[{','.join(_words(value))}]" if isinstance(value, yaml.SequenceNode) else _text(value)
        for key, value in entries.items()
    }
    return Variant(name, tuple(texts.items()))


def _parts(node: yaml.Node) -> list[str | Variant]:
    items = _nodes(node) or [node]
    return [
        part for item in items for part in ([_variant(item)] if isinstance(item, yaml.MappingNode) else _words(item))
    ]


def _value(key: str, node: yaml.Node, lines: list[str]) -> Any:
    if key in ("policies", "segmenters"):
        return _parts(node)
    if key == "maps":
        return _words(node)
    if key in ("heights_m", "pitches_deg"):
        return _numbers(node, lines)
    if key in ("episodes", "workers", "episodes_per_job"):
        return _count(node, key)
    if key == "overrides":
        return [_text(item) for item in _nodes(node) if item.value]
    if key == "slurm":
        return {name: yaml.safe_load(yaml.serialize(value)) for name, value in _entries(node).items()}
    if key == "launcher":
        if (launcher := _text(node).lower()) not in ("local", "slurm"):
            raise _Mistake(node, f"launcher must be local or slurm, not '{launcher}'")
        return launcher
    if key in ("out", "config"):
        return _text(node)
    raise _Mistake(node, f"unknown key '{key}'; choose from {', '.join(Sweep.__annotations__)}")


def read_sweep(path: Path) -> Sweep:
    if path.stat().st_size > _MAX_BYTES:
        raise HeightnavError(f"{path} is over {_MAX_BYTES:,} bytes, too large for a sweep file")
    try:
        text = path.read_text(encoding="utf-8-sig")
        root = yaml.compose(text, yaml.SafeLoader)
        if root is None:
            raise HeightnavError(f"{path} is empty")
        values = {key: _value(key, node, text.split("\n")) for key, node in _entries(root).items()}
    except UnicodeDecodeError as error:
        raise HeightnavError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise HeightnavError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML "
            f"({getattr(error, 'problem', 'odd character')}); "
            "lines are `key: value`, indented with spaces, and a title or comment starts with #"
        ) from error
    except _Mistake as error:
        raise HeightnavError(f"{path}, {error}") from error
    sweep = Sweep(**{"out": f"runs/{path.stem}", **values})
    if "slurm" in values and "launcher" not in values:
        raise HeightnavError(f"{path} has slurm settings; add `launcher: slurm`, or `launcher: local` to ignore them")
    axes = sweep.policies, sweep.segmenters, sweep.maps, sweep.heights_m, sweep.pitches_deg
    if (cells := math.prod(len(axis) or 1 for axis in axes)) > MAX_CELLS:
        raise HeightnavError(f"{path} has {cells:,} cells; the limit is {MAX_CELLS:,}")
    return sweep
