"""The command that trains. A docstring is its command's help."""

import re
from pathlib import Path
from typing import Any

from habitat_heightnav.cli.policies import TRAINABLE_POLICIES, train_policies
from habitat_heightnav.cli.segmenters import train_segmenters
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.segmentation.methods import TRAINABLE

METHODS = (*TRAINABLE, *TRAINABLE_POLICIES)


def train(
    methods: list[str], preset: str, tag: str, out: Path, overrides: list[str], config_name: str | None, **others: Any
) -> None:
    """Train segmenters or goal policies. The same command resumes."""
    methods = [method.lower() for method in methods]
    if not set(methods) <= set(METHODS):
        hint = "; seeker uses peanut's network" * ("seeker" in methods)
        raise HeightnavError(f"cannot train '{' '.join(methods)}'; choose from {', '.join(METHODS)}{hint}")
    if not re.fullmatch(r"[\w.-]*", tag):
        raise HeightnavError(f"--tag may have letters, digits, _, . and -, not '{tag}'")
    if set(methods) <= set(TRAINABLE):
        if config_name:
            raise HeightnavError("--config-name is for policies; segmenters train on frames from heightnav collect")
        return train_segmenters(methods, preset=preset, tag=tag, out=out, overrides=overrides, **others)
    if not set(methods) <= set(TRAINABLE_POLICIES):
        raise HeightnavError("train segmenters and policies with separate commands, since their keys differ")
    if stray := next((name for name, value in others.items() if value and (name, value) != ("processes", 1)), None):
        raise HeightnavError(f"--{stray.replace('_', '-')} is for segmenters, not policies")
    train_policies(methods, preset, tag, out, config_name, overrides)
