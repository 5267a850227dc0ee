"""The student's forward pass, with what the methods need to weigh each region's loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from habitat_heightnav.segmentation.rcnn.network import Features, Network
from habitat_heightnav.training.segmenters.matching import BACKGROUND, Rule, choose
from habitat_heightnav.training.segmenters.samples import Sample
from habitat_heightnav.training.segmenters.settings import Schedule


@dataclass(frozen=True)
class Pass:
    """One group of samples. R regions were chosen, and M of the foreground ones were outlined.

    `regions` (R, 5) count images from the group's first. `weights` (R,) is 1 for background.
    `mask_losses` (M,) are weighted already, and `mask_ious` (M,) compare each predicted mask with its label.
    """

    regions: Tensor
    classes: Tensor
    weights: Tensor
    embeddings: Tensor
    logits: Tensor
    rpn_loss: Tensor
    box_loss: Tensor
    mask_hidden: Tensor
    mask_losses: Tensor
    mask_ious: Tensor


@dataclass(frozen=True)
class _Chosen:
    """Boxes of a batch in image order. `labels` counts through all the batch's labels, or is `BACKGROUND`."""

    images: np.ndarray
    places: np.ndarray
    labels: np.ndarray

    @classmethod
    def among(
        cls, boxes: Sequence[np.ndarray], samples: Sequence[Sample], rule: Rule, rng: np.random.Generator
    ) -> "_Chosen":
        places, labels = zip(*(choose(*pair, rule, rng) for pair in zip(boxes, samples, strict=True)), strict=True)
        images = np.repeat(np.arange(len(samples)), [len(own) for own in places])
        first_label, label_of = np.cumsum([0, *(len(sample.boxes) for sample in samples)]), np.concatenate(labels)
        return cls(images, np.concatenate(places), np.where(label_of < 0, BACKGROUND, label_of + first_label[images]))


def _span(images: np.ndarray, group: range) -> slice:
    return slice(*np.searchsorted(images, [group.start, group.stop]))


class _Batch:
    def __init__(self, network: Network, samples: Sequence[Sample], rng: np.random.Generator) -> None:
        self._network, self._samples, self._rng = network, samples, rng
        self.features: Features = network.features(self.tensor(np.stack([sample.rgb for sample in samples])))
        self.logits, self.deltas = network.judge_anchors(self.features)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._network.anchors.device)

    def of_labels(self, field: str, labels: np.ndarray, background: object) -> Tensor:
        values = np.concatenate([getattr(sample, field) for sample in self._samples])
        return self.tensor(np.concatenate([values, np.array([background], values.dtype)])[labels])

    def anchor_losses(self) -> tuple[np.ndarray, Tensor]:
        """The image of each chosen anchor, and its share of that image's proposal loss."""
        rpn, anchors = self._network.model.proposal_generator, self._network.anchors
        rule = Rule(rpn.anchor_matcher.thresholds[1:-1], True, rpn.batch_size_per_image, rpn.positive_fraction)
        chosen = _Chosen.among([anchors.cpu().numpy()] * len(self._samples), self._samples, rule, self._rng)
        at, hit = (self.tensor(chosen.images), self.tensor(chosen.places)), self.tensor(chosen.labels >= 0).float()
        wanted = rpn.box2box_transform.get_deltas(anchors[at[1]], self.of_labels("boxes", chosen.labels, (0, 0, 1, 1)))
        objectness = functional.binary_cross_entropy_with_logits(self.logits[at], hit, reduction="none")
        offsets = (self.deltas[at] - wanted).abs().sum(1) * hit
        losses = rpn.loss_weight["loss_rpn_cls"] * objectness + rpn.loss_weight["loss_rpn_loc"] * offsets
        return chosen.images, losses / rule.size

    def regions(self, schedule: Schedule) -> tuple[_Chosen, np.ndarray]:
        proposals, real = (part.cpu().numpy() for part in self._network.propose(self.logits, self.deltas, True))
        boxes = [np.vstack([proposals[i, real[i]], sample.boxes]) for i, sample in enumerate(self._samples)]
        ious = self._network.model.roi_heads.proposal_matcher.thresholds[1:-1]
        rule = Rule(ious, False, schedule.regions_per_image, schedule.foreground_share)
        chosen = _Chosen.among(boxes, self._samples, rule, self._rng)
        rows = np.cumsum([0, *map(len, boxes)])[chosen.images] + chosen.places
        return chosen, np.column_stack([chosen.images.astype(np.float32), np.vstack(boxes)[rows]])

    def _crops(self, masks: Sequence[np.ndarray], places: np.ndarray, regions: np.ndarray, side: int) -> Tensor:
        """Each region's part of the mask at its place, as (M, side, side) bool."""
        used, rows = np.unique(places, return_inverse=True)
        maps = np.array([masks[place] for place in used], bool).reshape(-1, 1, *self._samples[0].holes.shape)
        regions = np.column_stack([rows.astype(np.float32), regions[:, 1:]])
        return self._network.align(self.tensor(maps).float(), self.tensor(regions), (side, side), 1.0, 0)[:, 0] >= 0.5

    def mask_losses(self, regions: np.ndarray, labels: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """The last three fields of `Pass`."""
        hidden, logits = self._network.outline(
            self.features, self.tensor(regions), self.of_labels("classes", labels, 0)
        )
        side, masks = logits.shape[1], [mask for sample in self._samples for mask in sample.masks]
        wanted = self._crops(masks, labels, regions, side)
        known = ~self._crops([sample.holes for sample in self._samples], regions[:, 0].astype(int), regions, side)
        errors = functional.binary_cross_entropy_with_logits(logits, wanted.float(), reduction="none") * known
        weights = self.of_labels("mask_weights", labels, 0) / known.sum((1, 2)).clamp(min=1)
        guessed = (logits > 0) & known
        ious = (guessed & wanted).sum((1, 2)) / (guessed | wanted).sum((1, 2)).clamp(min=1)
        return hidden, errors.sum((1, 2)) * weights, ious


def _to_outline(chosen: _Chosen, budget: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of foreground regions. If there are too many, each label gets one before any gets a second."""
    rows = rng.permutation(np.flatnonzero(chosen.labels >= 0))
    repeated = np.ones(len(rows), bool)
    repeated[np.unique(chosen.labels[rows], return_index=True)[1]] = False
    return np.sort(rows[np.argsort(repeated, kind="stable")[:budget]])


def forward(
    network: Network, groups: Sequence[Sequence[Sample]], schedule: Schedule, rng: np.random.Generator
) -> list[Pass]:
    """All the groups go through the network as one batch."""
    samples = [sample for group in groups for sample in group]
    batch = _Batch(network, samples, rng)
    anchor_images, anchor_losses = batch.anchor_losses()
    chosen, region_array = batch.regions(schedule)
    regions, classes = (
        batch.tensor(region_array),
        batch.of_labels("classes", chosen.labels, len(network.card.categories)),
    )
    wanted, weights = (
        batch.of_labels("boxes", chosen.labels, (0, 0, 1, 1)),
        batch.of_labels("weights", chosen.labels, 1),
    )
    embeddings, logits, deltas = network.classify(batch.features, regions)
    outlined = _to_outline(chosen, schedule.masks_per_image * len(samples), rng)
    masks = batch.mask_losses(region_array[outlined], chosen.labels[outlined])
    passes, box_loss, first = [], network.model.roi_heads.box_predictor.box_reg_loss, 0
    for group in groups:
        images = range(first, first + len(group))
        own, first = _span(chosen.images, images), images.stop
        hidden, mask_losses, mask_ious = (values[_span(chosen.images[outlined], images)] for values in masks)
        passes.append(
            Pass(
                regions=regions[own] - regions.new_tensor([images.start, 0, 0, 0, 0]),
                classes=classes[own],
                weights=weights[own],
                embeddings=embeddings[own],
                logits=logits[own],
                rpn_loss=anchor_losses[_span(anchor_images, images)].sum() / max(len(group), 1),
                box_loss=box_loss(regions[own, 1:], wanted[own], deltas[own], classes[own]),
                mask_hidden=hidden,
                mask_losses=mask_losses,
                mask_ious=mask_ious,
            )
        )
    return passes
