"""The description that a model's file carries, as JSON."""

import json
from typing import TypeVar

from habitat_heightnav.core.errors import HeightnavError

Kind = TypeVar("Kind", bound="JsonCard")


class JsonCard:
    """For a dataclass whose `format_version` defaults to the one that it can read."""

    format_version: int

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls: type[Kind], text: str) -> Kind:
        content = json.loads(text)
        if (version := content["format_version"]) != cls.format_version:
            raise HeightnavError(f"the weights have format version {version}; upgrade habitat_heightnav to load them")
        return cls(**content)
