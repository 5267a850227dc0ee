"""The wall time and peak memory of every command, on a usual input and on one ten times as large (Linux).

    python benchmarks/everything.py [WORD ...]

It takes about half an hour, works in runs/everything, and resumes. With words, it times again the jobs whose names have
one of them. Each job is a new process, so its time includes the start-up. Training segmenters needs Detectron2.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from showing import show

from habitat_heightnav.cli.policies import TRAINABLE_POLICIES
from habitat_heightnav.segmentation.methods import TRAINABLE

HERE, WORK = Path(__file__).parent.absolute(), Path("runs/everything").absolute()
HOUSES = "habitat.dataset.content_scenes=[val000,val001]"
SHORT = "habitat.environment.max_episode_steps"
WARP = """
from dataclasses import replace
from pathlib import Path
from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.data.scoring import frame_of
from habitat_heightnav.data.warp import warp
frames = open_labelled(Path("{}/val/0.88"))
for record in frames.records:
    frame = frame_of(frames, record, True, True)
    warp(frame.rgb, frame.depth_m, frame.truth.instance_ids, frame.camera, replace(frame.camera, height_m=0.28))
"""


def data_in(folder):
    return f"habitat.dataset.scenes_dir={folder}/scenes habitat.dataset.data_path={folder}/episodes/val/val.json.gz"


def python(code):
    return f"python -c {shlex.quote(code)}"


def make(call):
    return python(f"from large_inputs import *; {call}")


def made(name, n):
    """A job's folder, which its command calls OUT. It is deleted before the job starts."""
    return f"{name.partition(':')[0].replace(' ', '_')}-{n}"


def jobs(n):
    """The name of each job at `n` times the usual size, its command, and any that must come before it."""
    evaluate, frames, views = "heightnav eval heightnav.out=OUT", made("collect", n), made("collect --cross-view", n)
    explore = "heightnav eval --config-name=heightnav/explore heightnav.out=OUT"
    few = f"{HOUSES} heightnav.camera.height_m=0.28 {SHORT}=100 heightnav.episodes={2 * n}"
    if n == 1:
        yield "--help", "heightnav --help"
        one_step = f"{evaluate} {HOUSES} {SHORT}=1 heightnav.episodes=1"
        yield "start-up: eval of one step", one_step, f"heightnav doctor {HOUSES} heightnav/policy=seeker"
        yield "doctor", f"heightnav doctor {HOUSES}"
        yield "check", f"heightnav check any_height {HOUSES}"
    yield "houses: 3", f"heightnav houses --out OUT --train {3 * n} --val 0 --test 0"
    collect = f"heightnav collect {HOUSES} --out OUT --splits val --heights 0.28 0.88"
    yield "collect: 60 poses at two heights", f"{collect} --frames {60 * n}"
    yield "collect --cross-view: 30 poses at two heights", f"{collect} --cross-view --frames {30 * n}"
    yield "warp: 60 frames, read from disk", python(WARP.format(frames))
    for method in TRAINABLE:
        target = f"--heights 0.28 --target {frames}/val/0.28" * (method not in ("lower_bound", "any_height"))
        sets = f"--source {frames}/val/0.88 --calibration {made('collect', 1)}/val/0.88 {target}"
        steps = f"base.steps=0 teacher.steps={3 * n} student.steps={3 * n} transferred.bank_frames={16 * n}"
        yield f"train {method}: 6 steps, and export", f"heightnav train {method} {steps} {sets} --out OUT"
    for method in TRAINABLE_POLICIES:
        steps = (
            f"peanut.episodes={4 * n} peanut.steps={6 * n} semexp.ppo.steps={3200 * n} frontier.ppo.steps={3200 * n}"
        )
        name = f"train {method}: {'6 steps' if method == 'peanut' else '3,200 steps'}"
        yield name, f"heightnav train {method} {steps} {HOUSES} habitat.dataset.split=val --out OUT"
    for method in ("vpn", "vpn_any_height"):
        command = f"heightnav train {method} training.steps={15 * n} --source {views}/val/0.88 --out OUT"
        yield f"train {method}: 15 steps, and export", command
    export = f"heightnav export {made('train lower_bound', 1)}/lower_bound.pth --out OUT/a.onnx"
    yield "export: calibrated on 60 frames", f"{export} --calibration {frames}/val/0.88"
    yield "score any_height: 120 frames", f"heightnav score any_height --data {frames} --out OUT"
    yield "score vpn_any_height: 60 samples", f"heightnav score vpn_any_height --data {views} --out OUT"
    for kind, names in {
        "policy": ("frontier_greedy", "semexp", "peanut", "frontier", "seeker", "oracle"),
        "segmenter": ("lower_bound", "pais", "guided", "transferred", "any_height"),
        "map": ("vpn", "fused"),
    }.items():
        for name in names:
            yield f"eval {name}: 2 episodes", f"{evaluate} {few} heightnav/{kind}={name}"
    yield "eval explore_vpn: 2 episodes", f"{explore} {few}"
    for name, label in (("triangles", "scene triangles"), ("area", "house area")):
        house = make(f"write_house(Path('{name}-{n}'), {name if n > 1 else None!r})")
        command = f"{evaluate} {data_in(f'{name}-{n}')} heightnav/policy=seeker heightnav.episodes=4"
        yield f"eval by {label}: seeker in one house", command, house
    many = f"{evaluate} {data_in('many')} {SHORT}=6 heightnav.camera.width_px=160 heightnav.camera.height_px=120"
    houses = "heightnav houses --out many --train 0 --val 10 --test 0 --episodes 200"
    yield "eval by episodes: 200 short ones", f"{many} heightnav/policy=seeker heightnav.episodes={200 * n}", houses
    heights_m = [round(0.28 + 0.04 * step, 2) for step in range(2 * n)]
    sweep = {"out": made("sweep", n), "heights_m": heights_m, "episodes": 2, "overrides": [HOUSES, f"{SHORT}=30"]}
    (WORK / f"sweep-{n}.yaml").write_text(json.dumps(sweep))
    yield "sweep: 2 cells", f"heightnav sweep sweep-{n}.yaml"
    rows = make(f"write_runs(Path('OUT'), {10 * n}, 1000)")
    yield "report: 10 runs of 1,000 rows", "heightnav report OUT", rows
    walk = f"{explore} {HOUSES} heightnav/policy=explore_random {SHORT}={20 * n}"
    key = """$(grep -o '"key": *"[0-9a-f]*' OUT/episodes.jsonl | cut -d'"' -f4)"""
    yield "replay: 20 steps", f"heightnav replay OUT {key}", f"{walk} heightnav.episodes=1"


def measure(command, out):
    """Seconds, and the peak resident megabytes of the largest process."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    modules = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    with (WORK / "last.log").open("w") as log:
        start, environment = time.perf_counter(), os.environ | {"PATH": path, "PYTHONPATH": modules}
        job = subprocess.Popen(
            f"set -f; {command.replace('OUT', out)}", shell=True, cwd=WORK, env=environment, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(job.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{(WORK / 'last.log').read_text()[-3000:]}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main(words):
    WORK.mkdir(parents=True, exist_ok=True)
    file = WORK / "figures.json"
    figures = json.loads(file.read_text()) if file.exists() else {}
    for n in (1, 10):
        for name, command, *before in jobs(n):
            if str(n) in figures.get(name, {}) and not any(word in name for word in words):
                continue
            out = made(name, n)
            shutil.rmtree(WORK / out, ignore_errors=True)
            seconds, megabytes = [measure(own, out) for own in (*before, command)][-1]
            figures.setdefault(name, {})[str(n)] = [f"{seconds:.{1 + (seconds < 1)}f}", f"{megabytes:.0f}", ""]
            if name.startswith("eval"):
                step_ms = json.loads((WORK / out / "summary.json").read_text())["ms_per_step"]["total"]
                figures[name][str(n)][2] = f"{step_ms:.1f}"
            file.write_text(json.dumps(figures))
            print(name, n, *figures[name][str(n)], file=sys.stderr)
    rows = [
        [name, *(" / ".join(filter(None, pair)) for pair in zip(*own.values(), strict=True))]
        for name, own in figures.items()
    ]
    show("Usual / tenfold", ["Job: its usual size", "Seconds", "Peak MB", "ms a step"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
