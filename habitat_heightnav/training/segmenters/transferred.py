"""The transfer stage of Zheng et al.: weighted pseudo-labels, contrast with class prototypes, and soft labels."""

import itertools
from typing import Any

import numpy as np
import torch
from detectron2.utils import comm
from torch import Tensor
from torch.nn import functional

from habitat_heightnav.training.segmenters.feed import Batch, Diet, Feed
from habitat_heightnav.training.segmenters.forward import Pass, forward
from habitat_heightnav.training.segmenters.losses import Losses, combined, cross_entropy, mask_rcnn_losses, mean
from habitat_heightnav.training.segmenters.method import Supervised
from habitat_heightnav.training.segmenters.prototypes import PrototypeBank
from habitat_heightnav.training.segmenters.pseudo_labels import LEAST_SCORE, filter_and_merge
from habitat_heightnav.training.segmenters.samples import Sample
from habitat_heightnav.training.segmenters.settings import SoftLabels
from habitat_heightnav.training.segmenters.teacher import pseudo_sample, teach

_DOUBT_SCORE = 0.3
_BANK_GATE = 0.85
_CONTRAST_WEIGHT = 0.25
_LABELLED_TEMPERATURE, _UNLABELLED_TEMPERATURE = 0.5, 0.8
_CONTRAST_HARDNESS, _CLASS_HARDNESS = 0.9, 0.95


def label_weights(reliabilities: np.ndarray, epoch: int, epochs: int) -> np.ndarray:
    least = 0.3 + 0.55 * epoch / max(epochs - 1, 1)
    return least + (1 - least) * reliabilities


class Transferred(Supervised):
    diet = Diet(0.5)

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self.bank = PrototypeBank(*self.student.model.roi_heads.box_predictor.cls_score.weight.shape)
        self._uses_bank = self.options.prototypes or self.options.soft_labels == SoftLabels.prototypes
        first = self.options.first_ema_gap
        self._early_updates = list(itertools.accumulate(int(first - i * (first - 1) / 9) for i in range(10)))

    @torch.no_grad()
    def prepare(self, feed: Feed) -> None:
        if not self._uses_bank:
            return
        numbers = range(comm.get_rank(), max(self.options.bank_frames, comm.get_world_size()), comm.get_world_size())
        totals, rng, size = [], np.random.default_rng(comm.get_rank()), self.schedule.batch
        for first in range(0, len(numbers), size):
            (seen,) = forward(self.teacher, [list(map(feed.sample, numbers[first : first + size]))], self.schedule, rng)
            totals.append(self.bank.totals(seen.embeddings, seen.classes))
        self.bank.update(torch.stack(totals).sum(0), 0)

    def _pseudo_samples(self, batch: Batch, step: int) -> list[Sample]:
        """A frame without a label is left out: it more likely holds a missed object than nothing."""
        samples, epoch = [], self.schedule.epoch_at(step)
        lesson = teach(self.teacher, batch.unlabelled, LEAST_SCORE, _DOUBT_SCORE)
        for views, own in zip(batch.unlabelled, map(filter_and_merge, lesson.guesses), strict=True):
            weights = (
                label_weights(own.reliabilities, epoch, self.schedule.epochs) if self.options.dynamic_weights else 1
            )
            labels = own.masks, own.boxes, own.classes, np.ones(len(own.classes), bool)
            samples.append(pseudo_sample(views, *labels, weights=weights, doubts=own.doubts))
        return [sample for sample in samples if len(sample.classes)]

    def _targets(self, classes: Tensor, hardness: float) -> Tensor:
        hard = functional.one_hot(classes, len(self.bank.seen)).float()
        if self.options.soft_labels == SoftLabels.none:
            return hard
        plain = self.options.soft_labels == SoftLabels.plain
        return hardness * hard + (1 - hardness) * (1 / hard.shape[1] if plain else self.bank.similarities()[classes])

    def losses_of(self, true: Pass, guessed: Pass) -> tuple[Losses, Losses]:
        labelled, unlabelled = self.labelled_losses(true), mask_rcnn_losses(guessed)
        soft = self._targets(guessed.classes, _CLASS_HARDNESS)
        unlabelled["class"] = mean(guessed.weights * cross_entropy(guessed.logits, soft))
        if self.options.prototypes:
            for losses, seen, hardness, temperature in (
                (labelled, true, 1, _LABELLED_TEMPERATURE),
                (unlabelled, guessed, _CONTRAST_HARDNESS, _UNLABELLED_TEMPERATURE),
            ):
                targets = self._targets(seen.classes, hardness)
                contrast = self.bank.contrast_loss(seen.embeddings, targets, seen.weights, temperature)
                losses["contrast"] = _CONTRAST_WEIGHT * contrast
        return labelled, unlabelled

    def losses(self, batch: Batch, step: int, rng: np.random.Generator) -> Losses:
        pseudo = self._pseudo_samples(batch, step)
        true, guessed = forward(self.student, [batch.labelled, pseudo], self.schedule, rng)
        if self._uses_bank:
            sure = guessed.weights >= _BANK_GATE
            totals = self.bank.totals(true.embeddings, true.classes)
            totals += self.bank.totals(guessed.embeddings[sure], guessed.classes[sure])
            self.bank.update(totals, self.options.bank_momentum)
        labelled, unlabelled = self.losses_of(true, guessed)
        share = len(pseudo) / (len(pseudo) + len(batch.labelled))
        return combined(labelled, 1 - share, unlabelled, share)

    def teacher_momentum(self, steps_done: int) -> float:
        due = steps_done in self._early_updates or steps_done > self._early_updates[-1]
        return float(self.options.ema) if due else 1.0
