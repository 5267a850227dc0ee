"""Episodes per second of a whole `heightnav sweep`, start-up included, with each worker pinned to one core (Linux).

python benchmarks/sweep_scaling.py [EPISODES]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

HEIGHTNAV = Path(sys.executable).with_name("heightnav")


def rate(folder, workers, episodes):
    cores = sorted(os.sched_getaffinity(0))[:workers]
    file = folder / f"{workers}.yaml"
    file.write_text(f"out: {folder}/{workers}\nheights_m: [0.28, 0.88]\nepisodes: {episodes}\nworkers: {workers}\n")
    start = time.perf_counter()
    command = ["taskset", "-c", ",".join(map(str, cores)), HEIGHTNAV, "sweep", file]
    sweep, pinned = psutil.Popen(command, stdout=subprocess.DEVNULL), set()
    while sweep.poll() is None:
        for child in sweep.children() if len(pinned) < workers > 1 else []:
            if child.pid not in pinned and "LokyProcess" in " ".join(child.cmdline()):
                for thread in child.threads():
                    os.sched_setaffinity(thread.id, {cores[len(pinned)]})
                pinned.add(child.pid)
        time.sleep(0.1)
    assert sweep.returncode == 0 and len(pinned) == workers * (workers > 1)
    return 2 * episodes / (time.perf_counter() - start)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        one, two = (rate(Path(scratch), workers, int(sys.argv[1]) if sys.argv[1:] else 200) for workers in (1, 2))
    print(f"one worker: {one:.2f} episodes/s; two: {two:.2f}; ratio {two / one:.2f}")
