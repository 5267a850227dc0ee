"""The height benchmark's tables as Markdown, and its figure. A cell that has not been run is a dash.

    python benchmarks/height_tables.py [--runs FOLDER --scores FOLDER] [--figure FILE.svg]

By default it draws the rows and scores that are stored in this folder.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from showing import failure_ratio, show, shown, shown_ap
from stored_runs import unpacked

from habitat_heightnav.data.layout import ALL_HEIGHTS_M, SOURCE_HEIGHT_M
from habitat_heightnav.results.chart import chart
from habitat_heightnav.results.comparison import compare
from habitat_heightnav.results.score_tables import Scoreboard, drawn_ap

HEIGHTS_M = (0.28, 0.48, 0.68)
POLICIES = ("semexp", "peanut", "frontier")
SEGMENTERS = ("ground_truth", "lower_bound", "pais", "guided", "transferred")
OURS = ("seeker", "any_height")
OVER_ALL_HEIGHTS = [*((policy, "lower_bound") for policy in POLICIES), OURS]
# Zheng et al.'s figures on HM3D, in thousandths. Table II: SR and SPL with each of the segmenters.
PUBLISHED = {
    ("semexp", 0.28): [(368, 187), (234, 119), (228, 110), (238, 111), (362, 162)],
    ("semexp", 0.48): [(392, 197), (252, 123), (252, 125), (268, 137), (300, 145)],
    ("semexp", 0.68): [(350, 177), (264, 133), (280, 135), (264, 132), (328, 140)],
    ("peanut", 0.28): [(704, 341), (454, 204), (442, 198), (448, 202), (552, 244)],
    ("peanut", 0.48): [(676, 351), (484, 237), (496, 242), (484, 236), (540, 257)],
    ("peanut", 0.68): [(710, 374), (514, 261), (512, 264), (490, 251), (544, 265)],
    ("frontier", 0.28): [(570, 294), (350, 180), (312, 155), (324, 169), (392, 196)],
    ("frontier", 0.48): [(568, 297), (380, 187), (312, 164), (336, 177), (428, 195)],
    ("frontier", 0.68): [(566, 303), (398, 200), (370, 199), (376, 198), (434, 204)],
}
# Table III: each rung's segmenter, and its SR with each of the policies.
RUNGS = {
    "0 lower bound": ("lower_bound", (234, 454, 350)),
    "1 + projection": ("rung1", (272, 508, 350)),
    "2 + weighted pseudo-labels": ("rung2", (296, 516, 390)),
    "3 + prototypes": ("rung3", (268, 510, 360)),
    "4 + soft labels": ("transferred", (362, 552, 392)),
}


def key_of(cell):
    policy, segmenter = cell.method.split(" + ")
    return policy, re.sub(r".*(rung\d).*", r"\1", segmenter), cell.camera[0]


def pair(success, spl):
    return f"{success:.2f} / {spl:.2f}"


def marked(text, own, other):
    """Bold if the paired difference in SR is beyond noise."""
    gain = own.minus(other)
    return text if gain["success_low"] <= 0 <= gain["success_high"] else f"**{text}**"


def success_rate(own, other):
    if not own:
        return "-"
    text = shown(own.scores(), ".2f")[0]
    return marked(text, own, other) if other else text


def grid(cells):
    def entry(policy, segmenter, at):
        own = cells.get((policy, segmenter, at))
        theirs = dict(zip(SEGMENTERS, PUBLISHED.get((policy, at), []), strict=False)).get(segmenter)
        text = pair(own.success.mean(), own.spl.mean()) if own else "-"
        return text + (f" ({theirs[0] / 1000:.3f} / {theirs[1] / 1000:.3f})" if theirs else "")

    names = [*SEGMENTERS, OURS[1]]
    rows = [
        [at, policy, *(entry(policy, name, at) for name in names)]
        for at in HEIGHTS_M
        for policy in (*POLICIES, OURS[0])
    ]
    show("SR / SPL (published)", ["Height (m)", "Policy", *names], rows)


def gains(cells):
    def entry(own, lower):
        return marked(shown(own.minus(lower), "+.2f")[0], own, lower) if own and lower else "-"

    names = [*SEGMENTERS[2:], OURS[1]]
    rows = [
        [at, policy, *(entry(cells.get((policy, name, at)), cells.get((policy, "lower_bound", at))) for name in names)]
        for at in HEIGHTS_M
        for policy in (*POLICIES, OURS[0])
    ]
    show("SR minus lower_bound's; bold is beyond noise", ["Height (m)", "Policy", *names], rows)


def ours_against_the_best(cells):
    """Only at heights where every published pairing has been run."""
    rows = []
    for at in HEIGHTS_M:
        ours, *others = (cells.get((*own, at)) for own in [OURS, *((p, s) for p in POLICIES for s in SEGMENTERS[1:])])
        if ours and all(others):
            best = max(others, key=lambda cell: (cell.success.mean(), cell.spl.mean()))
            figures = [shown(cell.scores(), ".2f")[0] for cell in (ours, best)]
            gain = shown(ours.minus(best), "+.2f")[1]
            rows.append([at, figures[0], best.method, figures[1], failure_ratio(ours, best), gain])
    header = ["Height (m)", "Our SR", "Best published pairing", "Its SR", "Our failures over its", "Our SPL minus its"]
    show(" + ".join(OURS), header, rows)


def ap_by_height(board):
    """Only at heights where both segmenters have been scored."""
    rows = []
    for at in ALL_HEIGHTS_M:
        lower, ours = (board.cells.get((name, at)) for name in ("lower_bound", OURS[1]))
        if lower and ours:
            figures = drawn_ap(lower, "AP"), drawn_ap(lower, "AP50"), drawn_ap(ours, "AP")
            gain = shown_ap(board, figures[2] - figures[0], "+.1f")
            rows.append([at, *(shown_ap(board, own) for own in figures), gain])
    header = ["Height (m)", "lower_bound AP", "lower_bound AP50", "any_height AP", "any_height minus lower_bound"]
    show("Mask AP at ten heights", header, rows)


def sr_by_height(cells):
    rows = [
        [at, *(success_rate(cells.get((*own, at)), cells.get((*own, SOURCE_HEIGHT_M))) for own in OVER_ALL_HEIGHTS)]
        for at in ALL_HEIGHTS_M
    ]
    header = ["Height (m)", *(f"SR of {' + '.join(own)}" for own in OVER_ALL_HEIGHTS)]
    show(f"SR at ten heights; bold differs from {SOURCE_HEIGHT_M} m beyond noise", header, rows)


def ablation(cells):
    rows = [
        [rung]
        + [
            success_rate(cells.get((policy, name, 0.28)), cells.get((policy, "lower_bound", 0.28)))
            + f" ({sr / 1000:.3f})"
            for policy, sr in zip(POLICIES, published, strict=True)
        ]
        for rung, (name, published) in RUNGS.items()
    ]
    show("SR of the ablation at 0.28 m (published); bold differs from rung 0 beyond noise", ["Rung", *POLICIES], rows)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=Path)
    parser.add_argument("--scores", type=Path)
    parser.add_argument("--figure", type=Path)
    args = parser.parse_args()
    if bool(args.runs) != bool(args.scores):
        parser.error("--runs and --scores go together, so that stored figures never stand among yours")
    comparison = compare(args.runs or unpacked("heights"))
    board = Scoreboard.find([args.scores or Path(__file__).parent / "scores/test"])
    cells = {key_of(cell): cell for cell in comparison.cells if cell.finished}
    ours_against_the_best(cells)
    grid(cells)
    gains(cells)
    ap_by_height(board)
    sr_by_height(cells)
    ablation(cells)
    if args.figure:
        lines = replace(comparison, cells=[cell for key, cell in cells.items() if key[:2] in OVER_ALL_HEIGHTS])
        aps = {key: own for key, own in board.cells.items() if key[0] in ("lower_bound", OURS[1])}
        args.figure.write_text(chart(lines, replace(board, cells=aps)))


if __name__ == "__main__":
    main()
