"""habitat-baselines' own program, with the plugin loaded first."""

import sys

from habitat_baselines import run as baselines
from omegaconf import DictConfig

from habitat_heightnav.plugin.config import DEFAULT_CONFIG
from habitat_heightnav.plugin.overrides import quote_if_needed


def run_baselines(arguments: list[str]) -> None:
    """As `python -m habitat_baselines.run ARGUMENTS`."""
    named = any(argument.startswith(("--config-name", "-cn")) for argument in arguments)
    sys.argv = ["heightnav eval", *[f"--config-name={DEFAULT_CONFIG}"] * (not named), *map(quote_if_needed, arguments)]
    baselines.main()


def evaluate(config: DictConfig) -> None:
    baselines.execute_exp(config, "eval")
