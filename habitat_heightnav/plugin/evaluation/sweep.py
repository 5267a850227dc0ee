"""A sweep: check every cell, then run the shards that are not finished."""

import itertools
import logging
import math
import os
import shutil
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import habitat
import joblib
from omegaconf import DictConfig
from tqdm import tqdm

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.registry import Kind
from habitat_heightnav.plugin.config import default_label, load_config, run_name
from habitat_heightnav.plugin.evaluation.doctor import examine, try_episodes
from habitat_heightnav.plugin.evaluation.envs import RESUME
from habitat_heightnav.plugin.evaluation.episodes import EpisodeList
from habitat_heightnav.plugin.evaluation.launch import Job, run_locally, run_on_slurm
from habitat_heightnav.plugin.evaluation.plan import check_settings, make_plan
from habitat_heightnav.plugin.overrides import choice, literal, quote_if_needed, value_or_text
from habitat_heightnav.results.store import Run
from habitat_heightnav.results.sweep_file import Sweep, Variant
from habitat_heightnav.segmentation.mask_rcnn import MaskRcnn

_DOCTOR_S = 2.0
_LEAST_EPISODES_PER_JOB = 5


class _Choice(NamedTuple):
    """One value on one axis of the sweep."""

    overrides: tuple[str, ...]
    variant: Variant | None = None


def _part(kind: Kind, part: str | Variant) -> _Choice:
    if not isinstance(part, Variant):
        return _Choice((choice(kind, part),))
    options = (f"++heightnav.{kind}.options.{key}={value_or_text(value)}" for key, value in part.options)
    return _Choice((choice(kind, part.name), *options), part if part.options else None)


def _cells(sweep: Sweep) -> list[dict[str, _Choice]]:
    """Each cell's choices, by the key that they set. Those under "" are shared."""
    values: dict[str, Sequence[object]] = {
        "heightnav/map": [name.lower() for name in sweep.maps],
        "heightnav.camera.height_m": sweep.heights_m,
        "heightnav.camera.pitch_deg": sweep.pitches_deg,
        "heightnav.episodes": [sweep.episodes] * (sweep.episodes is not None),
    }
    axes = {
        "heightnav/policy": [_part("policy", part) for part in sweep.policies],
        "heightnav/segmenter": [_part("segmenter", part) for part in sweep.segmenters],
        **{key: [_Choice((f"{key}={value}",)) for value in own] for key, own in values.items()},
    }
    owned = {key for key, options in axes.items() if options} | {"heightnav.out", "heightnav.shard"}
    if len(sweep.policies) > 1 or len(sweep.segmenters) > 1:
        owned.add("heightnav.label")
    for override in sweep.overrides:
        key = override.partition("=")[0].strip("+~ ")
        if key in owned or key.removesuffix(".name").replace(".", "/") in owned:
            raise HeightnavError(f"the override {override} conflicts with what the sweep sets for each cell")
    axes = {
        "": [_Choice(tuple(map(quote_if_needed, sweep.overrides)))],
        **{k: axis for k, axis in axes.items() if axis},
    }
    return [dict(zip(axes, cell, strict=True)) for cell in itertools.product(*map(dict.fromkeys, axes.values()))]


def _configure(sweep: Sweep, cell: dict[str, _Choice]) -> tuple[list[str], DictConfig, Path]:
    """A cell's overrides, its config and its folder. Options become part of its label and of the folder's name."""
    overrides = [override for own in cell.values() for override in own.overrides]
    config = load_config(sweep.config, overrides)
    variants = {key.removeprefix("heightnav/"): own.variant for key, own in cell.items() if own.variant}
    name = run_name(config, *("_".join(option) for variant in variants.values() for option in variant.options))
    settings = {"out": str(folder := Path(sweep.out).expanduser().absolute() / name)}
    if variants and not config.heightnav.label:
        named = {kind: str(replace(own, name=config.heightnav[kind].name)) for kind, own in variants.items()}
        settings["label"] = default_label(config, named)
    with habitat.read_write(config):
        config.heightnav.update({key: value.replace("${", r"\${") for key, value in settings.items()})
    return [*overrides, *(f"heightnav.{key}={literal(value)}" for key, value in settings.items())], config, folder


def _checked_runs(sweep: Sweep) -> tuple[list[tuple[list[str], Run]], EpisodeList]:
    """Each cell's overrides and its run. Nothing is written unless every cell is sound."""
    configs = [_configure(sweep, cell) for cell in _cells(sweep)]
    if len({folder for _, _, folder in configs}) < len(configs):
        raise HeightnavError("two cells of the sweep would share a folder; leave out one of the entries that are alike")
    for _, config, _ in configs:
        check_settings(config)
    episodes, cells, tried = EpisodeList.load(configs[0][1]), [], set[tuple[str, ...]]()
    names_by_weights: dict[str, str] = {}
    for overrides, config, folder in configs:
        plan = make_plan(config, episodes)
        stored, method = Run.resume(folder, plan.manifest), tuple(plan.manifest["method"].values())
        if isinstance(plan.segmenter, MaskRcnn):
            name = config.heightnav.segmenter.name
            if (twin := names_by_weights.setdefault(plan.manifest["weights"][0], name)) != name:
                raise HeightnavError(f"{twin} and {name} would both run {plan.segmenter.weights[0]}; name a folder")
        if not (stored and stored.is_finished()) and method not in tried:
            for finding in try_episodes(plan, 0) if tried else examine(config, _DOCTOR_S, plan):
                if finding.verdict == "FAULT":
                    raise HeightnavError(f"{folder.name}: {finding.topic}: {finding.detail}")
                if finding.verdict == "note":
                    print(finding, file=sys.stderr)
            tried.add(method)
        cells.append((overrides, folder, plan.manifest))
    return [(overrides, Run.start(folder, manifest)) for overrides, folder, manifest in cells], episodes


def _jobs(sweep: Sweep, cells: list[tuple[list[str], Run]], episodes: EpisodeList, workers: int) -> list[Job]:
    """One for each unfinished shard."""
    count = len(episodes.episodes)

    def split(jobs: list[Job], parts: int) -> list[Job]:
        pieces = [
            replace(job, shard=((job.shard[0] - 1) * parts + part, job.shard[1] * parts))
            for job in jobs
            for part in range(1, parts + 1)
        ]
        return [job for job in pieces if not done[job.folder].issuperset(episodes.shard(*job.shard))]

    done = {run.folder: run.done() for _, run in cells}
    whole = [Job(sweep.config, overrides, run.folder, (1, 1)) for overrides, run in cells]
    jobs = split(whole, math.ceil(count / sweep.episodes_per_job))
    # The last jobs get ever shorter, so that no core idles long at the end.
    while (
        sweep.launcher == "local" and workers > 1 and jobs and count / jobs[-1].shard[1] >= 2 * _LEAST_EPISODES_PER_JOB
    ):
        jobs[-workers:] = split(jobs[-workers:], 2)
    return jobs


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
    if sweep.launcher == "slurm" and not shutil.which("sbatch"):
        raise HeightnavError("the sweep has `launcher: slurm`, but sbatch is not on the PATH")
    habitat.logger.setLevel(logging.WARNING)
    cells, episodes = _checked_runs(sweep)
    runs, count = [run for _, run in cells], len(episodes.episodes)
    workers = sweep.workers or (joblib.cpu_count() if sweep.launcher == "local" else 256)
    jobs = _jobs(sweep, cells, episodes, workers)
    print(f"{len(cells)} cells of {count} episodes; {len(jobs)} jobs to run", file=sys.stderr)
    if jobs:
        for job in jobs:
            job.error_file.unlink(missing_ok=True)
        folder = Path(sweep.out).expanduser().absolute() / ".launcher"
        with _progress(runs):
            if sweep.launcher == "slurm":
                run_on_slurm(jobs, folder, workers, sweep.slurm)
            else:
                run_locally(jobs, folder, workers)
    for job in jobs:
        if job.error_file.exists():
            raise HeightnavError(f"{job.folder.name}: {job.error_file.read_text(encoding='utf-8')} (log: {job.log})")
    for run in runs:
        if not run.is_finished():
            raise HeightnavError(f"{run.folder.name}: a job died, was cancelled or never started. {RESUME}")
        run.summarise()
    return [run.folder for run in runs]
