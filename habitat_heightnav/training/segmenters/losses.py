"""Loss terms that the methods share."""

from torch import Tensor
from torch.nn import functional

from habitat_heightnav.training.segmenters.forward import Pass

Losses = dict[str, Tensor]


def mean(values: Tensor) -> Tensor:
    """0 if there are none."""
    return values.sum() / max(len(values), 1)


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Per row. `targets` are classes, or rows of probabilities."""
    return functional.cross_entropy(logits, targets, reduction="none")


def mask_rcnn_losses(seen: Pass) -> Losses:
    """Detectron2's own, if every weight is 1."""
    return {
        "class": mean(seen.weights * cross_entropy(seen.logits, seen.classes)),
        "box": seen.box_loss,
        "mask": mean(seen.mask_losses),
        "rpn": seen.rpn_loss,
    }


def combined(labelled: Losses, labelled_weight: float, unlabelled: Losses, unlabelled_weight: float) -> Losses:
    return {
        **{name: labelled_weight * loss for name, loss in labelled.items()},
        **{f"unlabelled_{name}": unlabelled_weight * loss for name, loss in unlabelled.items()},
    }
