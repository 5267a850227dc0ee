"""Argument parsing. Each command imports what it needs only when it runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from habitat_heightnav import __version__
from habitat_heightnav.cli import commands
from habitat_heightnav.core.errors import exit_on_error

_HEADLESS = (
    "error: OpenCV needs a graphics library that this machine lacks ({}). Use its headless build:\n"
    '  pip uninstall -y opencv-python && pip install --force-reinstall --no-deps "opencv-python-headless<4.12"'
)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) > 100_000:
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to 100000, not '{text}'")
    return int(text)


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
    option("runs", type=Path, nargs="+", metavar="RUN", help="a run's folder, or a folder of runs")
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

    check = add("check", commands.check)
    check("name", help="a registered segmenter, or the path of its class")
    for option in (check, add("doctor", commands.doctor)):
        option("--config-name", default="heightnav/objectnav", help="default: %(default)s")
        option("overrides", nargs="*", metavar="KEY=VALUE", help="as for eval")
    return parser


def main() -> None:
    if sys.argv[1:2] == ["eval"]:  # Its arguments are Hydra's.
        function, arguments = commands.evaluate, {"arguments": sys.argv[2:]}
    else:
        parser = _parser()
        parsed, rest = parser.parse_known_args()
        arguments = vars(parsed)
        if rest:  # argparse takes no more positional arguments after an option, but Hydra's users put overrides last.
            if "config_name" not in arguments or any(argument.startswith("-") for argument in rest):
                parser.error(f"unrecognized arguments: {' '.join(rest)}")
            arguments["overrides"] += rest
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
