"""A sweep: check every cell, then hand the unfinished shards to Hydra's multirun."""

import itertools
import logging
import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import habitat
import hydra
import joblib
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig
from tqdm import tqdm

from habitat_heightnav.core import registry
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.plugin.config import load_config, run_name
from habitat_heightnav.plugin.doctor import examine, try_episodes
from habitat_heightnav.plugin.overrides import literal, quote_if_needed
from habitat_heightnav.plugin.plan import EpisodeList, check_settings, make_plan
from habitat_heightnav.plugin.run import evaluate
from habitat_heightnav.plugin.worker import describe_error
from habitat_heightnav.results.store import Run
from habitat_heightnav.results.sweep_file import Sweep

_DOCTOR_S = 4.0
_JOBS_PER_WORKER = 6  # Enough that no core idles long at the end.
_LEAST_EPISODES_PER_JOB = 10
_SLURM_DEFAULTS = {"timeout_min": 720, "name": "heightnav-sweep", "cpus_per_task": 2}


@dataclass(frozen=True)
class _Job:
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


def _choice(kind: registry.Kind, name: str) -> str:
    if "." in name:
        return f"heightnav.{kind}.name={literal(name)}"
    names = registry.registered_names(kind)
    name = name if name in names else next((known for known in names if known.lower() == name.lower()), name)
    registry.load(kind, name)
    return f"heightnav/{kind}={name}"


def _cells(sweep: Sweep) -> list[list[str]]:
    """The overrides of each cell."""
    axes = {
        "heightnav/policy": [_choice("policy", name) for name in sweep.policies],
        "heightnav/segmenter": [_choice("segmenter", name) for name in sweep.segmenters],
        "heightnav/map": [f"heightnav/map={name.lower()}" for name in sweep.maps],
        "heightnav.camera.height_m": [f"heightnav.camera.height_m={value}" for value in sweep.heights_m],
        "heightnav.camera.pitch_deg": [f"heightnav.camera.pitch_deg={value}" for value in sweep.pitches_deg],
        "heightnav.episodes": [f"heightnav.episodes={sweep.episodes}"] * (sweep.episodes is not None),
    }
    owned = {key for key, options in axes.items() if options} | {"heightnav.out", "heightnav.shard"}
    if len(sweep.policies) > 1 or len(sweep.segmenters) > 1:
        owned.add("heightnav.label")
    for override in sweep.overrides:
        key = override.partition("=")[0].strip("+~ ")
        if key in owned or key.removesuffix(".name").replace(".", "/") in owned:
            raise HeightnavError(f"the override {override} conflicts with what the sweep sets for each cell")
    shared = [quote_if_needed(override) for override in sweep.overrides]
    return [[*shared, *cell] for cell in itertools.product(*(dict.fromkeys(axis) for axis in axes.values() if axis))]


def _checked_runs(sweep: Sweep) -> tuple[list[tuple[list[str], Run]], EpisodeList]:
    """Each cell's overrides and its run. Nothing is written unless every cell is sound."""
    out = Path(sweep.out).expanduser().absolute()
    configs = [(overrides, load_config(sweep.config, overrides)) for overrides in _cells(sweep)]
    for _, config in configs:
        check_settings(config)
    episodes, cells, tried = EpisodeList.load(configs[0][1]), [], set[tuple[str, ...]]()
    for overrides, config in configs:
        folder = out / run_name(config)
        with habitat.read_write(config):
            config.heightnav.out = str(folder).replace("${", r"\${")
        plan = make_plan(config, episodes)
        stored, method = Run.resume(folder, plan.manifest), tuple(plan.manifest["method"].values())
        if not (stored and stored.is_finished()) and method not in tried:
            for finding in try_episodes(plan, 0) if tried else examine(config, _DOCTOR_S, episodes):
                if finding.verdict == "FAULT":
                    raise HeightnavError(f"{folder.name}: {finding.topic}: {finding.detail}")
                if finding.verdict == "note":
                    print(finding, file=sys.stderr)
            tried.add(method)
        cells.append(([*overrides, f"heightnav.out={literal(str(folder))}"], folder, plan.manifest))
    return [(overrides, Run.start(folder, manifest)) for overrides, folder, manifest in cells], episodes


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


def _run_job(job: _Job, local_parent: int | None) -> None:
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


def _launch(jobs: list[_Job], sweep: Sweep, workers: int) -> None:
    settings: dict[str, Any]
    if sweep.launcher == "slurm":
        launcher, parent, settings = (
            "submitit_slurm",
            None,
            {**_SLURM_DEFAULTS, "array_parallelism": workers, **sweep.slurm},
        )
    else:
        launcher, parent, settings = "joblib", os.getpid(), {"n_jobs": min(workers, len(jobs)), "batch_size": 1}
    ConfigStore.instance().store("heightnav_sweep", {"job": 0})

    def run_job(config: DictConfig) -> None:
        _run_job(jobs[config.job], parent)

    arguments = [
        *("--multirun", f"job=range({len(jobs)})", f"hydra/launcher={launcher}"),
        *("hydra/hydra_logging=none", "hydra/job_logging=none", "hydra.output_subdir=null", "hydra.sweep.subdir=."),
        f"hydra.sweep.dir={literal(str(Path(sweep.out).expanduser().absolute() / '.launcher'))}",
        *(f"{'++' * isinstance(value, dict)}hydra.launcher.{key}={literal(value)}" for key, value in settings.items()),
    ]
    typed, sys.argv = sys.argv, ["heightnav", *arguments]
    try:
        hydra.main(None, "heightnav_sweep", version_base=None)(run_job)()
    finally:
        sys.argv = typed


@contextmanager
def _progress(runs: list[Run]) -> Iterator[None]:
    """Counts stored rows, so it is the same for every launcher."""
    watched, stop = [Run(run.folder) for run in runs], threading.Event()

    def done() -> int:
        return sum(len(run.done()) for run in watched)

    def watch() -> None:
        total = sum(len(run.keys) for run in watched)
        with (
            open(os.dup(2), "w") as terminal,
            tqdm(total=total, initial=done(), unit="episode", smoothing=0, file=terminal) as bar,
        ):
            ready.set()
            while not stop.wait(1):
                bar.update(done() - bar.n)
            bar.update(done() - bar.n)

    ready, watcher = threading.Event(), threading.Thread(target=watch, daemon=True)
    watcher.start()
    ready.wait()
    try:
        yield
    finally:
        stop.set()
        watcher.join()


def run_sweep(sweep: Sweep) -> list[Path]:
    """Finish every cell, and return their folders."""
    habitat.logger.setLevel(logging.WARNING)
    cells, episodes = _checked_runs(sweep)
    runs, count = [run for _, run in cells], len(episodes.episodes)
    workers = sweep.workers or (joblib.cpu_count() if sweep.launcher == "local" else 256)
    shards = math.ceil(count / sweep.episodes_per_job)
    if sweep.launcher == "local" and workers > 1:
        shards = max(shards, min(math.ceil(_JOBS_PER_WORKER * workers / len(cells)), count // _LEAST_EPISODES_PER_JOB))
    jobs = [
        _Job(sweep.config, overrides, run.folder, (number, shards))
        for overrides, run in cells
        for number in range(1, shards + 1)
        if not run.done().issuperset(episodes.shard(number, shards))
    ]
    print(f"{len(cells)} cells of {count} episodes; {len(jobs)} jobs to run", file=sys.stderr)
    if jobs:
        for job in jobs:
            job.error_file.unlink(missing_ok=True)
        try:
            with _progress(runs):
                _launch(jobs, sweep, workers)
        except SystemExit as error:  # Hydra has printed why.
            raise HeightnavError(
                "the launcher stopped early. Finished episodes are kept; the same command resumes"
            ) from error
    for job in jobs:
        if job.error_file.exists():
            raise HeightnavError(f"{job.folder.name}: {job.error_file.read_text(encoding='utf-8')} (log: {job.log})")
    for run in runs:
        run.summarise()
    return [run.folder for run in runs]
