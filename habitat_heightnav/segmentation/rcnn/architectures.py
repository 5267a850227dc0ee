"""The Detectron2 models that a card can name."""

import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import detectron2
from detectron2.config import get_cfg
from detectron2.modeling import build_model
from detectron2.utils.file_io import PathManager

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import configs_folder
from habitat_heightnav.segmentation.card import Card

PathManager.set_logging(False)  # Its telemetry prints a traceback.
warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming release")

# `detectron2.model_zoo` needs pkg_resources, which setuptools no longer has.
_ZOO = Path(detectron2.__file__).parent / "model_zoo/configs/COCO-InstanceSegmentation"
_CONFIGS = {
    "small": configs_folder() / "models/small.yaml",
    "r50_fpn": _ZOO / "mask_rcnn_R_50_FPN_3x.yaml",
    "r101_fpn": _ZOO / "mask_rcnn_R_101_FPN_3x.yaml",
}


def detectron2_config(card: Card) -> Any:
    if card.architecture not in _CONFIGS:
        raise HeightnavError(f"unknown architecture '{card.architecture}'; choose from {', '.join(_CONFIGS)}")
    if card.architecture == "small":
        import_module("habitat_heightnav.segmentation.rcnn.mobile")
    config = get_cfg()
    config.merge_from_file(str(_CONFIGS[card.architecture]))
    config.MODEL.DEVICE, config.MODEL.WEIGHTS, config.MODEL.BACKBONE.FREEZE_AT = "cpu", "", 0
    config.MODEL.ROI_HEADS.NUM_CLASSES, config.INPUT.MASK_FORMAT = len(card.categories), "bitmask"
    config.INPUT.MIN_SIZE_TEST, config.INPUT.MAX_SIZE_TEST = sorted(card.input_px)
    return config


def stock_model(card: Card) -> Any:
    """A `GeneralizedRCNN` with random weights, on the CPU."""
    return build_model(detectron2_config(card))
