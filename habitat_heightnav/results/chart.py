"""SR, SPL and mask AP against the camera's height, as SVG."""

import io
import itertools
import warnings
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from habitat_heightnav.results.comparison import Comparison
from habitat_heightnav.results.score_tables import Scoreboard
from habitat_heightnav.results.tables import CAMERA_TITLES, printable, varying_camera_keys

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")


def _plot(panel: Any, title: str, axis: str, name: str, series: list[pd.DataFrame], looks: list[Any]) -> list[Any]:
    """One line with error bars for each series. They stand side by side, so that no bar hides another."""
    ticks, lines = sorted({value for cells in series for value in cells[axis]}), []
    spread = np.ptp(ticks or [0]) * min(0.012, 0.05 / max(len(series), 1))
    for place, (cells, (marker, colour)) in enumerate(zip(series, looks, strict=True)):
        x = cells[axis].to_numpy() + (place - (len(series) - 1) / 2) * spread
        lines += panel.plot(x, cells[name], marker=marker, color=colour)
        panel.vlines(x, cells[f"{name}_low"], cells[f"{name}_high"], color=colour, linewidth=1)
        if "finished" in cells and (partial := ~cells.finished.to_numpy()).any():
            panel.plot(x[partial], cells[name][partial], marker, color=colour, markerfacecolor="white")
    panel.set(xlabel=CAMERA_TITLES[axis], ylabel=title, ylim=(0, None if name == "AP" else 1.03))
    if len(ticks) <= 12:
        panel.set_xticks(ticks[:: 1 + (len(ticks) > 7)])
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(axis="y", alpha=0.3)
    return lines


def chart(comparison: Comparison, board: Scoreboard) -> str:
    """SR and SPL are set against whichever other camera key varies, if the height does not."""
    axis, *others = varying_camera_keys(comparison) or ["height_m"]
    methods = list(comparison.results[comparison.results.episodes > 0].groupby(["method", *others], sort=False))
    segmenters = dict(list(board.ap.groupby("method", sort=False))) if board.cells else {}
    fresh_looks = itertools.cycle(itertools.product("osD^v", COLOURS))
    looks = [next(fresh_looks) for _ in methods]
    labels = [
        printable(method)
        + "".join(f", {key} {value:g}" for key, value in zip(others, values, strict=True))
        + " (hollow: unfinished)" * (not cells.finished.all())
        for (method, *values), cells in methods
    ]
    # A segmenter's AP looks like the first method that navigates with it.
    segmenter_of = {cell.method: cell.run.manifest["method"]["segmenter"] for cell in comparison.cells}
    shared = {segmenter_of[key[0]]: look for (key, _), look in reversed(list(zip(methods, looks, strict=True)))}
    unused = [name for name in segmenters if name not in shared]

    figure = Figure(figsize=(10, 3.6 + 0.11 * (len(methods) + len(unused))))
    margins = {"left": 0.06, "right": 0.99, "top": 0.97, "bottom": 1 - 3 / figure.get_figheight(), "wspace": 0.25}
    panels = figure.subplots(1, 2 + bool(segmenters), gridspec_kw=margins)
    for panel, title, name in zip(panels, ("Success rate", "SPL"), ("success", "spl"), strict=False):
        handles = _plot(panel, title, axis, name, [cells for _, cells in methods], looks)
    if segmenters:
        ap_looks = [shared.get(name) or next(fresh_looks) for name in segmenters]
        lines = _plot(panels[2], "Mask AP", "height_m", "AP", list(segmenters.values()), ap_looks)
        handles += [line for line, name in zip(lines, segmenters, strict=True) if name in unused]
        labels += map(printable, unused)
    # Labels are set afterwards, because the legend would drop one that starts with an underscore.
    legend = figure.legend(handles, ["label"] * len(handles), loc="lower center", ncols=2, frameon=False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "heightnav"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, with its own fonts.
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return svg.getvalue()[svg.getvalue().index("<svg") :]
