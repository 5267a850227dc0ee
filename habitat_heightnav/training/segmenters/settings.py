"""The typed keys of a training preset. docs/training.md explains each; configs/training holds the values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import configs_folder
from habitat_heightnav.core.geometry import HEIGHT_RANGE_M
from habitat_heightnav.training.presets import load_preset

Optimiser = Enum("Optimiser", ["sgd", "muon"])
Decay = Enum("Decay", ["none", "linear", "epochs"])
SoftLabels = Enum("SoftLabels", ["prototypes", "plain", "none"])


@dataclass
class Schedule:
    steps: int
    batch: int
    optimiser: Optimiser
    rate: float
    weight_decay: float
    warmup_steps: int
    decay: Decay
    regions_per_image: int
    foreground_share: float
    epochs: int = 10
    epochs_per_decay: int = 1
    clip_norm: float = 0.0
    frozen: tuple[str, ...] = ()
    update_norms: bool = False
    masks_per_image: int = 1000
    repeat_below: float = 0.0
    flip: bool = False
    zoom: float = 0.0
    colour: float = 0.0

    def epoch_at(self, step: int) -> int:
        return step * self.epochs // self.steps

    def rate_at(self, step: int) -> float:
        warmth = min(0.001 + 0.999 * step / self.warmup_steps, 1) if self.warmup_steps else 1
        decay = {
            Decay.none: 1,
            Decay.linear: 1 - step / self.steps,
            Decay.epochs: 0.95 ** math.ceil(self.epoch_at(step) / self.epochs_per_decay),
        }
        return self.rate * warmth * decay[self.decay]


@dataclass
class MaskQuality:
    quality_width: int


@dataclass
class Pais(MaskQuality):
    ema: float
    projection: bool = False


@dataclass
class Guided:
    ema: float
    burn_in_share: float = 0.14
    projection: bool = False


@dataclass
class Transferred:
    ema: float
    first_ema_gap: int
    bank_momentum: float
    bank_frames: int
    self_training: bool = True
    dynamic_weights: bool = True
    prototypes: bool = True
    soft_labels: SoftLabels = SoftLabels.prototypes


@dataclass
class AnyHeight:
    ema: float
    lowest_m: float = 0.2
    highest_m: float = 1.25
    unwarped_share: float = 0.4
    advance: float = 3.0
    self_training: bool = False
    least_score: float = 0.6


@dataclass
class Settings:
    architecture: str
    input_px: list[int]
    start: str
    base: Schedule
    teacher: Schedule
    student: Schedule
    source_only_steps: int
    equal_budgets: bool
    loader_workers: int
    pais: Pais
    guided: Guided
    transferred: Transferred
    any_height: AnyHeight
    seed: int = 0


RUNGS = {
    1: ["transferred.self_training=false"],
    2: ["transferred.prototypes=false", "transferred.soft_labels=none"],
    3: ["transferred.soft_labels=none"],
    4: [],
}


def load_settings(preset: str, overrides: Sequence[str] = ()) -> Settings:
    settings = load_preset(Settings, configs_folder() / f"training/{preset}.yaml", overrides)
    for name in ("base", "teacher", "student"):
        own = getattr(settings, name)
        if own.steps < (name != "base") or min(own.batch, own.epochs, own.epochs_per_decay) < 1 or own.rate <= 0:
            raise HeightnavError(f"{name}.steps, batch, epochs and rate must be above 0")
    if len(settings.input_px) != 2 or not all(32 <= side <= 4096 for side in settings.input_px):
        raise HeightnavError("input_px must be a width and a height, each from 32 to 4096")
    if not HEIGHT_RANGE_M[0] <= settings.any_height.lowest_m <= settings.any_height.highest_m <= HEIGHT_RANGE_M[1]:
        raise HeightnavError(
            "any_height.lowest_m and highest_m must be in order, from {} to {}".format(*HEIGHT_RANGE_M)
        )
    return settings
