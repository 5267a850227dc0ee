"""Runs side by side, as pandas tables."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.results.failures import FAILURES
from habitat_heightnav.results.statistics import (
    mean_interval,
    rate_difference_interval,
    rate_interval,
    resampled_unit,
    with_ends,
)
from habitat_heightnav.results.store import Row, Run, differences

CAMERA = ("height_m", "pitch_deg", "hfov_deg")
_STANDARD_HEIGHT_M = 0.88
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def find_runs(paths: Paths) -> list[Run]:
    """The runs in or below some folders."""
    folders: dict[Path, Path] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not (found := sorted(Path(path).rglob("run.json"))):
            raise HeightnavError(f"there is no run in or below {path}")
        folders.update({manifest.parent.resolve(): manifest.parent for manifest in found})
    return [Run(folder) for folder in folders.values()]


def check_comparable(runs: list[Run]) -> None:
    first = runs[0]
    for run in runs[1:]:
        for part, what in (("protocol", "protocols"), ("episodes", "episodes")):
            if changed := differences({part: first.manifest[part]}, {part: run.manifest[part]}):
                raise HeightnavError(
                    f"{first.folder} and {run.folder} have different {what} ({changed}); report them apart"
                )


class Cell:
    """One method with one camera."""

    def __init__(self, run: Run) -> None:
        self.run, self.rows = run, run.rows()
        self.method: str = run.manifest["method"]["label"]
        self.camera: tuple[float, ...] = tuple(run.manifest["camera"][key] for key in CAMERA)
        self.finished = run.is_finished()
        if strays := {row["key"] for row in self.rows} - set(run.keys):
            raise HeightnavError(f"{run.folder} holds rows of episodes that are not in its list, such as {min(strays)}")
        try:
            self.success, self.spl = self.column("success", float), self.column("spl", float)
            self.scenes = np.unique(self.column("scene", str), return_inverse=True)[1]
        except (KeyError, ValueError, TypeError) as error:
            raise HeightnavError(f"{run.folder} has a row with a missing or wrong field: {error}") from error
        if not ((self.spl >= 0) & (self.spl <= self.success) & np.isin(self.success, (0, 1))).all():
            raise HeightnavError(f"{run.folder} has a row whose success or SPL is impossible")

    def column(self, name: str, dtype: type) -> np.ndarray:
        return np.array([row[name] for row in self.rows], dtype)

    @property
    def identity(self) -> Row:
        return {"method": self.method, **dict(zip(CAMERA, self.camera, strict=True))}

    def scores(self, chosen: Any = slice(None)) -> Row:
        scenes = self.scenes[chosen]
        return {
            "episodes": len(scenes),
            **with_ends("success", rate_interval(self.success[chosen], scenes)),
            **with_ends("spl", mean_interval(self.spl[chosen], scenes)),
            "resampled": resampled_unit(scenes),
            "finished": self.finished,
        }

    def minus(self, other: "Cell") -> Row:
        """The paired difference, on the episodes that both have."""
        _, own, theirs = np.intersect1d(self.column("key", str), other.column("key", str), return_indices=True)
        scenes = self.scenes[own]
        return {
            "episodes": len(own),
            **with_ends("success", rate_difference_interval(self.success[own] - other.success[theirs], scenes)),
            **with_ends("spl", mean_interval(self.spl[own] - other.spl[theirs], scenes, -1)),
            "resampled": resampled_unit(scenes),
            "finished": self.finished and other.finished,
        }


@dataclass(frozen=True)
class Comparison:
    """Each property is a table with `method`, `height_m`, `pitch_deg` and `hfov_deg` columns."""

    cells: list[Cell]
    baseline: str

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """Every stored row."""
        return pd.DataFrame(
            [{**row, **identity} for cell in self.cells for identity in [cell.identity] for row in cell.rows]
        )

    @cached_property
    def results(self) -> pd.DataFrame:
        """SR and SPL with intervals, and SR at the wider success radii of other papers."""
        rows = []
        for cell in self.cells:
            distance_m, stopped = cell.column("distance_to_goal", float), cell.column("stopped", bool)
            wider = {
                f"success_at_{r}m": (stopped & (distance_m < r)).mean() if cell.rows else np.nan for r in (0.2, 1.0)
            }
            counts = {"excluded": len(cell.run.excluded()), "planned": len(cell.run.keys)}
            counts["extra_cameras"] = cell.run.manifest["method"].get("extra_cameras", 0)
            rows.append({**cell.identity, **cell.scores(), **wider, **counts})
        return pd.DataFrame(rows)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each method minus the baseline with the same camera."""
        baselines = {cell.camera: cell for cell in self.cells if cell.method == self.baseline}
        return pd.DataFrame(
            {**cell.identity, "baseline": self.baseline, **cell.minus(baselines[cell.camera])}
            for cell in self.cells
            if cell.method != self.baseline and cell.camera in baselines
        )

    @cached_property
    def height_differences(self) -> pd.DataFrame:
        """Each height minus the same method at the height nearest to 0.88 m."""
        nearest_last = sorted(self.cells, key=lambda cell: -abs(cell.camera[0] - _STANDARD_HEIGHT_M))
        standard = {(cell.method, cell.camera[1:]): cell for cell in nearest_last}
        pairs = [(cell, standard[cell.method, cell.camera[1:]]) for cell in self.cells]
        return pd.DataFrame(
            {**a.identity, "baseline_height_m": b.camera[0], **a.minus(b)} for a, b in pairs if a is not b
        )

    @cached_property
    def goals(self) -> pd.DataFrame:
        """SR and SPL for each goal category."""
        return pd.DataFrame(
            {**cell.identity, "goal": str(goal), **cell.scores(goals == goal)}
            for cell in self.cells
            for goals in [cell.column("goal", str)]
            for goal in np.unique(goals)
        )

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The share of all episodes that failed in each way."""
        return pd.DataFrame(
            {**cell.identity, "finished": cell.finished, **{kind: (kinds == kind).mean() for kind in FAILURES}}
            for cell in self.cells
            if len(kinds := cell.column("failure", str))
        )


def compare(paths: Paths, baseline: str | None = None) -> Comparison:
    """Compare the runs in or below some folders. The baseline is a method's label; by default, the first one found."""
    runs = find_runs(paths)
    check_comparable(runs)
    cells: dict[tuple[str, tuple[float, ...]], Cell] = {}
    methods: dict[str, Run] = {}
    for cell in map(Cell, runs):
        twin = cells.setdefault((cell.method, cell.camera), cell).run
        if (namesake := methods.setdefault(cell.method, cell.run)).manifest["method"] != cell.run.manifest["method"]:
            twin = namesake
        if twin is not cell.run:
            raise HeightnavError(
                f"{twin.folder} and {cell.run.folder} are both labelled '{cell.method}' and cannot be told apart; "
                "report one, or change method.label in its run.json"
            )
    if baseline is not None and baseline not in methods:
        raise HeightnavError(f"no method is labelled '{baseline}'; choose from {', '.join(map(repr, methods))}")
    order = list(methods)
    return Comparison(
        sorted(cells.values(), key=lambda cell: (order.index(cell.method), cell.camera)), baseline or order[0]
    )
