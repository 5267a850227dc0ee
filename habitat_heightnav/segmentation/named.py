"""The registered Mask R-CNN segmenters. Each finds its own weights, and refuses another method's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from habitat_heightnav.core import registry
from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import SHIPPED
from habitat_heightnav.core.frame import Segmenter
from habitat_heightnav.core.geometry import height_name
from habitat_heightnav.segmentation.mask_rcnn import SUFFIXES, MaskRcnn
from habitat_heightnav.segmentation.methods import (
    PER_HEIGHT,
    TRAINABLE,
    WITH_WEIGHTS,
    model_name,
    training_command,
)

SHIPPED_FOLDER = Path(__file__).parent / "weights"


class MissingWeights(HeightnavError):
    pass


def _find(method: str, weights: str, height_m: float) -> Path:
    folder = SHIPPED_FOLDER if weights == SHIPPED else Path(weights).expanduser()
    if folder.suffix.lower() in SUFFIXES:
        return folder
    for suffix in SUFFIXES:
        if (path := folder / (model_name(method, height_m) + suffix)).is_file():
            return path
    if method not in TRAINABLE:
        raise HeightnavError(
            f"{method} needs a Detectron2 checkpoint or its export: name it with heightnav.weights=FILE"
        )
    lack = f"{model_name(method, height_m)}.onnx is not " + (SHIPPED if weights == SHIPPED else f"in {folder}")
    if weights != SHIPPED:
        command = training_command(method, height_m, ["--data", "FRAMES", "--out", str(folder)])
        raise MissingWeights(f"{lack}. Name other weights with heightnav.weights=PATH, or train them: {command}")
    height = f" && heightnav collect --splits train --heights {height_name(height_m)}" * (method in PER_HEIGHT)
    raise MissingWeights(
        f"{lack}. Train it, then pass heightnav.weights=runs/weights:\n"
        f"  heightnav collect{height} && {training_command(method, height_m)}"
    )


def make_by_name(name: str, weights: str, height_m: float, options: Mapping[str, Any] | None = None) -> Segmenter:
    """Any segmenter, by its registered name or its class's path. Ours are told their weights and the height."""
    given = {"weights": weights, "height_m": height_m} if name in WITH_WEIGHTS else {}
    return registry.maker("segmenter", name, {**given, **(options or {})})()


class Checkpoint(MaskRcnn):
    """Any Mask R-CNN. `weights` is `shipped`, a file, or a folder that `heightnav train` wrote."""

    method: ClassVar[str] = "mask_rcnn"
    class_count: ClassVar[int | None] = None

    def __init__(self, weights: str = SHIPPED, height_m: float = 0.88, threshold: float | None = None) -> None:
        super().__init__(path := _find(self.method, str(weights), height_m), threshold)
        if self.class_count and (len(self.categories) != self.class_count or self.card.method not in ("", self.method)):
            held = self.card.method or f"a model of {len(self.categories)} classes"
            raise HeightnavError(f"{path} holds {held}, not {self.method}; heightnav/segmenter=mask_rcnn takes any")


class Coco(Checkpoint):
    method, class_count = "coco", 80


class LowerBound(Checkpoint):
    method, class_count = "lower_bound", len(CATEGORIES)


class UpperBound(Checkpoint):
    method, class_count = "upper_bound", len(CATEGORIES)


class Pais(Checkpoint):
    method, class_count = "pais", len(CATEGORIES)


class Guided(Checkpoint):
    method, class_count = "guided", len(CATEGORIES)


class Transferred(Checkpoint):
    method, class_count = "transferred", len(CATEGORIES)


class AnyHeight(Checkpoint):
    method, class_count = "any_height", len(CATEGORIES)
