"""Writing values in Hydra's override grammar."""

import re
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from habitat_heightnav.core import registry

_TEXT_KEYS = (
    r"heightnav\.(out|weights|policy_weights|vpn_weights|label|scene_config)|habitat\.dataset\.(scenes_dir|data_path)"
)


def literal(value: Any) -> str:
    """Text stays text, even with spaces, commas or `${`."""
    if isinstance(value, list):
        return f"[{','.join(map(literal, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{literal(item)}' for key, item in value.items())}}}"
    if isinstance(value, str):
        return QuotedString(value.replace("${", r"\${"), Quote.single).with_quotes()
    return "null" if value is None else str(value)


def value_or_text(typed: str) -> str:
    """A number, a word or a plain list as it is, and anything else as text."""
    return typed if re.fullmatch(r"[\w.+-]+|\[[\w.,+-]*\]", typed, re.ASCII) else literal(typed)


def quote_if_needed(argument: str) -> str:
    """Hydra rejects unquoted paths and labels with accents, brackets or `{split}`, which users type all the same."""
    key, _, value = argument.partition("=")
    if re.fullmatch(_TEXT_KEYS, key):
        try:
            OverridesParser.create().parse_overrides([argument])
        except HydraException:
            return f"{key}={literal(value)}"
    return argument


def choice(kind: registry.Kind, name: str) -> str:
    """The override that chooses a segmenter or policy by its registered name, in any letter case, or by its path."""
    if "." in name:
        return f"heightnav.{kind}.name={literal(name)}"
    registry.load(kind, name := registry.known_spelling(kind, name))
    return f"heightnav/{kind}={name}"
