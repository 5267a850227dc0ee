"""The prototype bank: a running mean of the box head's output for each class, background included."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from habitat_heightnav.training.processes import average
from habitat_heightnav.training.segmenters.losses import cross_entropy, mean

_ABSENT = -1e4


class PrototypeBank(nn.Module):
    """A class that has not been seen has no prototype, and is left out of every softmax."""

    def __init__(self, class_count: int, width: int) -> None:
        super().__init__()
        self.register_buffer("centres", torch.zeros(class_count, width))
        self.register_buffer("seen", torch.zeros(class_count, dtype=torch.bool))

    def totals(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        """For each class, the sum of its embeddings and then their number."""
        counted = functional.pad(embeddings.detach(), (0, 1), value=1)
        return functional.one_hot(classes, len(self.seen)).T.float() @ counted

    def update(self, totals: Tensor, momentum: float) -> None:
        average([totals])
        present = totals[:, -1] > 0
        means, old = totals[present, :-1] / totals[present, -1:], self.centres[present]
        self.centres[present] = torch.where(self.seen[present, None], means.lerp(old, momentum), means)
        self.seen |= present

    def _logits(self, embeddings: Tensor, temperature: float) -> Tensor:
        cosines = functional.normalize(embeddings) @ functional.normalize(self.centres).T
        return (cosines / temperature).masked_fill(~self.seen, _ABSENT)

    def similarities(self) -> Tensor:
        """Row i shares one out among the classes, by their likeness to class i."""
        itself = torch.eye(len(self.seen), device=self.seen.device)
        return torch.where(self.seen[:, None], self._logits(self.centres, 1).softmax(1), itself)

    def contrast_loss(self, embeddings: Tensor, targets: Tensor, weights: Tensor, temperature: float) -> Tensor:
        """`targets` are rows of probabilities."""
        return mean(weights * cross_entropy(self._logits(embeddings, temperature), targets * self.seen))
