"""The policies' tables as Markdown, from the runs of benchmarks/policies.sh; by default, from the stored rows.

python benchmarks/policy_tables.py [FOLDER]
"""

import re
import sys
from collections import Counter
from pathlib import Path

from showing import failure_ratio, show, shown
from stored_runs import unpacked

from habitat_heightnav.results.comparison import compare

PUBLISHED = ("semexp", "peanut", "frontier")
ROOT = Path(sys.argv[1]) if sys.argv[1:] else unpacked("policies")
SEGMENTERS = ("lower_bound", "transferred")


def cells_in(*names):
    """By the policy with its options, the segmenter and the height."""
    cells = [cell for name in names if (ROOT / name).exists() for cell in compare(ROOT / name).cells]
    if unfinished := [cell.run.folder for cell in cells if not cell.finished]:
        sys.exit(f"{unfinished[0]} is not finished")
    return {
        (*cell.method.replace(", other_threshold=published", "").split(" + "), cell.camera[0]): cell for cell in cells
    }


def failures(cell):
    counts = Counter(row["failure"] for row in cell.rows if row["failure"])
    return ", ".join(f"{count} {cause}" for cause, count in counts.most_common(3))


test, tuning, ablation = cells_in("test"), cells_in("tuning_peanut", "tuning_others"), cells_in("ablation")
show(
    "True masks",
    ["Policy", "Height (m)", "SR", "SPL", "SR minus that at 0.88 m", "SPL minus that at 0.88 m", "SPL minus seeker's"],
    [
        [policy, at, *shown(cell.scores())]
        + (shown(cell.minus(test[policy, "ground_truth", 0.88]), "+.3f") if at != 0.88 else ["", ""])
        + [shown(cell.minus(test["seeker", "ground_truth", at]), "+.3f")[1] if policy != "seeker" else ""]
        for policy in (*PUBLISHED, "seeker")
        for at in (0.28, 0.88, 1.18)
        for cell in [test[policy, "ground_truth", at]]
    ],
)
show(
    "Training",
    ["Policy", "Untrained SR", "Untrained SPL", "Trained SPL minus untrained"],
    [
        [policy, *shown(cell.scores()), shown(test[policy, "ground_truth", 0.28].minus(cell), "+.3f")[1]]
        for policy in PUBLISHED
        for cell in [test[f"{policy} (weights=runs/untrained)", "ground_truth", 0.28]]
    ],
)
thresholds = ["null", "0.8", "0.9", "0.95", "0.98"]
show(
    "Tuning: SR / SPL",
    ["Segmenter", "Policy", "Calibrated", *thresholds[1:]],
    [
        [segmenter, policy]
        + [
            "{success:.2f} / {spl:.2f}".format(**tuning[f"{policy} (threshold={value})", segmenter, 0.28].scores())
            for value in thresholds
        ]
        for segmenter in SEGMENTERS
        for policy in PUBLISHED
        if tuning
    ],
)
for segmenter in SEGMENTERS:
    ours = test["seeker", segmenter, 0.28]
    others = {re.sub("threshold=", "", label): cell for (label, own, _), cell in test.items() if own == segmenter}
    del others["seeker"]
    show(
        segmenter,
        ["Policy (threshold)", "SR", "SPL", "Seeker's failures over its", "Seeker's SPL minus its", "Most failures"],
        [["seeker", *shown(ours.scores()), "", "", failures(ours)]]
        + [
            [
                label,
                *shown(cell.scores()),
                failure_ratio(ours, cell),
                shown(ours.minus(cell), "+.3f")[1],
                failures(cell),
            ]
            for label, cell in sorted(others.items(), key=lambda item: -item[1].success.mean())
        ],
    )
show(
    "Ablation",
    ["Policy", "SR", "SPL", "SR minus seeker's", "SPL minus seeker's"],
    [
        [label, *shown(cell.scores())]
        + (shown(cell.minus(ablation["seeker", segmenter, at]), "+.3f") if label != "seeker" else ["", ""])
        for (label, segmenter, at), cell in ablation.items()
    ],
)
pairs = {
    "Reference house": (cells_in("reference_embedded"), cells_in("reference_habitat_sim")),
    "Test houses": (test, cells_in("test_habitat_sim")),
}
show(
    "Both simulators",
    [
        "Data",
        "Policy",
        "Episodes",
        "SR in habitat-sim",
        "SPL in habitat-sim",
        "SR minus embedded",
        "SPL minus embedded",
    ],
    [
        [data, key[0], len(cell.rows), *shown(cell.scores()), *shown(cell.minus(embedded[key]), "+.3f")]
        for data, (embedded, real) in pairs.items()
        for key, cell in real.items()
    ],
)
