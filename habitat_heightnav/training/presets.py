"""Typed settings from a preset's file and the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from habitat_heightnav.core.errors import HeightnavError

Schema = TypeVar("Schema")


def load_preset(schema: type[Schema], file: Path, overrides: Sequence[str], section: str = "") -> Schema:
    if stray := next((override for override in overrides if "=" not in override), None):
        raise HeightnavError(f"expected KEY=VALUE, such as seed=1, not '{stray}'")
    try:
        layers = OmegaConf.select(OmegaConf.load(file), section), OmegaConf.from_dotlist(list(overrides))
        settings: Any = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(schema), *layers))
    except (OmegaConfBaseException, YAMLError) as error:
        raise HeightnavError(" ".join(str(error).split("object_type")[0].split())) from error
    return settings
