"""A segmenter's detections on labelled frames, matched as COCO does, and the figures that follow from them."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.results.statistics import resampling_weights

FORMAT_VERSION = 1
SUFFIX = ".scores.npz"
IOUS = np.linspace(0.5, 0.95, 10)
MISS, HIT, IGNORED = 0, 1, -1
_RECALLS = np.linspace(0, 1, 101)


@njit(cache=True)
def judge(ious: np.ndarray, crowds: np.ndarray) -> np.ndarray:
    """Outcomes (detections, IOUS) from IoUs (detections by falling score, labels), which are 0 between classes."""
    outcomes = np.full((len(ious), len(IOUS)), MISS, np.int8)
    for level, least in enumerate(IOUS):
        free = ~crowds
        for row in range(len(ious)):
            best, best_iou = -1, least
            for label in range(len(crowds)):
                if free[label] and ious[row, label] >= best_iou:
                    best, best_iou = label, ious[row, label]
            if best >= 0:
                outcomes[row, level], free[best] = HIT, False
            elif (crowds & (ious[row] >= least)).any():
                outcomes[row, level] = IGNORED
    return outcomes


@njit(cache=True)
def _average_precisions(units: np.ndarray, outcomes: np.ndarray, totals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(draws, IOUS) for one class's detections, by falling score. `totals` is its number of labels in each draw."""
    results = np.full((len(weights), len(IOUS)), np.nan)
    events = [np.flatnonzero(outcomes[:, level] != MISS) for level in range(len(IOUS))]
    recalls, precisions = np.empty(len(units)), np.empty(len(units))
    for draw in np.flatnonzero(totals):
        counts = weights[draw][units]
        so_far = np.cumsum(counts)
        for level, rows in enumerate(events):
            hits, ignored, points = 0.0, 0.0, 0
            for row in rows:
                if outcomes[row, level] == IGNORED:
                    ignored += counts[row]
                elif counts[row]:
                    hits += counts[row]
                    recalls[points], precisions[points] = hits / totals[draw], hits / (so_far[row] - ignored)
                    points += 1
            best = total = 0.0
            for recall in _RECALLS[::-1]:
                while points and recalls[points - 1] >= recall:
                    points -= 1
                    best = max(best, precisions[points])
                total += best
            results[draw, level] = total / len(_RECALLS)
    return results


@dataclass(frozen=True)
class Matches:
    """F frames have `scenes` (F,) and `label_counts` (F, categories). N detections have the other four.

    Each figure has a row for the frames as they are, and then one for each bootstrap draw.
    """

    scenes: np.ndarray
    label_counts: np.ndarray
    frames: np.ndarray
    categories: np.ndarray
    scores: np.ndarray
    outcomes: np.ndarray

    @cached_property
    def _resampling(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each detection's unit, each unit's weight in each draw, and each draw's number of labels of each class."""
        unit_of_frame, weights = resampling_weights(self.scenes)
        return unit_of_frame[self.frames], weights, weights[:, unit_of_frame] @ self.label_counts

    @property
    def unit_count(self) -> int:
        return int(self._resampling[1].shape[1])

    @cached_property
    def average_precisions(self) -> np.ndarray:
        """(draws, categories, IOUS), NaN for a class without labels."""
        units, weights, totals = self._resampling
        order = np.argsort(-self.scores, kind="stable")
        by_class = (order[self.categories[order] == category] for category in range(len(CATEGORIES)))
        return np.stack(
            [
                _average_precisions(units[own], self.outcomes[own], totals[:, c], weights)
                for c, own in enumerate(by_class)
            ],
            axis=1,
        )

    def precision_and_recall(self, least_score: float, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """At an IoU of 0.5, pooled over the named classes. Precision is NaN without detections."""
        (units, weights, totals), classes = self._resampling, [CATEGORIES.index(name) for name in names]
        counted = (self.scores >= least_score) & np.isin(self.categories, classes)
        hits, misses = (
            weights @ np.bincount(units[counted & (self.outcomes[:, 0] == kind)], minlength=weights.shape[1])
            for kind in (HIT, MISS)
        )
        with np.errstate(invalid="ignore"):
            return hits / (hits + misses), hits / totals[:, classes].sum(1)


@dataclass(frozen=True)
class Scores:
    """One segmenter at one height. `about` has its `label`, `height_m`, `weights` and the `frames`' digest."""

    about: dict[str, Any]
    matches: Matches

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self.matches, field.name) for field in fields(Matches)}
        about = json.dumps({"format_version": FORMAT_VERSION, **self.about})
        np.savez_compressed(file := io.BytesIO(), about=about, **arrays)
        write_atomically(path, file.getvalue())

    @classmethod
    def load(cls, path: Path) -> "Scores":
        try:
            with np.load(path) as stored:
                about = json.loads(stored["about"].item())
                if (version := about.pop("format_version")) != FORMAT_VERSION:
                    raise HeightnavError(f"{path} has format version {version}; upgrade habitat_heightnav to read it")
                return cls(about, Matches(*(stored[field.name] for field in fields(Matches))))
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise HeightnavError(f"{path} is damaged; delete it and score again ({error!r})") from error
