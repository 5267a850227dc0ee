"""`heightnav train` for goal policies."""

import re
from pathlib import Path

from habitat_heightnav.core.errors import HeightnavError

TRAINABLE_POLICIES = ("semexp", "peanut", "frontier")
_SURVEY = ["habitat.dataset.split=train", "heightnav.camera.width_px=160", "heightnav.camera.height_px=120"]


def train_policies(
    policies: list[str], preset: str, tag: str, out: Path, config_name: str | None, overrides: list[str]
) -> None:
    """Overrides of Habitat's and our own keys choose the scenes, and the others change the preset."""
    from habitat_heightnav.plugin.config import DEFAULT_CONFIG, load_config
    from habitat_heightnav.plugin.overrides import quote_if_needed
    from habitat_heightnav.plugin.ppo import Learner
    from habitat_heightnav.plugin.viewer import DatasetScenes
    from habitat_heightnav.training.policies.settings import load_settings
    from habitat_heightnav.training.policies.train import train

    of_scenes = [override for override in overrides if re.match(r"[+~]*(habitat|heightnav)[./]", override)]
    settings = load_settings(preset, [override for override in overrides if override not in of_scenes])
    scenes = DatasetScenes(load_config(config_name or DEFAULT_CONFIG, [*_SURVEY, *map(quote_if_needed, of_scenes)]))
    if not scenes.names:
        raise HeightnavError("the training split has no scenes")
    arguments = [*overrides, f"--preset={preset}", *([f"--config-name={config_name}"] if config_name else [])]
    for file in train(policies, settings, scenes, Learner, out, tag, arguments):
        print(f"Model: {file}", flush=True)
