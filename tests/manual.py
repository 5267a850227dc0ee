"""The commands of the docs, as they are written, on little data and for a few steps."""

import glob
import re
import shlex
import shutil
import sys
from pathlib import Path

import yaml
from running import SMALL, command, heightnav

from habitat_heightnav.cli.policies import TRAINABLE_POLICIES
from habitat_heightnav.data import layout
from habitat_heightnav.data.cross_view import writer
from habitat_heightnav.houses import dataset
from habitat_heightnav.plugin.stand_in import has_habitat_sim
from habitat_heightnav.segmentation.methods import TRAINABLE

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
_SET_UP = re.compile(r"make |export |pip |conda |tensorboard |python -m habitat_sim")
_SHORT = [*SMALL, "habitat.environment.max_episode_steps=3"]
_BRIEF_PPO = ["num_updates=1", "num_checkpoints=1", "rl.ppo.num_steps=4"]
_BRIEF_SEGMENTERS = [
    "input_px=[96,64]", "base.steps=0", "loader_workers=0", "source_only_steps=1",
    "transferred.bank_frames=2", *(f"{own}.{key}" for own in ("teacher", "student") for key in ("steps=1", "batch=4")),
]  # fmt: skip
_BRIEF_POLICIES = [
    "views=40",
    *(f"peanut.{key}" for key in ("episodes=1", "snapshots=2", "steps=1", "batch=2", "design.side_px=64")),
    *(f"{own}.ppo.{key}" for own in ("semexp", "frontier") for key in ("steps=1", "envs=2", "rollout=1")),
    *(f"{own}.ppo.{key}" for own in ("semexp", "frontier") for key in ("minibatches=1", "epochs=1")),
]
_BRIEF_TOP_DOWN = ["training.steps=2", "training.batch=2", "adaptation.steps=1", "adaptation.batch=2"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    """Without those that install or download, and those that need what their block installs from examples/."""
    lines = [
        line
        for block in blocks(page, "sh")
        if not block.startswith("pip install examples/")
        for line in block.replace("\\\n", "").splitlines()
    ]
    lines = [line for line in lines if not _SET_UP.match(line) and (has_habitat_sim() or "python -m" not in line)]
    return list(filter(None, (shlex.split(line, comments=True) for line in lines)))


def shrink_the_data(monkeypatch):
    """One house for each split, in a cache of this test's own."""
    for split in dataset.HOUSES_PER_SPLIT:
        dataset.make_houses(shared := dataset.default_folder(), split, [f"{split}000"])
        monkeypatch.setitem(dataset.HOUSES_PER_SPLIT, split, 1)
        monkeypatch.setitem(layout.FRAMES_PER_SPLIT, split, 3)
        monkeypatch.setitem(writer.SAMPLES_PER_SPLIT, split, 3)
    monkeypatch.setenv("HEIGHTNAV_CACHE", str(Path("cache").absolute()))
    others = [path.name for path in shared.rglob("*") if re.search(r"(train|val|test)(?!000)\d{3}", path.name)]
    shutil.copytree(shared, dataset.default_folder(), ignore=shutil.ignore_patterns(*others, ".*"))
    for name in ("benchmarks", "examples", "tests"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__", "data", "scores"))


def _shrunk(name, arguments):
    if name in ("eval", "doctor"):
        ppo = [f"habitat_baselines.{key}" for key in _BRIEF_PPO] * ("--config-name=heightnav/ppo" in arguments)
        return [*arguments, *_SHORT, "heightnav.episodes=1", *ppo]
    if name == "houses":
        return [*arguments, "--train", "0", "--val", "1", "--test", "0"]
    if name == "train" and arguments[0] in TRAINABLE:
        height = ["--heights", "0.28"] * ("--heights" not in arguments)
        return [*arguments, *_BRIEF_SEGMENTERS, f"start={next(Path().glob('start.*'))}", *height]
    if name == "train":
        return [*arguments, *(_BRIEF_POLICIES if arguments[0] in TRAINABLE_POLICIES else _BRIEF_TOP_DOWN)]
    if name == "sweep":
        sweep = yaml.safe_load(Path(arguments[0]).read_text())
        sweep |= {"episodes": 1, "workers": 1, "heights_m": [0.28], "overrides": sweep.get("overrides", []) + _SHORT}
        Path(arguments[0]).write_text(yaml.safe_dump(sweep))
    return arguments


def run_shrunk(words, monkeypatch):
    words = [path for word in words for path in (glob.glob(word) if "*" in word else [word])]
    with monkeypatch.context() as patch:
        while re.match(r"[A-Z_]+=", words[0]):
            variable, _, value = words.pop(0).partition("=")
            patch.syspath_prepend(value) if variable == "PYTHONPATH" else patch.setenv(variable, value)
        if words[0] == "heightnav":
            return heightnav(words[1], *_shrunk(words[1], words[2:]))
        assert words[0] == "python", words
        if "habitat_baselines.run" in words:
            scene = "habitat.dataset.content_scenes=[val000]"
            words = [*_shrunk("eval", words), scene]
        print(command(*words[1:], program=[sys.executable]).stdout)
