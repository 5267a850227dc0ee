"""Runs a checkpoint in torch."""

from pathlib import Path

import numpy as np
import torch

from habitat_heightnav.segmentation.rcnn.checkpoints import load_network


class Detectron2Runner:
    def __init__(self, path: Path) -> None:
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._network = load_network(path).to(self._device, memory_format=torch.channels_last)
        self.card = self._network.card
        # On the CPU torch picks its kernels by batch size, so a batch would tie results to the number of envs.
        self.takes_batches = self.on_gpu = self._device == "cuda"

    @torch.inference_mode()
    def __call__(self, images: np.ndarray, thresholds: np.ndarray) -> list[np.ndarray]:
        outputs = self._network(*(torch.from_numpy(array).to(self._device) for array in (images, thresholds)))
        return [output.cpu().numpy() for output in outputs]
