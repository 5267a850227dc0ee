"""What the one training loop asks of a method, with plain supervised training as the default."""

from typing import Any, ClassVar

import numpy as np
from torch import nn

from habitat_heightnav.segmentation.rcnn.network import Network
from habitat_heightnav.training.segmenters.feed import Batch, Diet, Feed
from habitat_heightnav.training.segmenters.forward import Pass, forward
from habitat_heightnav.training.segmenters.losses import Losses, mask_rcnn_losses
from habitat_heightnav.training.segmenters.settings import Schedule


class Supervised(nn.Module):
    """A method's state dict holds all that resuming needs. Only a method with unlabelled frames gets a teacher."""

    diet = Diet()
    starts_afresh: ClassVar[bool] = False  # Whether the student starts where its teacher started.

    def __init__(self, student: Network, teacher: Any, schedule: Schedule, options: Any) -> None:
        super().__init__()
        self.student, self.teacher, self.schedule, self.options = student, teacher, schedule, options

    @staticmethod
    def equip(network: Network, options: Any) -> None:
        """Add any layers that only training needs, as `network.extra`."""

    def prepare(self, feed: Feed) -> None:
        """Runs before the first step."""

    def labelled_losses(self, seen: Pass) -> Losses:
        return mask_rcnn_losses(seen)

    def losses(self, batch: Batch, step: int, rng: np.random.Generator) -> Losses:
        return self.labelled_losses(*forward(self.student, [batch.labelled], self.schedule, rng))

    def teacher_momentum(self, steps_done: int) -> float:
        """The share of the teacher that stays as it is after that many steps."""
        return 1.0
