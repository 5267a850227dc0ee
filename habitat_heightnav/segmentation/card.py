"""What is stored with a segmenter's weights."""

import json
from dataclasses import asdict, dataclass, field

from habitat_heightnav.core.errors import HeightnavError

FORMAT_VERSION = 1
METADATA_KEY = "heightnav"


@dataclass(frozen=True)
class Card:
    """Frames are scaled to fit `input_px`, a width and height. `thresholds` is empty until it is calibrated."""

    architecture: str
    categories: list[str]
    input_px: list[int]
    method: str = ""
    heights_m: list[float] = field(default_factory=list)
    thresholds: dict[str, float] = field(default_factory=dict)
    command: str = ""
    house_generator: int | None = None
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Card":
        content = json.loads(text)
        if (version := content["format_version"]) != FORMAT_VERSION:
            raise HeightnavError(f"the weights have format version {version}; upgrade habitat_heightnav to load them")
        return cls(**content)
