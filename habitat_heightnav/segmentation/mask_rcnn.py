"""A Mask R-CNN from a file, as a segmenter."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Detections, Frame, check_threshold
from habitat_heightnav.segmentation.card import Card
from habitat_heightnav.segmentation.scaling import fit, fitted_size, pad, paste

SUFFIXES = (".onnx", ".pth", ".pt", ".pkl")
_UNCALIBRATED_THRESHOLD = 0.9  # SemExp's.


class _Runner(Protocol):
    card: Card
    on_gpu: bool
    takes_batches: bool

    def __call__(self, images: np.ndarray, thresholds: np.ndarray) -> list[np.ndarray]:
        """The outputs of `rcnn.network.Network`."""


def _open(path: Path) -> _Runner:
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        raise HeightnavError(f"{path} is not a file of weights ({', '.join(SUFFIXES)})")
    if path.suffix.lower() == ".onnx":
        from habitat_heightnav.segmentation.onnx_runner import OnnxRunner

        return OnnxRunner(path)
    from habitat_heightnav.segmentation.rcnn.runner import Detectron2Runner

    return Detectron2Runner(path)


class MaskRcnn:
    """`weights` is an exported model or a Detectron2 checkpoint. `threshold` replaces its calibrated ones."""

    uses_depth = False

    def __init__(self, weights: str | Path, threshold: float | None = None) -> None:
        check_threshold(threshold)
        self.weights = [Path(weights).expanduser()]
        self._run = _open(self.weights[0])
        self.card, self.categories, self.on_gpu = self._run.card, self._run.card.categories, self._run.on_gpu
        self.thresholds = {
            name: self.card.thresholds.get(name, _UNCALIBRATED_THRESHOLD) if threshold is None else threshold
            for name in self.categories
        }
        self._least_scores = np.array(list(self.thresholds.values()), np.float32)

    def down_to(self, score: float) -> "MaskRcnn":
        lowered = copy.copy(self)
        lowered._least_scores = np.minimum(self._least_scores, np.float32(score))
        return lowered

    def segment(self, frame: Frame) -> Detections:
        return self.segment_batch([frame])[0]

    def segment_batch(self, frames: Sequence[Frame]) -> list[Detections]:
        if len(frames) > 1 and not self._run.takes_batches:
            return [self.segment(frame) for frame in frames]
        input_px = self.card.input_px
        images = np.stack([pad(fit(frame.rgb, input_px), input_px) for frame in frames])
        regions, classes, scores, masks = self._run(images, self._least_scores)
        found = []
        for number, frame in enumerate(frames):
            shape, size = frame.rgb.shape[:2], np.tile(fitted_size(frame.rgb.shape, input_px), 2)
            boxes = np.minimum(regions[:, 1:], size) * np.tile(shape[::-1], 2) / size
            own = (regions[:, 0] == number) & (scores > 0) & (boxes[:, 2:] > boxes[:, :2]).all(1)
            names = [self.categories[index] for index in classes[own]]
            found.append(Detections(paste(masks[own], boxes[own], shape), names, scores[own]))
        return found
