"""A top-down model's scores: cell counts for each scene, from which the figures and their intervals follow."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.results.statistics import (
    MIN_SCENES,
    drawn_interval,
    resampled_unit,
    resampling_weights,
    with_ends,
)
from habitat_heightnav.results.tables import Table, as_csv, as_text, printable

FORMAT_VERSION = 1
SUFFIX = ".top_down.json"
FIGURES = {"pixel_accuracy": "Pixel accuracy", "mean_accuracy": "Mean accuracy", "miou": "mIoU"}


@dataclass(frozen=True)
class TopDownScores:
    """`counts` is (U, 3, K): right, true and predicted cells. U counts scenes, or samples if scenes are few."""

    about: dict[str, Any]
    classes: list[str]
    counts: np.ndarray
    resampled: str

    @classmethod
    def summed(
        cls, about: dict[str, Any], classes: list[str], counts: np.ndarray, scenes: np.ndarray
    ) -> "TopDownScores":
        unit_of = resampling_weights(scenes)[0]
        np.add.at(sums := np.zeros((unit_of.max() + 1, *counts.shape[1:]), np.int64), unit_of, counts)
        return cls(about, classes, sums, resampled_unit(scenes).replace("episodes", "samples"))

    def save(self, path: Path) -> None:
        content = {"format_version": FORMAT_VERSION, **vars(self), "counts": self.counts.tolist()}
        write_atomically(path, json.dumps(content, separators=(",", ":")).encode())

    @classmethod
    def load(cls, path: Path) -> "TopDownScores":
        try:
            content = json.loads(path.read_bytes())
            if (version := content.pop("format_version")) != FORMAT_VERSION:
                raise HeightnavError(f"{path} has format version {version}; upgrade habitat_heightnav to read it")
            return cls(**content | {"counts": np.array(content["counts"], np.int64)})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise HeightnavError(f"{path} is damaged; delete it and score again") from error

    def drawn(self, figure: str) -> np.ndarray:
        """In per cent, for the whole set and then each resample. Means cover the classes that the labels have."""
        weights = resampling_weights(np.arange(len(self.counts)))[1]
        right, true, predicted = np.tensordot(weights, self.counts, 1).transpose(1, 0, 2)
        if figure == "pixel_accuracy":
            return 100 * right.sum(1) / true.sum(1)
        whole = true if figure == "mean_accuracy" else true + predicted - right
        return 100 * (right / whole.clip(1)).sum(1) / (true > 0).sum(1)

    def interval(self, figure: str) -> tuple[float, float, float]:
        return drawn_interval(self.drawn(figure), len(self.counts))

    def shown(self, figure: str) -> str:
        return "{:.1f} [{:.1f}, {:.1f}]".format(*self.interval(figure))


def write_table(folder: Path) -> str:
    """Write `top_down.csv` for a folder's scores, and return them as text."""
    scores = sorted(map(TopDownScores.load, folder.glob(f"*{SUFFIX}")), key=lambda own: own.about["height_m"] or 0)
    samples: dict[float | None, str] = {}
    for own in scores:
        if samples.setdefault(own.about["height_m"], own.about["samples"]) != own.about["samples"]:
            raise HeightnavError(
                f"{folder} holds scores on different samples from one height; keep them apart with --out"
            )
    data = pd.DataFrame(
        {"method": own.about["label"], "height_m": own.about["height_m"], "resampled": own.resampled}
        | {key: value for name in FIGURES for key, value in with_ends(name, own.interval(name)).items()}
        for own in scores
    )
    write_atomically(folder / "top_down.csv", as_csv(data).encode())
    rows = [
        [printable(own.about["label"]), str(own.about["height_m"] or ""), *map(own.shown, FIGURES)] for own in scores
    ]
    note = f"In per cent. 95% intervals resample scenes, or samples if there are fewer than {MIN_SCENES} scenes."
    return as_text(Table("Top-down maps", note, ["Model", "Height (m)", *FIGURES.values()], rows))
