"""PAIS (Hu et al., 2023): keep doubtful pseudo-labels, and scale each loss by their predicted quality."""

from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from habitat_heightnav.segmentation.rcnn.network import Network
from habitat_heightnav.training.segmenters import augment
from habitat_heightnav.training.segmenters.feed import Batch, Diet, Views
from habitat_heightnav.training.segmenters.forward import Pass, forward
from habitat_heightnav.training.segmenters.losses import Losses, combined, cross_entropy, mask_rcnn_losses, mean
from habitat_heightnav.training.segmenters.method import Supervised
from habitat_heightnav.training.segmenters.samples import Sample
from habitat_heightnav.training.segmenters.teacher import Guesses, Lesson, pseudo_sample, teach

_LEAST_SCORE = 0.5
_UNLABELLED_WEIGHT = 0.6


def quality_loss(logits: Tensor, mask_ious: Tensor) -> Tensor:
    return 0.25 * mean(functional.binary_cross_entropy_with_logits(logits, mask_ious, reduction="none"))


def mask_weights(qualities: np.ndarray) -> np.ndarray:
    return 0.5 * 5 * qualities**4


def class_loss(logits: Tensor, classes: Tensor, teacher_logits: Tensor) -> Tensor:
    """A background region counts as far as the teacher takes it for background too."""
    background = logits.shape[1] - 1
    weights = torch.where(classes == background, teacher_logits.softmax(1)[:, background], 1)
    return (weights * cross_entropy(logits, classes)).sum() / weights.sum().clamp(min=1e-6)


class WithMaskQuality(Supervised):
    """Supervised training that also learns to predict each mask's IoU."""

    @staticmethod
    def equip(network: Network, options: Any) -> None:
        heads = network.model.roi_heads
        inputs = heads.mask_head.deconv.in_channels * heads.mask_pooler.output_size[0] ** 2
        width = options.quality_width
        network.extra = nn.Sequential(nn.Flatten(), nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, 1))

    def labelled_losses(self, seen: Pass) -> Losses:
        logits = self.student.extra(seen.mask_hidden)[:, 0]
        return {**mask_rcnn_losses(seen), "mask_quality": quality_loss(logits, seen.mask_ious)}


def _sample(views: Views, guesses: Guesses, qualities: np.ndarray) -> Sample:
    assert views.to_strong is not None
    size_px, masks = views.holes.shape[::-1], np.empty_like(guesses.masks)
    for moved, mask in zip(masks, guesses.masks, strict=True):
        moved[:] = augment.move(mask.view(np.uint8), views.to_strong, size_px)
    boxes = augment.move_boxes(guesses.boxes, views.to_strong, size_px)
    return pseudo_sample(views, masks, boxes, guesses.classes, masks.any((1, 2)), mask_weights=mask_weights(qualities))


class Pais(WithMaskQuality):
    diet = Diet(
        0.75, augment.one_colour_operation, augment.one_colour_operation, flips=True, distorts=True, erases=True
    )

    @torch.no_grad()
    def _teacher_logits(self, lesson: Lesson, unlabelled: list[Views], seen: Pass) -> Tensor:
        """On the student's regions, moved back into the teacher's view."""
        regions = seen.regions.cpu().numpy().copy()
        for number, views in enumerate(unlabelled):
            own, back = regions[:, 0] == number, cv2.invertAffineTransform(views.to_strong)
            regions[own, 1:] = augment.move_boxes(regions[own, 1:], back, self.teacher.card.input_px)
        return self.teacher.classify(lesson.features, seen.regions.new_tensor(regions))[1]

    def losses(self, batch: Batch, step: int, rng: np.random.Generator) -> Losses:
        lesson = teach(self.teacher, batch.unlabelled, _LEAST_SCORE)
        qualities = self.teacher.extra(lesson.mask_hidden)[:, 0].sigmoid().cpu().numpy()
        by_frame = np.split(qualities, np.cumsum([len(own.scores) for own in lesson.guesses])[:-1])
        pseudo = [_sample(*own) for own in zip(batch.unlabelled, lesson.guesses, by_frame, strict=True)]
        true, guessed = forward(self.student, [batch.labelled, pseudo], self.schedule, rng)
        aligned = class_loss(guessed.logits, guessed.classes, self._teacher_logits(lesson, batch.unlabelled, guessed))
        unlabelled = {**mask_rcnn_losses(guessed), "class": aligned}
        return combined(self.labelled_losses(true), 1, unlabelled, _UNLABELLED_WEIGHT)

    def teacher_momentum(self, steps_done: int) -> float:
        return float(self.options.ema)
