"""Guided distillation (Berrada et al., 2024): a fresh student burns in under a frozen teacher, then replaces it."""

import numpy as np

from habitat_heightnav.training.segmenters import augment
from habitat_heightnav.training.segmenters.feed import Batch, Diet
from habitat_heightnav.training.segmenters.forward import forward
from habitat_heightnav.training.segmenters.losses import Losses, combined, mask_rcnn_losses
from habitat_heightnav.training.segmenters.method import Supervised
from habitat_heightnav.training.segmenters.samples import areas_px, tight_boxes
from habitat_heightnav.training.segmenters.teacher import pseudo_sample, teach

_LEAST_SCORE = 0.7
_LEAST_AREA_PX = 5
_UNLABELLED_WEIGHT = 2


class Guided(Supervised):
    diet = Diet(0.5, unlabelled_colour=augment.jitter_grey_and_blur, flips=True)
    starts_afresh = True

    def losses(self, batch: Batch, step: int, rng: np.random.Generator) -> Losses:
        pseudo = [
            pseudo_sample(views, own.masks, tight_boxes(own.masks), own.classes, areas_px(own.masks) > _LEAST_AREA_PX)
            for views, own in zip(
                batch.unlabelled, teach(self.teacher, batch.unlabelled, _LEAST_SCORE).guesses, strict=True
            )
        ]
        true, guessed = forward(self.student, [batch.labelled, pseudo], self.schedule, rng)
        return combined(self.labelled_losses(true), 1, mask_rcnn_losses(guessed), _UNLABELLED_WEIGHT)

    def teacher_momentum(self, steps_done: int) -> float:
        burn_in = max(round(self.options.burn_in_share * self.schedule.steps), 1)
        return 1.0 if steps_done < burn_in else 0.0 if steps_done == burn_in else float(self.options.ema)
