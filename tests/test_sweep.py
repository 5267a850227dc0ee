import os
import random
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import imageio.v3 as imageio
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from running import HEIGHTNAV, SMALL, TWO_HOUSES, command, data_in, rows_in, run

from habitat_heightnav.cli import commands
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.plugin import load_config
from habitat_heightnav.plugin.evaluation.doctor import examine
from habitat_heightnav.plugin.evaluation.sweep import run_sweep
from habitat_heightnav.results.store import Run
from habitat_heightnav.results.sweep_file import Sweep, read_sweep

CLEAN = "policies: [frontier_greedy, oracle]\nheights_m: [0.28, 0.88]\nepisodes: 20\n"


def read(text, encoding="utf-8"):
    Path("a.yaml").write_bytes(text.encode(encoding))
    return read_sweep(Path("a.yaml"))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("policies", "Policies").replace("heights_m", "HEIGHTS M"),
        "# Heights 0,28 and more\n\n" + CLEAN.replace("0.28, 0.88", "0.28,0.88") + "\n\n",
        "policy: frontier_greedy, oracle\nheights:\n- 0.28\n- '.880'\nepisodes:  020 \n",
        CLEAN.replace("[0.28, 0.88]", "0.28; 0.88"),
    ],
)
def test_a_sweep_file_reads_the_same_however_it_is_typed(text):
    assert (
        read(text)
        == read(CLEAN)
        == Sweep("runs/a", policies=["frontier_greedy", "oracle"], heights_m=[0.28, 0.88], episodes=20)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("heights_m: [0,28, 0,88]", "line 1: '0,28' may be a decimal comma"),
        ("episodes: 3\nheights_m:\n- 0.88\n- 0,28", "'0,28' may be a decimal comma"),
        ("pitches_deg: [7,5]", "decimal comma"),
        ("heights_m: [28cm]", "not a plain number"),
        ("heights_m: []", "empty"),
        ("policies: []", "empty"),
        ("policies: [{threshold: 0.9}]", "needs a name"),
        ("policies: [{name: semexp, threshold: 0,9}]", "decimals with a point"),
        ("heigths: [1]", "unknown key 'heigths'"),
        ("height: 1\nHeights: 2", "line 2: heights_m is given twice"),
        ("episodes: 1,000", "whole number"),
        ("My sweep\nepisodes: 3", "title"),
        ("slurm: {partition: a}", "launcher: slurm"),
        ("", "empty"),
        (f"heights_m: {list(range(50))}\npitches_deg: {list(range(50))}", "limit"),
    ],
)
def test_a_doubtful_sweep_file_names_its_cause(text, message):
    with pytest.raises(HeightnavError, match=message):
        read(text)


@given(
    st.lists(
        st.sampled_from(
            [*CLEAN.split(), "\n", " ", "- ", "slurm:", "overrides:", "{", "}", "'", "\t", "&a", "*a", "\0"]
        )
    )
)
def test_no_text_crashes_the_reader(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("sweep") / "a.yaml"
    path.write_text("".join(pieces))
    try:
        assert isinstance(read_sweep(path), Sweep)
    except HeightnavError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"heights_m": [0.28, 28]}, "not 28"),
        ({"segmenters": ["Ground_Truth", "parts.OnlyChairs"]}, "no category"),
        ({"policies": ["nope"]}, "unknown policy"),
        ({"maps": ["nope"]}, "depth"),
    ],
)
def test_one_bad_cell_stops_a_sweep_before_it_starts(flat, settings, message):
    with pytest.raises(HeightnavError, match=message):
        run_sweep(Sweep("out", overrides=[*data_in(flat), *SMALL], **settings))
    assert not Path("out").exists()


def test_an_override_cannot_undo_an_axis():
    with pytest.raises(HeightnavError, match="conflicts"):
        run_sweep(Sweep("out", heights_m=[0.28], overrides=["heightnav.camera.height_m=1"]))


def write_sweep(out, **settings):
    overrides = [TWO_HOUSES, *SMALL, "habitat.environment.max_episode_steps=150"]
    content = {
        "out": out,
        "segmenters": ["parts.Flaky"],
        "heights_m": [0.28, 0.88],
        "episodes": 24,
        "overrides": overrides,
    }
    Path(f"{out}.yaml").write_text(yaml.safe_dump({**content, **settings}))
    return f"{out}.yaml"


def stored(out):
    return {path.parent.name: path.read_bytes() for path in Path(out).glob("*/episodes.jsonl")}


def finished(out):
    return sum(content.count(b"\n") for content in stored(out).values())


def test_a_sweep_killed_ten_times_gives_the_rows_of_an_unbroken_one():
    command("sweep", write_sweep("unbroken", workers=2))
    rng = random.Random(0)
    for attempt in range(10):
        before, file = finished("killed"), write_sweep("killed", workers=2 if attempt % 4 == 3 else 1)
        sweep = subprocess.Popen([HEIGHTNAV, "sweep", file], stderr=subprocess.DEVNULL, start_new_session=True)
        while attempt and finished("killed") == before:
            assert sweep.poll() is None
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 0.3) if attempt else 5)
        # Sometimes only the parent dies, and its workers must notice.
        (os.kill if attempt == 3 else os.killpg)(sweep.pid, signal.SIGKILL)
        sweep.wait()
    assert 9 <= finished("killed") < 48
    assert "report.html" in command("sweep", "killed.yaml").stdout
    assert stored("killed") == stored("unbroken") and finished("killed") == 48
    assert "0 jobs to run" in command("sweep", "killed.yaml").stderr


@pytest.mark.skipif("HEIGHTNAV_SLURM_PARTITION" not in os.environ, reason="HEIGHTNAV_SLURM_PARTITION is not set")
def test_a_cancelled_slurm_sweep_resumes_to_the_same_rows():
    command("sweep", write_sweep("local"))
    name = f"heightnav-test-{os.getpid()}"
    slurm = {"partition": os.environ["HEIGHTNAV_SLURM_PARTITION"], "cpus_per_task": 1, "timeout_min": 20, "name": name}
    file = write_sweep("slurm", launcher="slurm", episodes_per_job=12, slurm=slurm)
    sweep = subprocess.Popen([HEIGHTNAV, "sweep", file], stderr=subprocess.PIPE, text=True)
    while finished("slurm") < 3:
        assert sweep.poll() is None
        time.sleep(0.1)
    subprocess.run(["scancel", "--name", name], check=True)
    assert "the same command resumes" in sweep.communicate()[1] and sweep.returncode
    assert finished("slurm") < 48
    command("sweep", file)
    assert stored("slurm") == stored("local")


def test_a_failing_cell_is_named_with_its_episode(flat):
    Path("broken").touch()
    done = command(
        "sweep",
        write_sweep(
            "out", segmenters=["parts.FailsWhileAFileExists"], episodes="all", overrides=[*data_in(flat), *SMALL]
        ),
        check=False,
    )
    assert done.returncode == 1 and "episode flat:" in done.stderr and "my own bug" in done.stderr


def test_replay_shows_runs_side_by_side_and_notices_changed_data(flat):
    rows = [
        {row["episode_id"]: row for row in run(*data_in(flat), f"heightnav/policy={name}", out=name)}["0"]
        for name in ("oracle", "frontier_greedy")
    ]
    runs = [Path("oracle"), Path("frontier_greedy")]
    commands.replay(runs, "flat:0", Path("both.mp4"), [])
    video = imageio.imread("both.mp4")
    assert video.shape == (max(row["steps"] for row in rows) + 17, 768, 960, 3)
    with pytest.raises(HeightnavError, match="no scored episode '9'"):
        commands.replay(runs, "9", None, [])
    moved = Path(shutil.move(flat, "moved")).absolute()
    commands.replay(runs[:1], rows[0]["key"], None, [override.replace("'", "") for override in data_in(moved)])
    assert imageio.imread("oracle/replays/flat-0.mp4").shape[1:] == (400, 848, 3)
    assert rows_in("oracle")[0]["success"] == 1


def faults(*overrides):
    return [str(finding) for finding in examine(load_config(overrides=[*SMALL, *overrides])) if finding.verdict != "ok"]


def test_the_doctor_passes_sound_data_and_notes_unreachable_goals(flat):
    assert command("doctor", TWO_HOUSES).stdout.count("ok   ") == 7
    (note,) = faults(*data_in(flat))
    assert note.startswith("note") and "3 of 4" in note and "(bed)" in note


def test_the_doctor_names_each_fault(flat):
    assert (
        "weights"
        in faults(*data_in(flat), "heightnav.segmenter.name=parts.FromFile", "+heightnav.segmenter.options.path=gone")[
            0
        ]
    )
    assert "category names" in faults(*data_in(flat), "heightnav.segmenter.name=parts.OnlyChairs")[0]
    text = flat / "scenes/flat.semantic.txt"
    text.write_text(text.read_text().replace("5AC8", "0000"))
    assert "every semantic image is zero" in faults(*data_in(flat))[0]
    text.write_text("\n".join(text.read_text().splitlines()[:5]))
    assert "goal object 8 is not in" in faults(*data_in(flat))[0]
    text.unlink()
    done = command("doctor", *data_in(flat), check=False)
    assert done.returncode == 1 and "no annotations" in done.stdout


def test_options_give_cells_their_own_labels_and_folders():
    policies = "[{Name: Seeker, without: [looks, tilt]}, {name: semexp, threshold: 0.95}, semexp]"
    sweep = read(f"policies: {policies}\nepisodes: 1\nworkers: 1")
    runs = [
        Run(folder)
        for folder in run_sweep(
            replace(sweep, overrides=[*SMALL, TWO_HOUSES, "habitat.environment.max_episode_steps=5"])
        )
    ]
    labels = [own.manifest["method"]["label"].removesuffix(" + ground_truth") for own in runs]
    assert labels == ["seeker (without=[looks,tilt])", "semexp (threshold=0.95)", "semexp"]
    options = [own.manifest["config"]["heightnav"]["policy"]["options"] for own in runs]
    assert (options[0]["without"], options[1]["threshold"], options[2]["threshold"]) == (["looks", "tilt"], 0.95, None)
