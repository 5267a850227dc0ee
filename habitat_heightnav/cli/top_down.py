"""`heightnav train`, `score` and `export` for top-down models."""

import shlex
from pathlib import Path

from habitat_heightnav.core.errors import HeightnavError


def train_top_down(
    methods: list[str], preset: str, tag: str, out: Path, overrides: list[str], heights: list[float],
    data: Path | None, source: Path | None, target: list[Path],
) -> None:  # fmt: skip
    from habitat_heightnav.data.cross_view.folders import open_views, views_in
    from habitat_heightnav.data.cross_view.writer import default_root
    from habitat_heightnav.training.topdown.settings import load_settings
    from habitat_heightnav.training.topdown.train import Data, train

    if source and heights:
        raise HeightnavError("--source names the samples, so it takes no --heights")
    given = {"preset": preset, "data": data, "source": source}
    arguments = [*overrides, *(f"--{name}={value}" for name, value in given.items() if value)]
    arguments += [*(f"--target={path}" for path in target), *(["--heights", *map(str, heights)] if heights else [])]
    root, targets = data or default_root(), [open_views(path) for path in target]
    for method, settings in {method: load_settings(method, preset, overrides) for method in methods}.items():
        heights_m = heights or settings.heights_m
        sources = [open_views(source)] if source else views_in(root, "train", heights_m)
        if source and not data and settings.training.keep_best:
            raise HeightnavError(
                "the best epoch is chosen on ROOT's val split: add --data ROOT, or training.keep_best=false"
            )
        validation = views_in(root, "val", heights_m) if settings.training.keep_best else []
        command = shlex.join(["heightnav", "train", method, *arguments])
        print(f"Model: {train(method, settings, Data(sources, targets, validation), out, tag, command)}", flush=True)


def score_top_down(
    names: list[str], weights: str, data: Path | None, split: str, heights: list[float], frames: Path | None,
    options: list[str], out: Path,
) -> None:  # fmt: skip
    from habitat_heightnav.core.files import SHIPPED
    from habitat_heightnav.data.cross_view.folders import open_views, views_in
    from habitat_heightnav.data.cross_view.scoring import score_model
    from habitat_heightnav.data.cross_view.writer import default_root
    from habitat_heightnav.results.top_down_scores import write_table
    from habitat_heightnav.topdown.model import Vpn

    keys = dict(option.split("=", 1) for option in options)
    mask_weights = keys.pop("mask_weights", SHIPPED)
    if keys or (frames and heights):
        raise HeightnavError("for top-down models, the only --option is mask_weights, and --frames takes no --heights")
    models = [Vpn(name) if Path(name).is_file() else Vpn(weights, name.lower()) for name in names]
    for views in [open_views(frames)] if frames else views_in(data or default_root(), split, heights):
        for model in models:
            score_model(model, views, mask_weights, out)
    print(f"\n{write_table(out)}\nScores and pictures: {out}")


def export_top_down(checkpoint: Path, out: Path) -> None:
    from habitat_heightnav.topdown.networks.checkpoints import load_network
    from habitat_heightnav.training.topdown.export import export

    export(*load_network(checkpoint), out)
