"""Mask R-CNN on stock Detectron2. Training and export need this; navigating with an ONNX file does not."""

from importlib.util import find_spec

from habitat_heightnav.core.errors import HeightnavError

if not all(map(find_spec, ("detectron2", "timm", "onnx"))):
    raise HeightnavError(
        "this needs Detectron2, which is on conda-forge but not on PyPI, and `pip install timm onnx`. In a checkout, "
        "`make train-env` sets them up for .conda/bin/heightnav"
    )
