"""The keys of configs/policies. docs/policies.md explains them."""

from collections.abc import Sequence
from dataclasses import dataclass

from habitat_heightnav.agents.networks.models import Design, preset_file
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.training.presets import load_preset


@dataclass
class Ppo:
    steps: int
    envs: int
    rollout: int
    epochs: int
    minibatches: int
    rate: float
    decay: bool
    gamma: float
    gae: bool
    entropy: float


@dataclass
class Reinforced:
    design: Design
    ppo: Ppo


@dataclass
class Predicted:
    design: Design
    episodes: int
    snapshots: int
    snapshot_steps: int
    steps: int
    batch: int
    rate: float
    muon: bool
    hidden_share: float


@dataclass
class Settings:
    views: int
    semexp: Reinforced
    frontier: Reinforced
    peanut: Predicted
    seed: int = 0


def load_settings(preset: str, overrides: Sequence[str] = ()) -> Settings:
    settings = load_preset(Settings, preset_file(preset), overrides)
    for name in ("semexp", "frontier"):
        ppo = getattr(settings, name).ppo
        if ppo.steps < 0 or min(ppo.rollout, ppo.epochs) < 1 or not 1 <= ppo.minibatches <= ppo.envs or ppo.rate <= 0:
            raise HeightnavError(f"{name}.ppo needs counts and a rate above 0, and no more minibatches than envs")
    own = settings.peanut
    if (
        own.steps < 0
        or min(settings.views, own.episodes, own.snapshots, own.snapshot_steps, own.batch - 1, own.rate) <= 0
    ):
        raise HeightnavError("views, and peanut's counts and rate, must be above 0, with a batch of at least 2")
    return settings
