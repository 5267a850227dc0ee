"""What a teacher finds in unlabelled frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from habitat_heightnav.segmentation.rcnn.network import Features, Network
from habitat_heightnav.segmentation.scaling import paste
from habitat_heightnav.training.segmenters.feed import Views
from habitat_heightnav.training.segmenters.samples import Sample


@dataclass(frozen=True)
class Guesses:
    """N detections in one frame, by falling score, and the boxes of those that scored too low to be labels."""

    boxes: np.ndarray
    classes: np.ndarray
    scores: np.ndarray
    masks: np.ndarray
    doubts: np.ndarray


@dataclass(frozen=True)
class Lesson:
    """`mask_hidden` has a row for each detection of each frame in turn."""

    guesses: list[Guesses]
    features: Features
    mask_hidden: Tensor


@torch.no_grad()
def teach(teacher: Network, views: Sequence[Views], least_score: float, doubt_score: float | None = None) -> Lesson:
    device = teacher.anchors.device
    features = teacher.features(torch.from_numpy(np.stack([own.weak for own in views])).to(device))
    floor = least_score if doubt_score is None else min(doubt_score, least_score)
    found = teacher.detect(features, torch.tensor(floor, device=device))
    sure = found.scores >= least_score
    hidden, logits = teacher.outline(features, found.regions[sure], found.classes[sure])
    regions, classes, scores = (part.cpu().numpy() for part in found)
    labels = sure.cpu().numpy()
    masks = paste(logits.sigmoid().cpu().numpy(), regions[labels, 1:], views[0].weak.shape)
    guesses = []
    for number in range(len(views)):
        here = (regions[:, 0] == number) & (scores > 0)
        own = here & labels
        guesses.append(
            Guesses(regions[own, 1:], classes[own], scores[own], masks[own[labels]], regions[here ^ own, 1:])
        )
    return Lesson(guesses, features, hidden)


def pseudo_sample(
    views: Views,
    masks: np.ndarray,
    boxes: np.ndarray,
    classes: np.ndarray,
    kept: np.ndarray,
    *,
    weights: np.ndarray | float = 1.0,
    mask_weights: np.ndarray | float = 1.0,
    doubts: np.ndarray | None = None,
) -> Sample:
    """The student's view, with those of the labels that are kept and have a box."""
    kept = kept & (boxes[:, 2:] - boxes[:, :2] >= 1).all(1)
    trust = (np.broadcast_to(values, len(kept)).astype(np.float32)[kept] for values in (weights, mask_weights))
    doubts = np.empty((0, 4), np.float32) if doubts is None else doubts
    return Sample(views.strong, masks[kept], boxes[kept], classes[kept], views.holes, *trust, doubts)  # type: ignore[call-arg]
