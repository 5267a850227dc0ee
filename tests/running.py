"""Running the product as its users do."""

import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from habitat_heightnav.cli.main import main
from habitat_heightnav.plugin import load_config
from habitat_heightnav.plugin.evaluation.run import evaluate

SMALL = ["heightnav.camera.width_px=160", "heightnav.camera.height_px=120"]
TWO_HOUSES = "habitat.dataset.content_scenes=[val000,val001]"
HEIGHTNAV = str(Path(sys.executable).with_name("heightnav"))


def data_in(root):
    return [
        f"habitat.dataset.scenes_dir='{root}/scenes'",
        f"habitat.dataset.data_path='{root}/episodes/{{split}}/{{split}}.json.gz'",
    ]


def rows_in(folder):
    return [json.loads(line) for line in (Path(folder) / "episodes.jsonl").read_text().splitlines()]


def summary_in(folder):
    return json.loads((Path(folder) / "summary.json").read_text())


def run(*overrides, out="run", config="heightnav/objectnav"):
    evaluate(load_config(config, [f"heightnav.out={out}", *SMALL, *overrides]))
    return rows_in(out)


def make_env(*overrides):
    import habitat

    return habitat.Env(load_config(overrides=["habitat.environment.iterator_options.shuffle=false", *overrides]))


def command(*arguments, program=(HEIGHTNAV,), check=True):
    done = subprocess.run([*program, *map(str, arguments)], capture_output=True, text=True, timeout=900)
    assert not check or done.returncode == 0, done.stderr[-3000:]
    return done


def heightnav(*arguments):
    """A command in this process. A refusal is a SystemExit with its message."""
    with patch.object(sys, "argv", ["heightnav", *map(str, arguments)]):
        main()
