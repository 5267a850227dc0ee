"""Hands the jobs of a sweep to Hydra's multirun, on local cores or on SLURM."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig

from habitat_heightnav.plugin.config import load_config
from habitat_heightnav.plugin.evaluation.run import evaluate
from habitat_heightnav.plugin.evaluation.worker import describe_error
from habitat_heightnav.plugin.overrides import literal
from habitat_heightnav.results.store import Run

_SLURM_DEFAULTS = {"timeout_min": 720, "name": "heightnav-sweep", "cpus_per_task": 2}
_QUEUE_POLL_S = 10


@dataclass(frozen=True)
class Job:
    config_name: str
    overrides: list[str]
    folder: Path
    shard: tuple[int, int]

    @property
    def log(self) -> Path:
        return self.folder / "logs" / "shard-{}-of-{}.log".format(*self.shard)

    @property
    def error_file(self) -> Path:
        return self.log.with_suffix(".error")


@contextmanager
def _output_to(path: Path) -> Iterator[None]:
    """By descriptor, so that it takes in what env workers and habitat-sim print."""
    path.parent.mkdir(exist_ok=True)
    saved = {number: os.dup(number) for number in (1, 2)}
    with path.open("a") as log:
        sys.stdout.flush()
        for number in saved:
            os.dup2(log.fileno(), number)
        try:
            yield
        finally:
            sys.stdout.flush()
            for number, copy in saved.items():
                os.dup2(copy, number)
                os.close(copy)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _run_job(job: Job, local_parent: int | None) -> None:
    if local_parent not in (
        None,
        os.getpid(),
    ):  # A joblib worker: it shares the cores, and would outlive a killed sweep.
        threading.Thread(target=_end_with, args=(local_parent,), daemon=True).start()
        cv2.setNumThreads(1)
    GlobalHydra.instance().clear()
    Run(job.folder).wait_for(job.shard)
    with _output_to(job.log):
        try:
            evaluate(load_config(job.config_name, [*job.overrides, "heightnav.shard={}/{}".format(*job.shard)]))
        except (SystemExit, Exception) as error:
            reason = str(error).removeprefix("error: ") if isinstance(error, SystemExit) else describe_error(error)
            job.error_file.write_text(reason, encoding="utf-8")


def _multirun(jobs: list[Job], folder: Path, launcher: str, settings: dict[str, Any]) -> None:
    """If the launcher fails, Hydra prints why, and the runs are left unfinished."""
    parent = os.getpid() if launcher == "joblib" else None
    ConfigStore.instance().store("heightnav_sweep", {"job": 0})

    def run_job(config: DictConfig) -> None:
        _run_job(jobs[config.job], parent)

    sys.argv = [
        *("heightnav", "--multirun", f"job=range({len(jobs)})", f"hydra/launcher={launcher}"),
        *("hydra/hydra_logging=none", "hydra/job_logging=none", "hydra.output_subdir=null", "hydra.sweep.subdir=."),
        f"hydra.sweep.dir={literal(str(folder))}",
        *(f"{'++' * isinstance(value, dict)}hydra.launcher.{key}={literal(value)}" for key, value in settings.items()),
    ]
    with suppress(SystemExit):
        hydra.main(None, "heightnav_sweep", version_base=None)(run_job)()


def run_locally(jobs: list[Job], folder: Path, workers: int) -> None:
    _multirun(jobs, folder, "joblib", {"n_jobs": min(workers, len(jobs)), "batch_size": 1})


def run_on_slurm(jobs: list[Job], folder: Path, workers: int, settings: dict[str, Any]) -> None:
    """Watches the queue itself: without SLURM's accounting, submitit waits for a cancelled job for ever."""

    def arrays() -> set[str]:
        return {path.parent.name for path in folder.glob(".submitit/*/*_submission.sh")}

    earlier, settings = arrays(), {**_SLURM_DEFAULTS, "array_parallelism": workers, **settings}
    launcher = threading.Thread(target=_multirun, args=(jobs, folder, "submitit_slurm", settings), daemon=True)
    launcher.start()
    while launcher.is_alive() and arrays() == earlier:
        time.sleep(0.2)
    while submitted := arrays() - earlier:
        time.sleep(_QUEUE_POLL_S)
        queue = subprocess.run(["squeue", "--me", "--noheader", "--format=%F"], capture_output=True, text=True)
        if queue.returncode == 0 and submitted.isdisjoint(queue.stdout.split()):
            return
