"""Segmenters' scores side by side. AP, precision and recall are in per cent."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from habitat_heightnav.core.categories import CATEGORIES, GOAL_CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.results.scores import SUFFIX, Scores
from habitat_heightnav.results.statistics import MIN_SCENES, drawn_interval, resampled_unit, with_ends
from habitat_heightnav.results.tables import Table, as_csv, printable

_BASELINE = "lower_bound"
_LEVELS = {"AP": slice(None), "AP50": slice(0, 1), "AP75": slice(5, 6)}
_THRESHOLDS = (0.7, 0.9, 0.97)
_POOLS = {"all": CATEGORIES, "goals": GOAL_CATEGORIES}


def drawn_ap(scores: Scores, name: str = "AP") -> np.ndarray:
    """Over the classes that have labels, for each row of the resampling weights."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Mean of empty slice")
        return 100 * np.nanmean(scores.matches.average_precisions[:, :, _LEVELS[name]], axis=(1, 2))


def _estimate(name: str, figures: np.ndarray, scores: Scores) -> dict[str, float]:
    return with_ends(name, drawn_interval(figures, scores.matches.unit_count))


def _identity(scores: Scores) -> dict[str, Any]:
    return {"method": scores.about["label"], "height_m": scores.about["height_m"]}


def _shown(row: dict[str, Any], name: str, sign: str = "") -> str:
    mean, low, high = (row.get(name + end, math.nan) for end in ("", "_low", "_high"))
    if math.isnan(mean):
        return "n/a"
    return f"{mean:{sign}.1f} [{low:{sign}.1f}, {high:{sign}.1f}]" + " *" * (bool(sign) and low * high > 0)


def _pair(*figures: float) -> str:
    return " / ".join("n/a" if math.isnan(figure) else f"{figure:.1f}" for figure in figures)


@dataclass(frozen=True)
class Scoreboard:
    """`cells` is by label and height. All cells of one height were scored on the same frames."""

    cells: dict[tuple[str, float], Scores]

    @classmethod
    def find(cls, folders: Iterable[Path]) -> "Scoreboard":
        cells, files, first_at = dict[tuple[str, float], Scores](), dict[object, Path](), dict[float, tuple]()
        for file in dict.fromkeys(path.resolve() for folder in folders for path in sorted(folder.rglob(f"*{SUFFIX}"))):
            scores = Scores.load(file)
            key = scores.about["label"], scores.about["height_m"]
            if files.setdefault(key, file) != file:
                raise HeightnavError(f"{files[key]} and {file} both score {key[0]} at {key[1]:g} m; report one")
            frames, first = first_at.setdefault(key[1], (scores.about["frames"], file))
            if frames != scores.about["frames"]:
                raise HeightnavError(f"{first} and {file} were scored on different frames; keep them in two folders")
            cells[key] = scores
        return cls(dict(sorted(cells.items(), key=lambda cell: (cell[0][0] != _BASELINE, cell[0]))))

    @property
    def baseline(self) -> str:
        return next(iter(self.cells))[0]

    @cached_property
    def ap(self) -> pd.DataFrame:
        """`gain` is the paired difference in AP from the baseline."""
        rows = []
        for (label, height_m), scores in self.cells.items():
            row = {**_identity(scores), "frames": len(scores.matches.scenes)}
            for name in _LEVELS:
                row |= _estimate(name, drawn_ap(scores, name), scores)
            if label != self.baseline and (baseline := self.cells.get((self.baseline, height_m))):
                row |= _estimate("gain", drawn_ap(scores) - drawn_ap(baseline), scores)
            rows.append(row)
        return pd.DataFrame(rows)

    @cached_property
    def ap_by_class(self) -> pd.DataFrame:
        return pd.DataFrame(
            {**_identity(scores), "category": category, "labels": labels}
            | {name: 100 * scores.matches.average_precisions[0, index, at].mean() for name, at in _LEVELS.items()}
            for scores in self.cells.values()
            for index, (category, labels) in enumerate(zip(CATEGORIES, scores.matches.label_counts.sum(0), strict=True))
        )

    @cached_property
    def precision_recall(self) -> pd.DataFrame:
        rows = []
        for scores in self.cells.values():
            for pool, names in _POOLS.items():
                for threshold in _THRESHOLDS:
                    precision, recall = scores.matches.precision_and_recall(threshold, names)
                    figures = _estimate("precision", 100 * precision, scores) | _estimate(
                        "recall", 100 * recall, scores
                    )
                    rows.append({**_identity(scores), "classes": pool, "threshold": threshold, **figures})
        return pd.DataFrame(rows)

    def csv_files(self) -> dict[str, str]:
        return {f"{name}.csv": as_csv(getattr(self, name)) for name in ("ap", "ap_by_class", "precision_recall")}

    def tables(self) -> dict[str, Table]:
        by_scene = all(resampled_unit(scores.matches.scenes) == "scenes" for scores in self.cells.values())
        note = "95% intervals resample scenes" + f", or frames where there are fewer than {MIN_SCENES}" * (not by_scene)
        ap_rows = [
            [printable(row["method"]), f"{row['height_m']:g}", str(row["frames"])]
            + [_shown(row, name, "+" * (name == "gain")) for name in (*_LEVELS, "gain")]
            for row in self.ap.to_dict("records")
        ]
        pooled = self.precision_recall[self.precision_recall.classes == "all"]
        pooled_rows = [
            [printable(method), f"{height_m:g}", *map(_pair, own.precision, own.recall)]
            for (method, height_m), own in pooled.groupby(["method", "height_m"], sort=False)
        ]
        return {
            "ap": Table(
                "Mask AP",
                f"{note}. A star marks a paired interval that excludes no change.",
                ["Segmenter", "Height (m)", "Frames", *_LEVELS, f"AP minus {printable(self.baseline)}"],
                ap_rows,
            ),
            "precision_recall": Table(
                "Precision / recall",
                "All classes pooled, at a mask IoU of 0.5. precision_recall.csv has intervals, and the goal classes.",
                ["Segmenter", "Height (m)", *(f"Score {threshold:g}" for threshold in _THRESHOLDS)],
                pooled_rows,
            ),
        }
