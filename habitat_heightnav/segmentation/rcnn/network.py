"""A stock Mask R-CNN's layers, run on a whole batch at once.

Detectron2's own forward pass takes the images one by one, so it cannot be exported with a batch axis, and for a small
model most of its time goes on bookkeeping. This one serves training, export and inference, and gives the same answers.

B images, A anchors, P proposals per image, R regions, C classes. A region is a row of image, left, top, right, bottom.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from detectron2.modeling.poolers import assign_boxes_to_levels
from detectron2.structures import Boxes
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import batched_nms, roi_align

from habitat_heightnav.segmentation.card import Card
from habitat_heightnav.segmentation.rcnn.architectures import detectron2_config, stock_model

Features = dict[str, Tensor]
_DROPPED = -1e4  # The score of a box that is out of the running.


class Found(NamedTuple):
    """Sorted by image and then by falling score."""

    regions: Tensor
    classes: Tensor
    scores: Tensor


class _Survivors(torch.autograd.Function):
    """Non-maximum suppression within each of G groups of (G, N, 4) boxes. Gives rows of group, 0 and place."""

    @staticmethod
    def forward(context: Any, boxes: Tensor, scores: Tensor, overlap: float) -> Tensor:
        candidates = torch.nonzero(scores > _DROPPED)
        group, _, place = candidates.unbind(1)
        return candidates[batched_nms(boxes[group, place], scores[group, 0, place], group, overlap)]

    @staticmethod
    def symbolic(graph: Any, boxes: Any, scores: Any, overlap: float) -> Any:
        limits = (graph.op("Constant", value_t=torch.tensor([value])) for value in (2**20, overlap, _DROPPED))
        return graph.op("NonMaxSuppression", boxes, scores, *limits)


def _suppress(boxes: Tensor, scores: Tensor, overlap: float) -> Tensor:
    """The (G, N) scores, with those of suppressed boxes dropped."""
    survivors, flat = _Survivors.apply(boxes, scores[:, None], overlap), scores.flatten()
    places = survivors[:, 0] * scores.shape[1] + survivors[:, 2]
    return torch.full_like(flat, _DROPPED).scatter(0, places, flat[places]).view_as(scores)


def _take(boxes: Tensor, places: Tensor) -> Tensor:
    return boxes.gather(1, places[..., None].expand(-1, -1, 4))


def _as_regions(boxes: Tensor) -> Tensor:
    return torch.cat([torch.ones_like(boxes[..., :1]).cumsum(0) - 1, boxes], 2).flatten(0, 1)


class Network(nn.Module):
    """`model` is the stock `GeneralizedRCNN`, whose state dict is stored. `extra` is for layers of training alone."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        self.card, self.model = card, stock_model(card)
        self.align: Callable[..., Tensor] = partial(roi_align, aligned=True)
        self.extra: nn.Module = nn.Identity()
        self._bgr, (width, height) = detectron2_config(card).INPUT.FORMAT == "BGR", card.input_px
        backbone, rpn = self.model.backbone, self.model.proposal_generator
        self._padding = 0, -width % backbone.size_divisibility, 0, -height % backbone.size_divisibility
        padded = height + self._padding[3], width + self._padding[1]
        strides = [backbone.output_shape()[name].stride for name in rpn.in_features]
        grids = [torch.empty([math.ceil(side / stride) for side in padded]) for stride in strides]
        anchors = [level.tensor for level in rpn.anchor_generator(grids)]
        self._anchor_counts = [len(level) for level in anchors]
        constants = {
            "anchors": torch.cat(anchors),
            "far_corner": torch.tensor([width, height, width, height], dtype=torch.float32),
            # Spread along a whole row, which is several times as quick as a broadcast over three channels.
            "row_mean": self.model.pixel_mean.flatten().repeat(width),
            "row_scale": 1 / self.model.pixel_std.flatten().repeat(width),
        }
        for name, value in constants.items():
            self.register_buffer(name, value, persistent=False)

    def features(self, images: Tensor) -> Features:
        """`images` is (B, H, W, 3) uint8, red first, at the card's input size."""
        width, height = self.card.input_px
        rows = (images[..., [2, 1, 0]] if self._bgr else images).reshape(-1, 3 * width).float()
        images = rows.sub_(self.row_mean).mul_(self.row_scale).view(-1, height, width, 3).permute(0, 3, 1, 2)
        return self.model.backbone(functional.pad(images, self._padding) if any(self._padding) else images)

    def judge_anchors(self, features: Features) -> tuple[Tensor, Tensor]:
        """Objectness logits (B, A) and box deltas (B, A, 4)."""
        rpn = self.model.proposal_generator
        logits, deltas = (
            torch.cat([level.permute(0, 2, 3, 1).flatten(1) for level in levels], 1)
            for levels in rpn.rpn_head([features[name] for name in rpn.in_features])
        )
        return logits, deltas.view(-1, len(self.anchors), 4)

    def _decode(self, transform: Any, deltas: Tensor, boxes: Tensor) -> Tensor:
        return torch.minimum(transform.apply_deltas(deltas, boxes).reshape(-1, 4).relu(), self.far_corner)

    @torch.no_grad()
    def propose(self, logits: Tensor, deltas: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        """Boxes (B, P, 4), and which of them (B, P) are real and do not just fill the array."""
        rpn = self.model.proposal_generator
        counts = [min(count, rpn.pre_nms_topk[training]) for count in self._anchor_counts]
        best = [level.topk(count) for level, count in zip(logits.split(self._anchor_counts, 1), counts, strict=True)]
        places = torch.cat([top[1] + sum(self._anchor_counts[:level]) for level, top in enumerate(best)], 1)
        boxes = self._decode(rpn.box2box_transform, _take(deltas, places).flatten(0, 1), self.anchors[places.flatten()])
        boxes = boxes.view(-1, sum(counts), 4)
        flat = (boxes[..., 2:] - boxes[..., :2]).amin(2) <= rpn.min_box_size
        scores = torch.cat([top[0] for top in best], 1).masked_fill(flat, _DROPPED)
        levels = zip(boxes.split(counts, 1), scores.split(counts, 1), strict=True)
        scores = torch.cat([_suppress(*level, rpn.nms_thresh) for level in levels], 1)
        scores, places = scores.topk(min(sum(counts), rpn.post_nms_topk[training]))
        return _take(boxes, places), scores > _DROPPED

    def _pool(self, pooler: Any, features: Features, regions: Tensor) -> Tensor:
        maps = [features[name] for name in self.model.roi_heads.in_features]

        def align(level: int, own: Tensor) -> Tensor:
            settings = pooler.level_poolers[level]
            return self.align(maps[level], own, settings.output_size, settings.spatial_scale, settings.sampling_ratio)

        if len(maps) == 1:
            return align(0, regions)
        limits = pooler.min_level, pooler.max_level, pooler.canonical_box_size, pooler.canonical_level
        levels = assign_boxes_to_levels([Boxes(regions[:, 1:])], *limits)
        rows = [torch.nonzero(levels == level)[:, 0] for level in range(len(maps))]
        order = torch.cat(rows)
        pooled = torch.cat([align(level, regions[own]) for level, own in enumerate(rows)])
        return pooled[order.scatter(0, order, torch.ones_like(order).cumsum(0) - 1)]

    def classify(self, features: Features, regions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The box head's output (R, D), logits (R, C + 1) with background last, and box deltas (R, 4 C)."""
        heads = self.model.roi_heads
        embeddings = heads.box_head(self._pool(heads.box_pooler, features, regions))
        return embeddings, *heads.box_predictor(embeddings)

    def outline(self, features: Features, regions: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """The mask head's last convolution before upsampling, and each region's (R, M, M) logits for its class."""
        heads, head = self.model.roi_heads, self.model.roi_heads.mask_head
        hidden = self._pool(heads.mask_pooler, features, regions)
        for layer in head.conv_norm_relus:
            hidden = layer(hidden)
        fine, side = head.deconv_relu(head.deconv(hidden)).flatten(2), 2 * heads.mask_pooler.output_size[0]
        logits = head.predictor.weight.flatten(1)[classes, None] @ fine + head.predictor.bias[classes, None, None]
        return hidden, logits.view(-1, side, side)

    def detect(self, features: Features, thresholds: Tensor) -> Found:
        """Boxes that score above their class's threshold. The first row is always kept, even with a score below 0."""
        predictor, class_count = self.model.roi_heads.box_predictor, len(self.card.categories)
        proposals, real = self.propose(*self.judge_anchors(features))
        count = int(proposals.shape[1])
        _, logits, deltas = self.classify(features, _as_regions(proposals))
        boxes = self._decode(predictor.box2box_transform, deltas, proposals.flatten(0, 1))
        boxes = boxes.view(-1, count, class_count, 4).transpose(1, 2).flatten(0, 1)
        scores = logits.softmax(1)[:, :-1].reshape(-1, count, class_count)
        scores = scores.masked_fill((scores <= thresholds) | ~real[..., None], _DROPPED).transpose(1, 2).flatten(0, 1)
        scores = _suppress(boxes, scores, predictor.test_nms_thresh).view(-1, class_count * count)
        scores, places = scores.topk(min(predictor.test_topk_per_image, class_count * count))
        regions, scores = _as_regions(_take(boxes.reshape(-1, class_count * count, 4), places)), scores.flatten()
        # An exported graph cannot reshape an empty array.
        kept = torch.nonzero((scores > 0) | (torch.ones_like(scores).cumsum(0) == 1))[:, 0]
        return Found(regions[kept], places.flatten()[kept] // count, scores[kept])

    def forward(self, images: Tensor, thresholds: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The fields of `Found`, then each region's mask probabilities."""
        features = self.features(images)
        found = self.detect(features, thresholds)
        return *found, self.outline(features, found.regions, found.classes)[1].sigmoid()
