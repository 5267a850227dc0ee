"""The keys of configs/policies. docs/policies.md explains them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from habitat_heightnav.agents.networks.models import Design, Model, preset_file
from habitat_heightnav.core.categories import GOAL_CATEGORIES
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


def _check_design(policy: str, design: Design) -> None:
    if design.side_px < 16 or design.pool < 1 or sorted(design.targets) != sorted(GOAL_CATEGORIES):
        raise HeightnavError(f"{policy}.design needs a side_px from 16, a pool from 1, and the six goals first")
    try:
        with torch.device("meta"):
            Model.untrained(policy, design)
    except (TypeError, ValueError, RuntimeError, ZeroDivisionError) as error:
        raise HeightnavError(f"{policy}.design.layers does not describe a network: {error}") from error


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
    for name in ("semexp", "frontier", "peanut"):
        _check_design(name, getattr(settings, name).design)
    return settings
