"""Videos of stored episodes. The stored actions are taken again, while the agent watches and builds its map."""

import itertools
from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import imageio.v2 as imageio
import numpy as np
from omegaconf import OmegaConf

from habitat_heightnav.agents.drawing import captioned
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.plugin.evaluation.envs import single_env
from habitat_heightnav.plugin.evaluation.plan import make_plan
from habitat_heightnav.plugin.evaluation.playing import begin_play
from habitat_heightnav.plugin.policy import make_agent
from habitat_heightnav.results.failures import FAILURES
from habitat_heightnav.results.store import Row, Run

_FPS = 8


def _frames(run: Run, row: Row, overrides: list[str], stacked: bool) -> Generator[np.ndarray, None, None]:
    config = OmegaConf.create(run.manifest["config"])
    config.merge_with_dotlist(["heightnav.label=''"])
    for override in overrides:
        key, _, value = override.partition("=")
        OmegaConf.update(config, key, value)
    plan = make_plan(config)
    for part in ("episodes", "weights"):
        if plan.manifest[part] != run.manifest[part]:
            raise HeightnavError(f"the {part} on disk are no longer those of {run.folder}")
    plan.manifest["method"] = run.manifest["method"]
    play = begin_play(plan, row["key"], make_agent(config, plan.segmenter))
    with single_env(plan) as step:
        observations, info = step(play, play.begin)
        for stored in row["actions"]:
            if observations is None:
                break
            action = play.act(observations, forced=int(stored))
            yield captioned(picture := play.picture(stacked), [play.title, play.progress])
            observations, info = step(play, action)
    if abs(info.get("outcome", {}).get(measure := run.measures[-1], np.inf) - row[measure]) > 1e-3:
        raise HeightnavError(f"{play} no longer ends as it did in {run.folder}; the scene or the simulator has changed")
    if run.explores:
        outcome = f"{row[measure]:.1f} square metres"
    else:
        outcome = f"success, SPL {row['spl']:.2f}" if row["success"] else f"failed: {FAILURES[row['failure']]}"
    yield captioned(picture, [play.title, f"{play}: {outcome}"])


def write_replay(runs: list[Run], rows: list[Row], path: Path, overrides: list[str]) -> None:
    """One column for each run. A run that ends early holds its last frame."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{path.name}")
    with ExitStack() as stack:
        stack.callback(partial.unlink, missing_ok=True)
        columns = [
            stack.enter_context(closing(_frames(run, row, overrides, len(runs) > 1)))
            for run, row in zip(runs, rows, strict=True)
        ]
        with imageio.get_writer(partial, fps=_FPS) as video:
            shown: list[Any] = [None] * len(runs)
            for frames in itertools.chain(itertools.zip_longest(*columns), [[None] * len(runs)] * 2 * _FPS):
                shown = [old if new is None else new for old, new in zip(shown, frames, strict=True)]
                video.append_data(np.hstack(shown))  # type: ignore[attr-defined]
        partial.replace(path)
