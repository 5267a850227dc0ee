"""What is stored with a top-down model's weights."""

from dataclasses import dataclass, field
from typing import Any

from habitat_heightnav.core.cards import JsonCard

FORMAT_VERSION = 1
MODALITIES = ("rgb", "depth", "semantic", "top")
LABELS = "labels"
_TAKE_THE_HEIGHT = ("geometric", "any_height")


@dataclass(frozen=True)
class Card(JsonCard):
    """It maps `views` views of `input_px` pixels to `map_px` cells that span `extent_m`, with `classes`.

    A semantic view holds 0 for a blank, and k + 1 for `mask_classes[k]`. `masks` says where those came from:
    `labels`, or a segmenter whose names `class_table` renamed. `hfov_deg` is None if the data did not say.
    """

    method: str
    network: str
    modalities: list[str]
    views: int
    input_px: int
    map_px: int
    layers: dict[str, Any]
    classes: list[str]
    mask_classes: list[str]
    extent_m: float
    hfov_deg: float | None = None
    masks: str = LABELS
    class_table: dict[str, str] = field(default_factory=dict)
    heights_m: list[float] = field(default_factory=list)
    command: str = ""
    house_generator: int | None = None
    format_version: int = FORMAT_VERSION

    @property
    def takes_height(self) -> bool:
        return self.network in _TAKE_THE_HEIGHT

    @property
    def inputs(self) -> list[str]:
        return [*self.modalities, *["height_m"] * self.takes_height, *["state"] * (self.network == "imitation")]
