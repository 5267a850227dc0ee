"""Writes a comparison as one offline HTML page, and as CSV, Markdown and LaTeX."""

import base64
import io
import itertools
import warnings
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.results.comparison import Comparison
from habitat_heightnav.results.failures import FAILURES
from habitat_heightnav.results.tables import (
    CAMERA_TITLES,
    Table,
    as_csv,
    as_latex,
    as_markdown,
    as_text,
    printable,
    tables_of,
    varying_camera_keys,
)

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_DATA = ("results", "differences", "height_differences", "goals", "failures")
_MOST_PICTURED_RUNS = 24


def _chart(comparison: Comparison) -> str:
    """SR and SPL against height, or against whichever other camera key varies instead, as SVG."""
    axis, *others = varying_camera_keys(comparison) or ["height_m"]
    results = comparison.results[comparison.results.episodes > 0]
    series = list(results.groupby(["method", *others], sort=False))
    figure = Figure(figsize=(10, 3.6 + 0.11 * len(series)))
    panels = figure.subplots(
        1, 2, gridspec_kw={"left": 0.06, "right": 0.99, "top": 0.97, "bottom": 1 - 3 / figure.get_figheight()}
    )
    looks = itertools.cycle(itertools.product("osD^v", _COLOURS))
    spread = (results[axis].max() - results[axis].min()) * min(0.012, 0.05 / max(len(series), 1))
    handles, labels = [], []
    for place, (((method, *values), cells), (marker, colour)) in enumerate(zip(series, looks, strict=False)):
        x = (
            cells[axis].to_numpy() + (place - (len(series) - 1) / 2) * spread
        )  # Side by side, so that no bar hides another.
        partial = ~cells.finished.to_numpy()
        for panel, name in zip(panels, ("success", "spl"), strict=True):
            (line,) = panel.plot(x, cells[name], marker=marker, color=colour)
            panel.vlines(x, cells[f"{name}_low"], cells[f"{name}_high"], color=colour, linewidth=1)
            if partial.any():
                panel.plot(x[partial], cells[name][partial], marker, color=colour, markerfacecolor="white")
        handles.append(line)
        details = "".join(f", {key} {value:g}" for key, value in zip(others, values, strict=True))
        labels.append(printable(method) + details + " (hollow: unfinished)" * bool(partial.any()))
    for panel, title in zip(panels, ("Success rate", "SPL"), strict=True):
        panel.set(xlabel=CAMERA_TITLES[axis], ylabel=title, ylim=(0, 1.03))
        if results[axis].nunique() <= 12:
            panel.set_xticks(sorted(results[axis].unique()))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", alpha=0.3)
    # Labels are set afterwards, because the legend would drop one that starts with an underscore.
    legend = figure.legend(handles, ["label"] * len(handles), loc="lower center", ncols=2, frameon=False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "heightnav"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, with its own fonts.
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return svg.getvalue()[svg.getvalue().index("<svg") :]


def _trajectories(comparison: Comparison) -> dict[str, list[dict[str, Any]]]:
    """The stored pictures by episode, so that the methods stand side by side."""
    episodes: dict[str, list[dict[str, Any]]] = {}
    for cell in comparison.cells[:: -(-len(comparison.cells) // _MOST_PICTURED_RUNS)]:
        pictured = {path.stem for path in cell.run.folder.glob("pictures/*.png")}
        for row in (row for row in cell.rows if row["key"] in pictured):
            image = base64.b64encode(cell.run.picture_path(row["key"]).read_bytes()).decode()
            outcome = f"SPL {row['spl']:.2f}" if row["success"] else FAILURES.get(row["failure"], "failed")
            episodes.setdefault("{scene}:{episode_id}, {goal}".format(**row), []).append(
                {**cell.identity, "image": image, "outcome": outcome, "success": row["success"]}
            )
    return episodes


def _page(comparison: Comparison, tables: dict[str, Table]) -> str:
    template = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    manifest = comparison.cells[0].run.manifest
    return (
        jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
        .from_string(template)
        .render(
            tables=tables,
            chart=_chart(comparison),
            unfinished=sum(not cell.finished for cell in comparison.cells),
            protocol=manifest["protocol"],
            episodes=manifest["episodes"],
            failure_rows=comparison.failures.to_dict("records"),
            failure_kinds=[
                (kind, title, colour) for (kind, title), colour in zip(FAILURES.items(), _COLOURS, strict=True)
            ],
            trajectories=_trajectories(comparison),
            excluded=list({row["key"]: row for cell in comparison.cells for row in cell.run.excluded()}.values()),
        )
    )


def write_report(comparison: Comparison, folder: Path) -> str:
    """Write the files, and return the main tables as text."""
    tables = tables_of(comparison)
    contents = {
        "report.html": _page(comparison, tables),
        "report.md": "\n".join(map(as_markdown, tables.values())),
        "report.tex": "\n".join(map(as_latex, tables.values())),
        **{f"{name}.csv": as_csv(getattr(comparison, name)) for name in _DATA},
    }
    for name, content in contents.items():
        write_atomically(folder / name, content.encode())
    return "\n".join(as_text(table) for name, table in tables.items() if name != "goals")
