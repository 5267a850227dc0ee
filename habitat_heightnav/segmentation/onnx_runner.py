"""Runs an exported model in ONNX Runtime, on a GPU if the installed build can use one."""

import os
from pathlib import Path

import numpy as np
import onnxruntime
from joblib import cpu_count

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.segmentation.card import METADATA_KEY, Card

_GPU_PROVIDER = "CUDAExecutionProvider"


class OnnxRunner:
    takes_batches = True

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Its defaults take every core of the machine and keep them spinning, whatever share this process was given.
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or min(cpu_count(), 8))
        options.add_session_config_entry("session.force_spinning_stop", "1")
        providers = [name for name in onnxruntime.get_available_providers() if name == _GPU_PROVIDER]
        content = path.read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(content, options, [*providers, "CPUExecutionProvider"])
        except Exception as error:  # Its errors share no base class.
            raise HeightnavError(f"{path} is damaged or not an ONNX model ({error})") from error
        if (card := self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)) is None:
            raise HeightnavError(f"{path} was not made by heightnav export; register a segmenter of your own for it")
        self.card, self.on_gpu = Card.from_json(card), _GPU_PROVIDER in self._session.get_providers()

    def __call__(self, images: np.ndarray, thresholds: np.ndarray) -> list[np.ndarray]:
        return list(self._session.run(None, {"images": images, "thresholds": thresholds}))
