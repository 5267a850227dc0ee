"""The description that a model's file carries, as JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from habitat_heightnav.core.errors import HeightnavError

Kind = TypeVar("Kind", bound="JsonCard")


@contextmanager
def reading_card(text: str, version: int, source: object) -> Iterator[dict[str, Any]]:
    """Its fields. An error in using them is put down to the file."""
    try:
        content = json.loads(text)
        if (stored := content["format_version"]) != version:
            raise HeightnavError(f"{source} has format version {stored}; upgrade habitat_heightnav to load it")
        yield content
    except (ValueError, KeyError, TypeError) as error:
        raise HeightnavError(f"the card in {source} is damaged ({error!r})") from error


class JsonCard:
    """For a dataclass whose `format_version` defaults to the one that it can read."""

    format_version: int

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls: type[Kind], text: str, source: object = "the model") -> Kind:
        with reading_card(text, cls.format_version, source) as content:
            return cls(**content)
