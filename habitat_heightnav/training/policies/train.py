"""From policies' names to their files."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from filelock import FileLock

from habitat_heightnav.agents.networks.models import Model
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import digest
from habitat_heightnav.core.tensors import default_device
from habitat_heightnav.core.viewer import Scenes
from habitat_heightnav.training.policies.floor_plans import load_plans, survey
from habitat_heightnav.training.policies.predict import collect_maps, train_predictor
from habitat_heightnav.training.policies.reinforce import MakeLearner, reinforce
from habitat_heightnav.training.policies.settings import Settings


def _train(model: Model, settings: Settings, plans_folder: Path, make_learner: MakeLearner) -> None:
    """Its progress lies in a folder that is named by all that decides the weights."""
    own, seed, stages = getattr(settings, model.policy), settings.seed, plans_folder.parent
    if not (plans := load_plans(plans_folder)):
        raise HeightnavError("no storey of the training scenes could be mapped; heightnav doctor says why")
    folder = stages / f"{model.policy}-{digest(plans_folder.name, asdict(own), seed)}"
    with FileLock(folder.with_suffix(".lock")):
        if model.policy != "peanut":
            return reinforce(model, own.ppo, plans, folder, seed, make_learner)
        recipe = plans_folder.name, {**asdict(own.design), "layers": None}, own.snapshots, own.snapshot_steps, seed
        train_predictor(model, own, collect_maps(own, plans, stages / f"maps-{digest(*recipe)}", seed), folder, seed)


def train(
    policies: Sequence[str], settings: Settings, scenes: Scenes, make_learner: MakeLearner, out: Path, tag: str = "",
    arguments: Sequence[str] = (),
) -> Iterator[Path]:  # fmt: skip
    """Yields each file. With no steps, it holds the network that training would start from."""
    for policy in dict.fromkeys(policies):
        own = getattr(settings, policy)
        torch.manual_seed(settings.seed)
        model = Model.untrained(policy, own.design)
        model.network.to(default_device())
        if getattr(own, "ppo", own).steps:
            _train(model, settings, survey(scenes, settings.views, out / "stages"), make_learner)
        path, command = out / f"{policy}{tag and f'-{tag}'}.pth", shlex.join(["heightnav", "train", policy, *arguments])
        model.save(path, command=command, house_generator=scenes.description["house_generator"])
        yield path
