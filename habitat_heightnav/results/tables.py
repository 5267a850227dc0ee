"""A comparison as tables for people, and those tables as text, Markdown, LaTeX and CSV. Names stay text in each."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tabulate import tabulate

from habitat_heightnav.results.comparison import CAMERA, Comparison
from habitat_heightnav.results.failures import FAILURES
from habitat_heightnav.results.statistics import MIN_SCENES

CAMERA_TITLES = {"height_m": "Height (m)", "pitch_deg": "Pitch (deg)", "hfov_deg": "FOV (deg)"}
_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}",
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
}  # fmt: skip


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def varying_camera_keys(comparison: Comparison) -> list[str]:
    return [key for key in CAMERA if comparison.results[key].nunique() > 1]


def _number(value: float, sign: str = "") -> str:
    return "n/a" if math.isnan(value) else f"{value:{sign}.3f}"


def _interval(row: dict[str, Any], name: str, sign: str = "") -> str:
    if math.isnan(row[name]):
        return "n/a"
    mean, low, high = (_number(row[name + end], sign) for end in ("", "_low", "_high"))
    return f"{mean} [{low}, {high}]" + " *" * (bool(sign) and row[f"{name}_low"] * row[f"{name}_high"] > 0)


def tables_of(comparison: Comparison) -> dict[str, Table]:
    """By the name of the property of `comparison` that each shows. Empty ones are left out."""
    cameras = list(dict.fromkeys(["height_m", *varying_camera_keys(comparison)]))

    def table(title: str, note: str, data: pd.DataFrame, columns: dict[str, Callable[[dict[str, Any]], Any]]) -> Table:
        rows = [
            [printable(row["method"]) + " (unfinished)" * (not row["finished"])]
            + [f"{row[key]:g}" for key in cameras]
            + [printable(str(cell(row))) for cell in columns.values()]
            for row in data.to_dict("records")
        ]
        if "resampled" in data:
            units = set(data.resampled[data.episodes > 0])
            few = f"episodes, since there are fewer than {MIN_SCENES} scenes"
            unit = (
                "scenes" if units <= {"scenes"} else few if units == {"episodes"} else f"scenes, or {few} in some rows"
            )
            note += f" 95% intervals resample {unit}."
        return Table(
            title, note.strip(), ["Method", *(CAMERA_TITLES[key] for key in cameras), *map(printable, columns)], rows
        )

    paired: dict[str, Callable[[dict[str, Any]], Any]] = {
        "Pairs": lambda row: row["episodes"],
        "SR difference": lambda row: _interval(row, "success", "+"),
        "SPL difference": lambda row: _interval(row, "spl", "+"),
    }
    star = "A star marks an interval that excludes no change."
    goals = comparison.goals
    if len(goals):
        goals = goals.assign(
            shown=[f"{row.success:.2f} / {row.spl:.2f} ({row.episodes})" for row in goals.itertuples()]
        )
        by_cell = goals.groupby(["method", *CAMERA, "finished"], sort=False)
        goals = pd.DataFrame(
            {**group.iloc[0][["method", *CAMERA, "finished"]], "shown": dict(zip(group.goal, group.shown, strict=True))}
            for _, group in by_cell
        )
    goal_names = sorted(set(comparison.goals.get("goal", [])))
    kinds = [kind for kind in FAILURES if kind in comparison.failures and comparison.failures[kind].any()]
    tables = {
        "results": table(
            "Success rate and SPL",
            "",
            comparison.results,
            {
                "Episodes": lambda row: (
                    row["episodes"] if row["finished"] else f"{row['episodes']} of {row['planned']}"
                ),
                "Excluded": lambda row: row["excluded"],
                **(
                    {"Extra cameras": lambda row: row["extra_cameras"]}
                    if comparison.results.extra_cameras.any()
                    else {}
                ),
                "SR": lambda row: _interval(row, "success"),
                "SPL": lambda row: _interval(row, "spl"),
                "SR 0.2 m": lambda row: _number(row["success_at_0.2m"]),
                "SR 1.0 m": lambda row: _number(row["success_at_1.0m"]),
            },
        ),
        "differences": table(
            f"Paired differences from {printable(comparison.baseline)}", star, comparison.differences, paired
        ),
        "height_differences": table(
            "Paired differences between heights",
            star,
            comparison.height_differences,
            {"Against (m)": lambda row: f"{row['baseline_height_m']:g}", **paired},
        ),
        "goals": table(
            "By goal",
            "SR / SPL (episodes).",
            goals,
            {name: lambda row, name=name: row["shown"].get(name, "") for name in goal_names},  # type: ignore[misc]
        ),
        "failures": table(
            "Why episodes fail",
            "Shares of all episodes.",
            comparison.failures if kinds else pd.DataFrame(),
            {FAILURES[kind]: lambda row, kind=kind: _number(row[kind]) for kind in kinds},  # type: ignore[misc]
        ),
    }
    return {name: table for name, table in tables.items() if table.rows}


def as_text(table: Table) -> str:
    return f"{table.title}\n\n{tabulate(table.rows, table.header, disable_numparse=True)}\n{table.note}\n"


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", text)

    lines = [map(escape, table.header), ["---"] * len(table.header), *(map(escape, row) for row in table.rows)]
    body = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    return f"## {escape(table.title)}\n\n{body}\n{escape(table.note)}\n"


def as_latex(table: Table) -> str:
    """Needs the booktabs package."""

    def escape(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in text)

    header, *rows = (" & ".join(map(escape, cells)) + r" \\" for cells in [table.header, *table.rows])
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escape(table.title)}. {escape(table.note)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def as_csv(data: pd.DataFrame) -> str:
    """A spreadsheet would run a cell that starts like a formula, so such text gets a leading apostrophe."""
    texts = [name for name in ("method", "baseline", "goal") if name in data]
    safe = {name: data[name].map(printable).str.replace(r"^(?=\s*[=+\-@])", "'", regex=True) for name in texts}
    return data.assign(**safe).to_csv(index=False, float_format="%.6g", lineterminator="\n")
