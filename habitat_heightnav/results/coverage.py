"""The report of exploration runs."""

from pathlib import Path

import numpy as np
import pandas as pd

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.results.comparison import check_comparable
from habitat_heightnav.results.statistics import drawn_interval, resampled_unit, resampling_weights, with_ends
from habitat_heightnav.results.store import Run
from habitat_heightnav.results.tables import Table, as_csv, as_latex, as_markdown, as_text, printable


def coverage_of(runs: list[Run], baseline: str | None = None) -> pd.DataFrame:
    """Each run's mean, and its share of the baseline's at that height: by default, the true map's or the first."""
    check_comparable(runs)
    if unfinished := [run.folder for run in runs if not (run.is_finished() and run.rows())]:
        raise HeightnavError(f"{unfinished[0]} is not finished; the same command resumes it")
    named = {(run.manifest["method"]["label"], run.manifest["camera"]["height_m"]): run for run in runs}
    if len(named) < len(runs):
        raise HeightnavError(
            "two runs have the same label and height; report one, or change method.label in its run.json"
        )
    labels = list(dict.fromkeys(label for label, _ in named))
    if (baseline := baseline or ("explore_truth" if "explore_truth" in labels else labels[0])) not in labels:
        raise HeightnavError(f"no method is labelled '{baseline}'; choose from {', '.join(map(repr, labels))}")
    rows = {key: pd.DataFrame(run.rows()).set_index("key").sort_index() for key, run in named.items()}
    table = []
    for (label, height_m), own in rows.items():
        unit_of, weights = resampling_weights(own.scene.to_numpy(str))
        areas, units = weights @ np.bincount(unit_of, own["coverage.m2"]), weights.shape[1]
        theirs = rows.get((baseline, height_m))
        whole = np.nan if theirs is None else weights @ np.bincount(unit_of, theirs["coverage.m2"].reindex(own.index))
        table.append(
            {
                "method": label, "height_m": height_m, "episodes": len(own), "baseline": baseline,
                "extra_cameras": own.extra_cameras.iloc[0], "resampled": resampled_unit(own.scene.to_numpy(str)),
                "cells": own["coverage.cells"].mean(), "cells_deviation": own["coverage.cells"].std(),
                **with_ends("m2", drawn_interval(areas / (weights @ np.bincount(unit_of)), units)),
                **with_ends("share", drawn_interval(100 * areas / whole, units)),
            }
        )  # fmt: skip
    return pd.DataFrame(table)


def coverage_table(data: pd.DataFrame) -> Table:
    rows = [
        [
            printable(row.method), f"{row.height_m:g}", str(row.extra_cameras), str(row.episodes),
            f"{row.cells:.0f} ± {row.cells_deviation:.0f}", f"{row.m2:.1f} [{row.m2_low:.1f}, {row.m2_high:.1f}]",
            "n/a" if np.isnan(row.share) else f"{row.share:.0f} [{row.share_low:.0f}, {row.share_high:.0f}]",
        ]
        for row in data.itertuples()
    ]  # fmt: skip
    header = ["Method", "Height (m)", "Extra cameras", "Episodes", "Cells", "Square metres"]
    note = f"Cells are 5 cm wide, with their standard deviation. 95% intervals resample {data.resampled[0]}."
    return Table("Coverage", note, [*header, f"Per cent of {printable(data.baseline[0])}"], rows)


def write_coverage(runs: list[Run], baseline: str | None, folder: Path) -> str:
    """Write the files, and return the table as text."""
    table = coverage_table(data := coverage_of(runs, baseline))
    for name, text in (
        ("report.md", as_markdown(table)),
        ("report.tex", as_latex(table)),
        ("coverage.csv", as_csv(data)),
    ):
        write_atomically(folder / name, text.encode())
    return as_text(table)
