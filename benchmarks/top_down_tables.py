"""The top-down tables as Markdown, beside the figures of Pan et al.

    python benchmarks/top_down_tables.py [--stored] [TABLE ...]

A table is I, II, III, IV, V, heights or navigation; by default, all. It trains and scores what it needs in
runs/top_down, and resumes. --stored draws it from the results in this folder instead.
IV needs HEIGHTNAV_REFERENCE_HOUSE.
"""

import argparse
import os
import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from unittest.mock import patch

from showing import show, shown
from stored_runs import unpacked

from habitat_heightnav.cli.main import main
from habitat_heightnav.data.cross_view.writer import default_root
from habitat_heightnav.results.comparison import compare, find_runs
from habitat_heightnav.results.coverage import coverage_of, coverage_table
from habitat_heightnav.results.statistics import drawn_interval
from habitat_heightnav.results.top_down_scores import FIGURES, SUFFIX, TopDownScores

HERE, OUT = Path(__file__).parent, Path("runs/top_down")
MODALITIES = ("rgb", "semantic", "depth")
MIXED = ("--heights", 0.28, 0.58, 0.88, 1.18)
EQUAL_BUDGET = ("training.steps=1200", "training.hidden_share=0", "training.balance=0")


@cache
def heightnav(*arguments):
    """In this process, so that all models share the decoded samples."""
    if not args.stored:
        with patch.object(sys, "argv", ["heightnav", *map(str, arguments)]), redirect_stdout(sys.stderr):
            main()


def model(method, modalities, views=4, *more, tag=""):
    tag = "-".join([str(views), *modalities, *[tag] * bool(tag)])
    heightnav("collect", "--cross-view")
    heightnav(
        "train", method, f"modalities=[{','.join(modalities)}]", f"views={views}", *more, "--tag", tag, "--out", OUT
    )
    return OUT / f"{method}-{tag}.onnx"


def scores(file, height_m=0.88, reference=False):
    folder = "reference" if reference else "test"
    samples = ["--frames", reference_views("test")] if reference else ["--split", "test", "--heights", height_m]
    heightnav("score", file, *samples, "--out", OUT / "scores" / folder)
    root = HERE / "scores" / "top_down" if args.stored else OUT / "scores"
    return TopDownScores.load(root / folder / f"{Path(file).stem}-{height_m}m{SUFFIX}")


def reference_views(purpose):
    """600 samples to adapt on, whose labels are not read, and 300 others to score on."""
    house, out = os.environ.get("HEIGHTNAV_REFERENCE_HOUSE", ""), OUT / f"reference-{purpose}"
    data = f"habitat.dataset.scenes_dir={house}/scenes", f"habitat.dataset.data_path={house}/episodes/val/val.json.gz"
    count, seed = (300, 1) if purpose == "test" else (600, 0)
    where = "--splits", "val", "--heights", 0.88, "--frames", count, "--seed", seed, "--out", out
    heightnav("collect", "--cross-view", *data, *where)
    return out / "val" / "0.88"


def pair(file, published):
    own = scores(file)
    return "{:.1f} / {:.1f} ({})".format(*(own.interval(name)[0] for name in ("pixel_accuracy", "miou")), published)


def runs(name):
    heightnav("sweep", HERE / "top_down" / f"{name}.yaml")
    return unpacked(name) if args.stored else OUT / name


def table_1():
    published = {
        1: ["31.3 / 2.4", "38.0 / 1.5", "55.8 / 6.5", "59.6 / 13.2", "56.9 / 7.6"],
        2: ["46.8 / 7.2", "40.0 / 1.9", "70.1 / 14.8", "75.7 / 25.9", "70.2 / 15.6"],
        4: ["63.2 / 22.8", "39.5 / 2.0", "80.3 / 27.2", "85.0 / 40.6", "77.3 / 22.0"],
        8: ["67.6 / 27.1", "43.9 / 1.8", "81.2 / 28.5", "84.7 / 41.0", "82.1 / 29.9"],
    }
    columns = [
        ("vpn_geometric", ["depth", "semantic"]),
        ("vpn_xfork", ["rgb"]),
        *(("vpn", [own]) for own in MODALITIES),
    ]
    rows = [
        [views, *(pair(model(*column, views), theirs) for column, theirs in zip(columns, row, strict=True))]
        for views, row in published.items()
    ]
    rows.append(["From above", "", "", pair(model("vpn_top_view", ["top"], 1), "91.4 / 41.2"), "", ""])
    return ["Views", "3D geometric", "X-Fork", "RGB VPN", "Semantic VPN", "Depth VPN"], rows


def table_2():
    published = {
        ("rgb", "depth"): ["82.8 / 31.2", "81.2 / 27.3"],
        ("depth", "semantic"): ["86.3 / 43.2", "83.5 / 33.9"],
        ("rgb", "semantic"): ["85.1 / 42.3", "84.3 / 35.7"],
        ("rgb", "depth", "semantic"): ["86.2 / 43.6", "84.3 / 29.4"],
    }
    return ["4 views of", "VPN", "Late fusion"], [
        [" + ".join(own), pair(model("vpn", own), early), pair(model("vpn_late_fusion", own), late)]
        for own, (early, late) in published.items()
    ]


def table_3():
    published = {
        "rgb": ["53.9 / 6.3", "55.8 / 6.5", "60.5 / 8.7", "81.2 / 28.5"],
        "depth": ["55.7 / 6.5", "56.9 / 7.6", "43.8 / 2.5", "82.1 / 29.9"],
        "semantic": ["57.4 / 10.0", "59.6 / 13.2", "47.6 / 6.5", "84.7 / 41.0"],
    }
    columns = [(method, views) for views in (1, 8) for method in ("vpn_no_transformer", "vpn")]
    return ["Modality", "1 view, no transformer", "1 view, VPN", "8 views, no transformer", "8 views, VPN"], [
        [
            own,
            *(pair(model(method, [own], views), theirs) for (method, views), theirs in zip(columns, row, strict=True)),
        ]
        for own, row in published.items()
    ]


def table_4():
    shifts = {
        "0.88 m to 0.28 m": ("low", default_root() / "train" / "0.28", {"height_m": 0.28}),
        "To the reference house": ("reference", reference_views("target"), {"reference": True}),
    }
    rows = []
    for shift, (tag, target, where) in shifts.items():
        stages = {
            "Before: RGB": model("vpn", ["rgb"]),
            "Stage 2 alone, on RGB": model("vpn", ["rgb"], 4, "--target", target, tag=tag),
            "Stage 1: predicted masks": model("vpn", ["semantic"], 4, "masks=any_height", tag="masks"),
            "Both stages": model("vpn", ["semantic"], 4, "masks=any_height", "--target", target, tag=f"masks-{tag}"),
        }
        rows += [[shift, stage, *map(scores(file, **where).shown, FIGURES)] for stage, file in stages.items()]
    rows += [["Published, CARLA to nuScenes", "Before", 72.6, 61.4, 28.0], ["", "Both stages", 78.8, 65.2, 31.9]]
    return ["Shift", "Model", *FIGURES.values()], rows


def table_5():
    model("vpn", ["depth"], 4, "keep=[floor]", tag="floor")
    table = coverage_table(coverage_of(find_runs(runs("exploration"))))
    return table.header, table.rows


def heights():
    both = ["depth", "semantic"]
    ours = *EQUAL_BUDGET, "masks=labels", "input_px=64"
    models = {
        "Published design, trained at 0.88 m": model("vpn", both),
        "Published design, mixed heights": model("vpn", both, 4, *MIXED, tag="mixed"),
        "Ours, trained at 0.88 m": model("vpn_any_height", both, 4, *ours, "--heights", 0.88),
        "Ours, mixed heights": model("vpn_any_height", both, 4, *ours, tag="mixed"),
        "Ours as shipped: RGB and object masks, 7.5x the budget": "vpn_any_height",
    }
    rows = []
    for name, file in models.items():
        low, usual, high = (scores(file, at) for at in (0.28, 0.88, 1.18))
        changes = (drawn_interval(own.drawn("miou") - usual.drawn("miou"), len(own.counts)) for own in (low, high))
        rows.append([name, *map(usual.shown, ("pixel_accuracy", "miou"))])
        rows[-1] += ["{:+.1f} [{:+.1f}, {:+.1f}]".format(*change) for change in changes]
    return ["Model", "Pixel accuracy at 0.88 m", "mIoU at 0.88 m", "Change at 0.28 m", "Change at 1.18 m"], rows


def navigation():
    cells = {(cell.run.manifest["method"]["map"], cell.camera[0]): cell for cell in compare(runs("navigation")).cells}
    return ["Map", "Height (m)", "Extra cameras", "SR", "SPL", "SR minus depth's", "SPL minus depth's"], [
        [name, at, cell.rows[0]["extra_cameras"], *shown(cell.scores())]
        + (shown(cell.minus(cells["depth", at]), "+.3f") if name != "depth" else ["", ""])
        for name in ("depth", "vpn", "fused")
        for at in (0.28, 0.88)
        for cell in [cells[name, at]]
    ]


TABLES = {
    "I": table_1,
    "II": table_2,
    "III": table_3,
    "IV": table_4,
    "V": table_5,
    "heights": heights,
    "navigation": navigation,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--stored", action="store_true")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    args = parser.parse_args()
    if unknown := set(args.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)}")
    for name in args.tables or TABLES:
        show(name, *TABLES[name]())
