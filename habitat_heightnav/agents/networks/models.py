"""A policy's network with what it takes to feed it, and its file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from torch import nn

from habitat_heightnav.agents.goals import Point
from habitat_heightnav.agents.networks.goal_network import GoalNetwork
from habitat_heightnav.agents.networks.predictor import TARGETS, Predictor
from habitat_heightnav.agents.networks.window import GEOMETRY, Window
from habitat_heightnav.core.cards import reading_card
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import SHIPPED, configs_folder
from habitat_heightnav.core.tensors import check_finite, default_device, save
from habitat_heightnav.segmentation.card import METADATA_KEY

FORMAT_VERSION = 1
SHIPPED_FOLDER = Path(__file__).parent.parent / "weights"
_AUTHORS_FILES = {"semexp": "sem_exp.pth", "peanut": "pred_model_wts.pth", "frontier": "model_f_p_iam.pth"}
_SMALL_PARAMETERS = 1_000_000  # Below this, a GPU would only add its latency.


@dataclass
class Design:
    """The input is `side_px` pixels of `pool` cells, around the robot or its start. The goals lead `categories`."""

    side_px: int
    pool: int
    categories: list[str]
    layers: dict[str, Any]
    around_start: bool = False

    def window(self, robot_m: Point) -> Window:
        return Window((0.0, 0.0) if self.around_start else robot_m, self.side_px, self.pool)

    @property
    def targets(self) -> list[str]:
        return self.categories[:TARGETS]

    def target_number(self, target: str) -> int:
        if target not in self.targets:
            raise HeightnavError(f"this policy can search for {', '.join(self.targets)}, but not for {target}")
        return self.targets.index(target)


def preset_file(preset: str) -> Path:
    return configs_folder() / "policies" / f"{preset}.yaml"


@dataclass(frozen=True)
class Model:
    policy: str
    design: Design
    network: nn.Module

    @classmethod
    def untrained(cls, policy: str, design: Design) -> "Model":
        count = len(design.categories)
        if policy == "peanut":
            return cls(policy, design, Predictor(len(GEOMETRY) + count, **design.layers))
        return cls(policy, design, GoalNetwork(design.side_px, count, **design.layers, slots=policy == "frontier"))

    def save(self, path: Path, **notes: Any) -> None:
        """Weights are stored as float16."""
        card = {"format_version": FORMAT_VERSION, "policy": self.policy, "design": asdict(self.design), **notes}
        weights = {
            name: (value.half() if value.is_floating_point() else value).cpu().contiguous()
            for name, value in self.network.state_dict().items()
        }
        save(path, {"state_dict": weights, METADATA_KEY: json.dumps(card)})

    @torch.inference_mode()
    def __call__(self, seen: np.ndarray | Mapping[str, np.ndarray]) -> Any:
        """The network's output for a batch of this one input."""
        device = next(self.network.parameters()).device
        if isinstance(seen, np.ndarray):
            return self.network(torch.from_numpy(seen)[None].to(device))
        return self.network({name: torch.from_numpy(value)[None].to(device) for name, value in seen.items()})


def find_weights(policy: str, weights: str | Path) -> Path:
    """`weights` is `shipped`, a file, or a folder that holds ours or the authors'."""
    path = SHIPPED_FOLDER if weights == SHIPPED else Path(weights).expanduser()
    for file in (path, path / f"{policy}.pth", path / _AUTHORS_FILES[policy]):
        if file.is_file():
            return file
    raise HeightnavError(
        f"{path} is not a file of weights, nor a folder with {policy}.pth or {_AUTHORS_FILES[policy]}. Train them with "
        f"`heightnav train {policy}`, or set heightnav.policy_weights to a path, or to {SHIPPED} for the small ones "
        "from generated houses"
    )


def load_model(policy: str, path: Path) -> Model:
    """Episodes share it, for as long as the file stays the same."""
    return _load(policy, path.resolve(), path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _load(policy: str, path: Path, _modified: int) -> Model:
    try:
        stored = dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:  # Its errors share no base class.
        raise HeightnavError(f"{path} is damaged, or holds more than weights ({type(error).__name__})") from error
    if METADATA_KEY in stored:
        with reading_card(stored[METADATA_KEY], FORMAT_VERSION, path) as card:
            if card.get("policy") != policy:
                raise HeightnavError(f"{path} holds {card.get('policy', 'a segmenter')}, not {policy}")
            design = Design(**card["design"])
    else:  # The authors' own.
        design = Design(**yaml.safe_load(preset_file("paper").read_bytes())[policy]["design"])
    with torch.random.fork_rng([]):
        model = Model.untrained(policy, design)
    try:
        model.network.load_state_dict(stored.get("state_dict", stored))
    except (RuntimeError, TypeError) as error:
        raise HeightnavError(f"{path} does not fit {policy}'s network: {' '.join(str(error).split())[:300]}") from error
    check_finite(model.network.state_dict(), path)
    if sum(weight.numel() for weight in model.network.parameters()) >= _SMALL_PARAMETERS:
        model.network.to(default_device())
    model.network.eval().to(memory_format=torch.channels_last)
    return model
