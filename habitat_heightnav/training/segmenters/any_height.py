"""The optional last stage of `any_height`: self-training on unlabelled frames from all heights."""

import numpy as np

from habitat_heightnav.data.masks import least_area_px
from habitat_heightnav.training.segmenters import augment
from habitat_heightnav.training.segmenters.feed import Batch, Diet, Views
from habitat_heightnav.training.segmenters.forward import forward
from habitat_heightnav.training.segmenters.losses import Losses, combined, mask_rcnn_losses
from habitat_heightnav.training.segmenters.matching import overlaps
from habitat_heightnav.training.segmenters.method import Supervised
from habitat_heightnav.training.segmenters.samples import Sample, areas_px
from habitat_heightnav.training.segmenters.teacher import Guesses, pseudo_sample, teach

_DOUBT_SCORE = 0.2
_SAME_IOU = 0.7


class AnyHeight(Supervised):
    diet = Diet(0.5, unlabelled_colour=augment.jitter_grey_and_blur, flips=True, erases=True)

    def _sample(self, views: Views, own: Guesses) -> Sample:
        first = ~np.triu(overlaps(own.boxes, own.boxes) > _SAME_IOU, 1).any(0)
        kept = first & (areas_px(own.masks) > least_area_px(views.holes.shape))
        return pseudo_sample(views, own.masks, own.boxes, own.classes, kept, weights=own.scores, doubts=own.doubts)

    def losses(self, batch: Batch, step: int, rng: np.random.Generator) -> Losses:
        lesson = teach(self.teacher, batch.unlabelled, self.options.least_score, _DOUBT_SCORE)
        pseudo = [self._sample(*own) for own in zip(batch.unlabelled, lesson.guesses, strict=True)]
        true, guessed = forward(self.student, [batch.labelled, pseudo], self.schedule, rng)
        return combined(self.labelled_losses(true), 0.5, mask_rcnn_losses(guessed), 0.5)

    def teacher_momentum(self, steps_done: int) -> float:
        return float(self.options.ema)
