"""The height-transfer paper's Tables I and III and its precision-recall study, from stored scores, as Markdown.

python benchmarks/transfer_tables.py [FOLDER]
"""

import sys
from functools import partial
from pathlib import Path

from showing import show, shown_ap

from habitat_heightnav.results.score_tables import Scoreboard, drawn_ap

HEIGHTS_M = (0.28, 0.48, 0.68)
LEAST_GAP = 3
# Mask AP / AP50 / AP75 of Zheng et al., with R101-FPN on HM3D, at each of the heights.
PUBLISHED = {
    "lower_bound": ("15.34 / 25.18 / 15.97", "20.09 / 32.42 / 21.46", "24.74 / 38.66 / 26.03"),
    "upper_bound": ("23.57 / 37.54 / 24.30", "25.10 / 39.75 / 26.23", "26.26 / 41.62 / 27.38"),
    "pais": ("16.75 / 28.07 / 17.68", "21.29 / 35.53 / 22.19", "25.71 / 40.97 / 27.11"),
    "guided": ("16.57 / 27.79 / 17.04", "21.35 / 35.08 / 22.93", "25.83 / 40.89 / 27.52"),
    "transferred": ("21.10 / 34.15 / 22.02", "23.53 / 38.34 / 24.57", "26.66 / 42.07 / 27.99"),
    "any_height": ("", "", ""),
}
RUNGS = {
    "0 lower bound": ("lower_bound", "15.34"),
    "1 + projection": ("transferred-rung1", "19.60"),
    "2 + weighted pseudo-labels": ("transferred-rung2", "20.45"),
    "3 + prototypes": ("transferred-rung3", "21.21"),
    "4 + soft labels": ("transferred", "21.10"),
}
STUDIED = ("lower_bound", "pais", "guided", "transferred-rung3", "transferred", "any_height")

board = Scoreboard.find([Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "scores/test"])
shown = partial(shown_ap, board)


def ap(label, height_m, name="AP"):
    return drawn_ap(board.cells[label, height_m], name)


def gap_closed(label, height_m):
    lower, upper = ap("lower_bound", height_m), ap("upper_bound", height_m)
    if label.endswith("_bound") or upper[0] - lower[0] < LEAST_GAP:
        return ""
    return shown(100 * (ap(label, height_m) - lower) / (upper - lower), ".0f")


show(
    "Table I",
    ["Height (m)", "Segmenter", "AP", "AP50", "AP75", "Gap closed (%)", "Published"],
    [
        [at, label, *(shown(ap(label, at, name)) for name in ("AP", "AP50", "AP75")), gap_closed(label, at), theirs[i]]
        for i, at in enumerate(HEIGHTS_M)
        for label, theirs in PUBLISHED.items()
        if (label, at) in board.cells
    ],
)
if all((label, 0.28) in board.cells for label, _ in RUNGS.values()):
    aps = [ap(label, 0.28) for label, _ in RUNGS.values()]
    show(
        "Table III",
        ["Rung", "AP", "Minus the rung before", "Published AP"],
        [
            [rung, shown(aps[i]), shown(aps[i] - aps[i - 1], "+.1f") if i else "", theirs]
            for i, (rung, (_, theirs)) in enumerate(RUNGS.items())
        ],
    )
    study = board.precision_recall.query("height_m == 0.28").set_index(["method", "classes", "threshold"]).sort_index()
    cell = " / ".join(f"{{{name}:.0f}} [{{{name}_low:.0f}}, {{{name}_high:.0f}}]" for name in ("precision", "recall"))
    show(
        "Precision / recall at 0.28 m",
        ["Classes", "Segmenter", "Score 0.7", "Score 0.9", "Score 0.97"],
        [
            [pool, label, *(cell.format(**row) for row in study.loc[label, pool].to_dict("records"))]
            for pool in ("all", "goals")
            for label in STUDIED
        ],
    )
