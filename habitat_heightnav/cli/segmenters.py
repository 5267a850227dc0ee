"""`heightnav train` and `score` for segmenters."""

from pathlib import Path
from typing import Any

from habitat_heightnav.core.errors import HeightnavError


def train_segmenters(
    methods: list[str],
    heights: list[float],
    preset: str,
    rung: int | None,
    tag: str,
    out: Path,
    processes: int,
    overrides: list[str],
    data: Path | None,
    source: Path | None,
    target: list[Path],
    calibration: Path | None,
    source_height: float | None,
    hfov: float | None,
) -> None:
    """Train them, then calibrate and export them."""
    if rung and methods != ["transferred"]:
        raise HeightnavError("--rung is for transferred alone; rung 0 is lower_bound")

    from habitat_heightnav.data.layout import default_root
    from habitat_heightnav.training.segmenters.recipes import Data
    from habitat_heightnav.training.segmenters.settings import RUNGS, load_settings
    from habitat_heightnav.training.segmenters.train import train as train_models

    settings = load_settings(preset, [*RUNGS[rung or 4], *overrides])
    frames = Data(data or default_root(), source, tuple(target), calibration, source_height, hfov)
    options: dict[str, object] = {
        "preset": preset,
        "rung": rung,
        "data": data,
        "source": source,
        "calibration": calibration,
    }
    options |= {"source-height": source_height, "hfov": hfov, "processes": processes > 1 and processes}
    given = [*options.items(), *(("target", path) for path in target)]
    arguments = [*overrides, *(f"--{name}={value}" for name, value in given if value)]
    tag = tag or (f"rung{rung}" if rung in (1, 2, 3) else "")
    for file in train_models(methods, heights, settings, frames, out, processes, tag, arguments):
        print(f"Model: {file}", flush=True)


def score_segmenters(
    segmenters: list[str],
    weights: str,
    data: Path | None,
    split: str,
    heights: list[float],
    frames: Path | None,
    options: list[str],
    out: Path,
) -> None:
    from omegaconf import OmegaConf

    from habitat_heightnav.data import layout, scoreboard
    from habitat_heightnav.results.report import write_score_tables
    from habitat_heightnav.results.score_tables import Scoreboard

    sets = scoreboard.frames_to_score(frames, data or layout.default_root(), split, heights)
    keywords: Any = OmegaConf.to_container(OmegaConf.from_dotlist(options))
    scoreboard.score_all(segmenters, weights, keywords, sets, out, every_height=bool(heights))
    print(f"\n{write_score_tables(Scoreboard.find([out]), out)}\nScores and pictures: {out}")
