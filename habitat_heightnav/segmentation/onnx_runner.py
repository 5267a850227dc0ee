"""Runs an exported Mask R-CNN."""

from pathlib import Path

import numpy as np

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.onnx_files import GPU_PROVIDER, open_session
from habitat_heightnav.segmentation.card import METADATA_KEY, Card


class OnnxRunner:
    takes_batches = True

    def __init__(self, path: Path) -> None:
        self._session = open_session(path)
        if (card := self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)) is None:
            raise HeightnavError(f"{path} was not made by heightnav export; register a segmenter of your own for it")
        self.card, self.on_gpu = Card.from_json(card, path), GPU_PROVIDER in self._session.get_providers()

    def __call__(self, images: np.ndarray, thresholds: np.ndarray) -> list[np.ndarray]:
        return list(self._session.run(None, {"images": images, "thresholds": thresholds}))
