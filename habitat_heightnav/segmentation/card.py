"""What is stored with a segmenter's weights."""

from dataclasses import dataclass, field

from habitat_heightnav.core.cards import JsonCard

FORMAT_VERSION = 1
METADATA_KEY = "heightnav"


@dataclass(frozen=True)
class Card(JsonCard):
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
