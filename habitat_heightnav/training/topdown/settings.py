"""The keys of configs/top_down, and the card that they describe. docs/top-down.md explains them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from habitat_heightnav.agents.coverage.lattice import Move
from habitat_heightnav.core import registry
from habitat_heightnav.core.categories import normalise
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import configs_folder
from habitat_heightnav.core.name_tables import read_rows
from habitat_heightnav.data.cross_view.folders import ViewSet
from habitat_heightnav.data.cross_view.samples import OTHER
from habitat_heightnav.data.layout import SOURCE_HEIGHT_M
from habitat_heightnav.segmentation.named import make_by_name
from habitat_heightnav.topdown.card import LABELS, MODALITIES, Card
from habitat_heightnav.topdown.networks.checkpoints import NETWORKS, build, example_inputs
from habitat_heightnav.topdown.views import class_number
from habitat_heightnav.training.presets import load_preset

_FIXED_MODALITIES = {"xfork": ["rgb"], "imitation": ["depth"], "geometric": ["depth", "semantic"]}


@dataclass
class Training:
    steps: int
    epochs: int
    batch: int
    rate: float
    muon: bool
    drop_at: float | None
    keep_best: bool
    pretrained: bool
    symmetries: bool
    hidden_share: float
    balance: float


@dataclass
class Adaptation:
    steps: int
    horizon: int
    batch: int
    side_px: int
    widths: list[int]
    rate: float
    discriminator_rate: float
    weight: float


@dataclass
class Settings:
    network: str
    modalities: list[str]
    views: int
    heights_m: list[float]
    input_px: int
    map_px: int
    layers: dict[str, Any]
    masks: str
    mask_weights: str
    class_table: str | None
    keep: list[str]
    training: Training
    adaptation: Adaptation
    seed: int = 0


def load_settings(method: str, preset: str, overrides: Sequence[str] = ()) -> Settings:
    settings = load_preset(Settings, configs_folder() / "top_down" / f"{preset}.yaml", overrides, method)
    asked, training, adaptation = {name.lower() for name in settings.modalities}, settings.training, settings.adaptation
    settings.modalities = [name for name in MODALITIES if name in asked]
    if not asked or asked - set(MODALITIES) or ("top" in asked and (len(asked), settings.views) != (1, 1)):
        raise HeightnavError("modalities must be some of rgb, depth and semantic, or top alone with views=1")
    if settings.network not in NETWORKS:
        raise HeightnavError(f"network must be one of {', '.join(NETWORKS)}")
    if settings.modalities != (fixed := _FIXED_MODALITIES.get(settings.network, settings.modalities)):
        raise HeightnavError(f"{method} takes {' and '.join(fixed)}, and no other modalities")
    if min(training.steps, training.epochs, adaptation.steps) < 0 or (training.steps and training.epochs):
        raise HeightnavError("steps and epochs cannot be negative, and one of training.steps and .epochs must be 0")
    if min(training.batch - 1, adaptation.batch - 1, training.rate, settings.views, settings.map_px) <= 0:
        raise HeightnavError("views, map_px and the rate must be above 0, and a batch at least 2")
    if adaptation.side_px < 2 ** (len(adaptation.widths) + 1) or adaptation.horizon < adaptation.steps:
        raise HeightnavError(
            "adaptation.side_px must halve once more than it has widths, and its horizon cover its steps"
        )
    settings.masks = (
        LABELS if settings.masks.lower() == LABELS else registry.known_spelling("segmenter", settings.masks)
    )
    return settings


def _class_table(path: Path, names: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    table: dict[str, str] = {}
    for place, (before, after) in read_rows(path, ("from", "to")):
        if normalise(before) not in map(normalise, names):
            raise HeightnavError(f"{place}: the segmenter has no class '{before}'")
        if after and class_number(after, classes, {}) < 0:
            raise HeightnavError(f"{place}: the data has no class '{after}'; choose from {', '.join(classes)}")
        if table.setdefault(normalise(before), normalise(after)) != normalise(after):
            raise HeightnavError(f"{place}: '{before}' is renamed twice")
    return table


def _masks(settings: Settings, source: ViewSet) -> tuple[list[str], dict[str, str]]:
    """The data's classes that a semantic view can show, and the class table."""
    if "semantic" not in settings.modalities or settings.masks == LABELS:
        if settings.class_table:
            raise HeightnavError("class_table renames a segmenter's classes; it needs masks=NAME and semantic views")
        return source.classes * ("semantic" in settings.modalities), {}
    names = make_by_name(settings.masks, settings.mask_weights, source.height_m or SOURCE_HEIGHT_M).categories
    if settings.class_table and settings.masks == "ground_truth":
        raise HeightnavError("ground_truth has the data's own names, and takes no class_table")
    table = _class_table(Path(settings.class_table).expanduser(), names, source.classes) if settings.class_table else {}
    if not (numbers := sorted({class_number(name, source.classes, table) for name in names} - {-1})):
        raise HeightnavError(f"{settings.masks} has none of the data's classes; rename its own with class_table=FILE")
    return [source.classes[number] for number in numbers], table


def make_card(method: str, settings: Settings, sources: Sequence[ViewSet]) -> Card:
    source, kept = sources[0], [class_number(name, sources[0].classes, {}) for name in settings.keep]
    if -1 in kept:
        raise HeightnavError(f"keep: the data has no class '{settings.keep[kept.index(-1)]}'")
    classes = list(dict.fromkeys([*(source.classes[number] for number in kept), OTHER])) if kept else source.classes
    mask_classes, table = _masks(settings, source)
    card = Card(
        method, settings.network, settings.modalities, settings.views, settings.input_px, settings.map_px,
        settings.layers, [move.name.lower() for move in Move] if settings.network == "imitation" else classes,
        mask_classes, source.extent_m, source.hfov_deg, settings.masks if mask_classes else LABELS, table,
        [own.height_m for own in sources if own.height_m], house_generator=source.about.get("house_generator"),
    )  # fmt: skip
    if (card.takes_height or card.network == "imitation") and source.height_m is None:
        raise HeightnavError(f"{method} needs the cameras' geometry, which only heightnav collect stores")
    try:
        with torch.no_grad():
            build(card).eval()(example_inputs(card))
    except (TypeError, ValueError, KeyError, IndexError, RuntimeError, ZeroDivisionError) as error:
        raise HeightnavError(f"input_px, map_px and layers do not describe a network: {error!r}") from error
    return card
