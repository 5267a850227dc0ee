"""`heightnav report` over 100,000 made-up rows, as a few large runs and as many small ones."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SAMPLE = Path(__file__).parent.parent / "tests/data/run-format-1"
GOALS = ("chair", "bed", "plant", "toilet", "tv_monitor", "sofa")


def write_runs(folder, runs, episodes):
    rng, manifest = np.random.default_rng(0), json.loads((SAMPLE / "run.json").read_text())
    template = json.loads((SAMPLE / "episodes.jsonl").read_text().splitlines()[0])
    manifest["episodes"].update(count=episodes, keys=[f"{number:012x}" for number in range(episodes)])
    for run in range(runs):
        manifest["method"]["label"], manifest["camera"]["height_m"] = f"method {run // 10}", 0.28 + run % 10 / 10
        (folder / str(run)).mkdir()
        (folder / str(run) / "run.json").write_text(json.dumps(manifest))
        with (folder / str(run) / "episodes.jsonl").open("w") as file:
            for number, key in enumerate(manifest["episodes"]["keys"]):
                success = float(rng.random() < 0.6)
                outcome = {"success": success, "spl": success * rng.random(), "failure": None if success else "stuck"}
                episode = {
                    "key": key,
                    "scene": f"s{number % 20}",
                    "goal": GOALS[number // 20 % 6],
                    "actions": "1" * 200,
                }
                file.write(json.dumps({**template, **episode, **outcome}) + "\n")


if __name__ == "__main__":
    for runs, episodes in ((1, 100_000), (50, 2000), (500, 200)):
        with tempfile.TemporaryDirectory() as scratch:
            write_runs(Path(scratch), runs, episodes)
            start = time.perf_counter()
            subprocess.run(
                [Path(sys.executable).with_name("heightnav"), "report", scratch], check=True, capture_output=True
            )
            print(f"{runs} runs of {episodes} episodes: {time.perf_counter() - start:.1f} s")
