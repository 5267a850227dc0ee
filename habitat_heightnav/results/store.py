"""A run's folder. Any number of processes may add episodes to it, and any of them may be killed at any time."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically

FORMAT_VERSION = 1
STAGES = ("simulator", "segmenter", "mapper", "policy", "planner", "total")
Row = dict[str, Any]

# Settings that say where or how fast a run goes, not what it measures. The episodes are compared by their hash.
_FREE_SETTINGS = (
    "episodes.keys", "environment", "config.habitat_baselines", "config.heightnav.out", "config.heightnav.shard",
    "config.heightnav.episodes", "config.heightnav.scene_config", "config.heightnav.weights",
    "config.heightnav.policy_weights", "config.heightnav.vpn_weights", "config.habitat.dataset",
    "config.habitat.simulator.habitat_sim_v0.gpu_device_id",
)  # fmt: skip


def _flatten(tree: Any, path: str = "") -> dict[str, Any]:
    if path in _FREE_SETTINGS:
        return {}
    if not isinstance(tree, dict):
        return {path: tree}
    return {k: v for key, value in tree.items() for k, v in _flatten(value, f"{path}.{key}".lstrip(".")).items()}


def differences(first: dict[str, Any], second: dict[str, Any], most: int = 4) -> str:
    """The settings that differ, on one line; empty if none does."""
    a, b = _flatten(first), _flatten(second)
    keys = [key for key in {**a, **b} if a.get(key) != b.get(key)]
    shown = "; ".join(f"{key.removeprefix('config.')}: {a.get(key)} vs {b.get(key)}" for key in keys[:most])
    return shown + (f"; and {len(keys) - most} more" if len(keys) > most else "")


def _as_json(content: Any) -> bytes:
    return json.dumps(content, indent=1, allow_nan=False).encode() + b"\n"


def _as_line(row: Row) -> bytes:
    return json.dumps(row, allow_nan=False).encode() + b"\n"


class _Journal:
    """A file with one JSON object a line, each with a `key` of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._rows: dict[str, Row] = {}
        self._inode = self._whole_bytes = self._lines = 0

    def read(self) -> dict[str, Row]:
        """Only what was added since the last call is parsed. A torn last line is left out."""
        if not self.path.exists():
            return {}
        with self.path.open("rb") as file:
            if (inode := os.fstat(file.fileno()).st_ino) != self._inode:
                self._rows, self._inode, self._whole_bytes, self._lines = {}, inode, 0, 0
            file.seek(self._whole_bytes)
            for line in file:
                try:
                    if line.strip():
                        row = json.loads(line)
                        if self._rows.setdefault(row["key"], row) != row:
                            raise HeightnavError(f"{self.path} holds two different rows for episode {row['key']}")
                except (ValueError, KeyError, TypeError) as error:
                    if not line.endswith(b"\n"):
                        break
                    raise HeightnavError(
                        f"{self.path}, line {self._lines + 1}, is damaged; delete that line"
                    ) from error
                self._whole_bytes, self._lines = self._whole_bytes + len(line), self._lines + 1
        return self._rows

    def add(self, row: Row) -> None:
        """The caller holds the folder's lock."""
        if row["key"] in self.read():
            return
        with self.path.open("a+b") as file:
            file.truncate(self._whole_bytes)
            file.seek(max(self._whole_bytes - 1, 0))
            unfinished_line = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * unfinished_line + _as_line(row))
            file.flush()
            os.fsync(file.fileno())

    def sort(self, keys: list[str]) -> None:
        rows = self.read()
        if list(rows) != (ordered := [key for key in keys if key in rows]):
            write_atomically(self.path, b"".join(_as_line(rows[key]) for key in ordered))


class Run:
    """`manifest` is the content of `run.json`. docs/results.md describes the files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.manifest: dict[str, Any] = json.loads((folder / "run.json").read_bytes())
            version = self.manifest["format_version"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise HeightnavError(f"{folder} is not a run: cannot read its run.json ({error})") from error
        if version != FORMAT_VERSION:
            raise HeightnavError(f"{folder} has format version {version}; upgrade habitat_heightnav to read it")
        self._scored, self._excluded, self._timing = (
            _Journal(folder / f"{name}.jsonl") for name in ("episodes", "excluded", "timing")
        )

    @classmethod
    def resume(cls, folder: Path, manifest: dict[str, Any]) -> "Run | None":
        """The run in a folder, if there is one. It must have these settings, unless it has no results yet."""
        if not any((folder / name).exists() for name in ("run.json", "episodes.jsonl", "summary.json")):
            return None
        run = cls(folder)
        if changed := differences(run.manifest, json.loads(_as_json(manifest))):
            if not run.done() and not run._in_use():
                return None
            raise HeightnavError(
                f"{folder} holds a run with other settings (stored vs asked: {changed}); choose another heightnav.out"
            )
        return run

    @classmethod
    def start(cls, folder: Path, manifest: dict[str, Any]) -> "Run":
        """Resume the run in a folder, or make it."""
        with _write_lock(folder):
            return cls._start(folder, manifest)

    @classmethod
    def _start(cls, folder: Path, manifest: dict[str, Any]) -> "Run":
        if (run := cls.resume(folder, manifest)) is not None:
            return run
        write_atomically(folder / "run.json", _as_json(manifest))
        return cls(folder)

    @classmethod
    @contextmanager
    def working_on(cls, folder: Path, manifest: dict[str, Any], shard: tuple[int, int]) -> Iterator["Run"]:
        """As `start`, for the one process that works on that shard."""
        with _write_lock(folder):
            run = cls._start(folder, manifest)
            try:
                claim = run._claim(shard).acquire(timeout=0.5)
            except Timeout as error:
                raise HeightnavError(f"another process is already evaluating into {folder}") from error
        with claim:
            yield run

    def _claim(self, shard: tuple[int, int]) -> FileLock:
        return FileLock(self.folder / ".locks" / "shard-{}-of-{}".format(*shard))

    def wait_for(self, shard: tuple[int, int]) -> None:
        """Return once no process works on that shard."""
        with self._claim(shard):
            pass

    def _in_use(self) -> bool:
        try:
            for path in self.folder.glob(".locks/shard-*"):
                with FileLock(path, timeout=0):
                    pass
        except Timeout:
            return True
        return False

    @property
    def keys(self) -> list[str]:
        return list(self.manifest["episodes"]["keys"])

    @property
    def explores(self) -> bool:
        return self.manifest["protocol"].get("task") == "explore"

    @property
    def figures(self) -> dict[str, str]:
        """The main ones: each one's key in a row, by its title."""
        return {"cells": "coverage.cells", "m2": "coverage.m2"} if self.explores else {"SR": "success", "SPL": "spl"}

    @property
    def measures(self) -> list[str]:
        return [*self.figures.values(), *["soft_spl"] * (not self.explores)]

    def rows(self) -> list[Row]:
        return list(self._scored.read().values())

    def find_row(self, episode: str) -> Row:
        """By key, by `scene:id`, or by an id that only one scene has."""
        rows = self.rows()
        names = [f"{row['scene']}:{row['episode_id']}" for row in rows]
        found = {
            name: row for name, row in zip(names, rows, strict=True) if episode in (name, row["key"], row["episode_id"])
        }
        if len(found) != 1:
            problem = "several episodes" if found else "no scored episode"
            raise HeightnavError(
                f"{self.folder} has {problem} '{episode}'; name one like {', '.join([*(found or names)][:3])}"
            )
        return next(iter(found.values()))

    def excluded(self) -> list[Row]:
        return list(self._excluded.read().values())

    def done(self) -> set[str]:
        return self._scored.read().keys() | self._excluded.read().keys()

    def is_finished(self) -> bool:
        return self.done().issuperset(self.keys)

    def picture_path(self, key: str) -> Path:
        return self.folder / "pictures" / f"{key}.png"

    def add(self, row: Row, seconds: dict[str, float]) -> None:
        with _write_lock(self.folder):
            self._scored.add(row)
            self._timing.add({"key": row["key"], "steps": row["steps"], "seconds": seconds})

    def exclude(self, row: Row) -> None:
        with _write_lock(self.folder):
            self._excluded.add(row)

    def summarise(self) -> dict[str, Any]:
        """The figures so far. Once every episode is done, this also sorts the rows and writes `summary.json`."""
        with _write_lock(self.folder):
            finished = self.is_finished()
            if finished:
                self._scored.sort(self.keys)
                self._excluded.sort(self.keys)
            rows, timings = self.rows(), self._timing.read().values()
            steps = max(sum(timing["steps"] for timing in timings), 1)
            summary = {
                "format_version": FORMAT_VERSION,
                "episodes": len(rows),
                "excluded": len(self.excluded()),
                **{name: sum(row[name] for row in rows) / len(rows) if rows else None for name in self.measures},
                "ms_per_step": {
                    stage: 1000 * sum(timing["seconds"].get(stage, 0) for timing in timings) / steps for stage in STAGES
                },
                "excluded_episodes": self.excluded(),
                **{part: self.manifest[part] for part in ("method", "camera", "protocol")},
            }
            if finished:
                write_atomically(self.folder / "summary.json", _as_json(summary))
        return summary


def _write_lock(folder: Path) -> FileLock:
    (folder / ".locks").mkdir(parents=True, exist_ok=True)
    return FileLock(folder / ".locks" / "write")
