"""From methods and heights to a checkpoint and an exported model for each."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.tensors import save
from habitat_heightnav.data.layout import TRAINING_HEIGHTS_M
from habitat_heightnav.segmentation.card import METADATA_KEY, Card
from habitat_heightnav.segmentation.methods import PER_HEIGHT, model_name, training_command
from habitat_heightnav.segmentation.rcnn.checkpoints import load_network
from habitat_heightnav.training.segmenters.export import export
from habitat_heightnav.training.segmenters.recipes import Data, Recipes
from habitat_heightnav.training.segmenters.settings import Settings
from habitat_heightnav.training.segmenters.stages import Stage


def _models(
    methods: Sequence[str], heights_m: Sequence[float], settings: Settings, data: Data
) -> Iterator[tuple[str, float | None, Stage, list[float]]]:
    """Each one's method, target height, last stage, and the heights that it is for."""
    recipes, source_m = Recipes(settings, data), data.source.info["height_m"]
    for method in dict.fromkeys(methods):
        if method == "any_height":
            yield method, None, recipes.any_height(), [settings.any_height.lowest_m, settings.any_height.highest_m]
        elif method not in PER_HEIGHT:
            yield method, None, recipes.lower_bound(), [source_m]
        elif data.target_paths and len(heights_m) != 1:
            raise HeightnavError("with --target, give the one height that those images were taken at, with --heights")
        else:
            for height_m in dict.fromkeys(heights_m or TRAINING_HEIGHTS_M[:-1]):
                yield method, height_m, getattr(recipes, method)(height_m), [height_m]


def train(
    methods: Sequence[str],
    heights_m: Sequence[float],
    settings: Settings,
    data: Data,
    out: Path,
    processes: int = 1,
    tag: str = "",
    arguments: Sequence[str] = (),
) -> Iterator[Path]:
    """Yields each ONNX file. `tag` is added to the files' names, and `arguments` to the command on their cards."""
    models, calibration = list(_models(methods, heights_m, settings, data)), data.calibration
    if data.target_paths and not any(last.photos or method == "upper_bound" for method, _, last, _ in models):
        raise HeightnavError("nothing here would use --target; any_height does with any_height.self_training=true")
    for stage in (stage for _, _, last, _ in models for stage in last.chain):
        stage.check(processes)
    for method, height_m, last, served_m in models:
        stored = torch.load(last.finish(out, processes, settings.loader_workers), weights_only=True)
        card = dataclasses.replace(
            Card.from_json(stored[METADATA_KEY]),
            method=method,
            heights_m=served_m,
            command=training_command(method, height_m, arguments),
            house_generator=data.source.info.get("house_generator"),
        )
        name = model_name(method, height_m) + (tag and f"-{tag}")
        save(out / f"{name}.pth", {"model": stored["model"], METADATA_KEY: card.to_json()})
        export(load_network(out / f"{name}.pth"), out / f"{name}.onnx", calibration)
        yield out / f"{name}.onnx"
