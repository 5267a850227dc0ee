"""Argument parsing. Each command imports what it needs only when it runs, so that `--help` is instant."""

import argparse
import itertools
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from habitat_heightnav import __version__
from habitat_heightnav.cli import collecting, commands, models
from habitat_heightnav.core.errors import exit_on_error
from habitat_heightnav.core.files import SHIPPED
from habitat_heightnav.core.geometry import HEIGHT_RANGE_M

_WITH_OVERRIDES = ("collect", "train", "check", "doctor")
_HEADLESS = (
    "error: OpenCV needs a graphics library that this machine lacks ({}). Use its headless build:\n"
    '  pip uninstall -y opencv-python && pip install --force-reinstall --no-deps "opencv-python-headless<4.12"'
)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) > 100_000:
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to 100000, not '{text}'")
    return int(text)


def _positive(text: str) -> int:
    if not _count(text):
        raise argparse.ArgumentTypeError("expected at least 1")
    return int(text)


def _height(text: str) -> float:
    low_m, high_m = HEIGHT_RANGE_M
    if not re.fullmatch(r"\d*\.?\d+", text) or not low_m <= float(text) <= high_m:
        raise argparse.ArgumentTypeError(f"expected metres from {low_m} to {high_m}, such as 0.28, not '{text}'")
    return round(float(text), 3)


def _angle(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 10 <= float(text) <= 150:
        raise argparse.ArgumentTypeError(f"expected degrees from 10 to 150, not '{text}'")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("heightnav", description="ObjectNav at any camera height.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, function: Callable[..., None]) -> Callable[..., object]:
        command = subparsers.add_parser(name, help=function.__doc__, description=function.__doc__)
        command.set_defaults(function=function)
        return command.add_argument

    option = add("demo", commands.demo)
    option("--out", type=Path, default=Path("runs/demo"), help="default: %(default)s")

    add("eval", commands.evaluate)

    option = add("sweep", commands.sweep)
    option("file", type=Path, help="a YAML sweep file")

    option = add("report", commands.report)
    option("runs", type=Path, nargs="+", metavar="RUN", help="a run's folder, or a folder of runs or of scores")
    option("--baseline", metavar="LABEL", help="the method that others are paired with; default: the first")
    option("--out", type=Path, help="default: report/ in the one folder given, or else here")

    option = add("replay", commands.replay)
    option("runs", type=Path, nargs="+", metavar="RUN", help="a run's folder; several are shown side by side")
    option("episode", help="SCENE:ID, or a row's key")
    option("--out", type=Path, help="an .mp4 file; default: replays/ in the first run")
    option("--set", dest="overrides", action="append", default=[], metavar="KEY=PATH", help="where data has moved to")

    option = add("houses", commands.houses)
    option("--out", type=Path, help="default: the cache that heightnav/objectnav reads")
    for split, houses in (("train", 80), ("val", 20), ("test", 20)):
        option(f"--{split}", type=_count, default=houses, metavar="N", help="houses; default: %(default)s")
    option("--episodes", type=_count, default=30, metavar="N", help="per house; default: %(default)s")
    option("--seed", type=_count, default=0, help="default: %(default)s")

    collect = option = add("collect", collecting.collect)
    option("--cross-view", action="store_true", help="rings of views and top-down labels, for VPN")
    option("--out", type=Path, help="default: the cache that train and score read")
    option("--splits", nargs="+", metavar="SPLIT", help="default: train val test")
    option("--heights", type=_height, nargs="+", metavar="M", help="default: 0.28 0.48 0.68 0.88 for train, else ten")
    option("--frames", type=_positive, metavar="N", help="per height; default: 5548 for train, else 991")
    option("--seed", type=_count, default=0, help="of the poses; default: %(default)s")

    option = add("train", models.train)
    option("methods", nargs="+", metavar="METHOD", help=", ".join(models.METHODS))
    option("overrides", nargs="*", metavar="KEY=VALUE", help="keys of the preset, such as student.steps=500")
    option("--heights", type=_height, nargs="+", default=[], metavar="M", help="targets; default: 0.28 0.48 0.68")
    option("--preset", choices=["small", "paper"], default="small", help="default: %(default)s")
    option("--rung", type=int, choices=[1, 2, 3, 4], help="of the ablation of transferred; 4 is the whole method")
    option("--tag", default="", help="added to the models' file names")
    option("--out", type=Path, default=Path("runs/weights"), help="default: %(default)s")
    option("--processes", type=_positive, default=1, metavar="N", help="one for each GPU; default: %(default)s")
    option("--data", type=Path, metavar="ROOT", help="with train/HEIGHT and val/HEIGHT; default: collect's cache")
    option("--source", type=Path, metavar="PATH", help="labelled frames, in place of ROOT/train/0.88")
    option("--target", type=Path, action="append", default=[], metavar="PATH", help="images from the target height")
    option("--calibration", type=Path, metavar="PATH", help="held-out source frames, in place of ROOT/val/0.88")
    option("--source-height", type=_height, metavar="M", help="default: what the frames say, or 0.88")
    option("--hfov", type=_angle, metavar="DEG", help="the source's field of view; default: what the frames say, or 79")
    option("--config-name", help="for policies, whose scenes it and KEY=VALUE choose; default: heightnav/objectnav")

    option = add("score", models.score)
    option("models", nargs="+", metavar="MODEL", help="a registered name, a class's path, or a file of weights")
    option("--weights", default=SHIPPED, metavar="PATH", help="as heightnav.weights; default: %(default)s")
    option("--data", type=Path, metavar="ROOT", help="with SPLIT/HEIGHT folders; default: collect's cache")
    option("--split", default="val", help="default: %(default)s")
    option("--heights", type=_height, nargs="+", default=[], metavar="M", help="default: all with frames and weights")
    option("--frames", type=Path, metavar="PATH", help="one labelled folder or COCO file, in place of ROOT")
    option("--option", dest="options", action="append", default=[], metavar="KEY=VALUE", help="for the segmenter")
    option("--out", type=Path, help="default: runs/scores-SPLIT")

    option = add("export", models.export)
    option("checkpoint", type=Path, help="a .pth or .pkl file")
    option("--out", type=Path, help="default: beside it, as .onnx")
    option("--calibration", type=Path, metavar="PATH", help="held-out labelled frames from the source height")

    check = add("check", commands.check)
    check("name", help="a registered segmenter, or the path of its class")
    for option in (collect, check, add("doctor", commands.doctor)):
        option("--config-name", default="heightnav/objectnav", help="default: %(default)s")
        option("overrides", nargs="*", metavar="KEY=VALUE", help="as for eval")
    return parser


def _parse(words: list[str]) -> dict[str, Any]:
    """Overrides may stand anywhere. argparse would add them to a list such as --heights, or refuse them."""
    overrides, others = list[str](), list[str]()
    for before, word in itertools.pairwise(["", *words]):
        is_override = (
            words[0] in _WITH_OVERRIDES and re.match(r"~|[^-].*=", word) and not re.fullmatch("--[^=]+", before)
        )
        (overrides if is_override else others).append(word)
    arguments = vars(_parser().parse_args(others))
    if overrides:
        arguments["overrides"] += overrides
    return arguments


def main() -> None:
    if sys.argv[1:2] == ["eval"]:  # Its arguments are Hydra's.
        function, arguments = commands.evaluate, {"arguments": sys.argv[2:]}
    else:
        arguments = _parse(sys.argv[1:])
        function = arguments.pop("function")  # type: ignore[assignment]
    try:
        with exit_on_error():
            function(**arguments)
    except ImportError as error:
        if error.name == "cv2" and "cannot open shared object file" in str(error):
            raise SystemExit(_HEADLESS.format(str(error).partition(":")[0])) from error
        raise
    except KeyboardInterrupt:
        raise SystemExit(130) from None
