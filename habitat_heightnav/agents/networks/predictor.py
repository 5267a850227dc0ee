"""The target predictor of PEANUT (Zhai and Wang, 2023): a PSPNet with MMSegmentation's layer names."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.resnet import Bottleneck

TARGETS = 6
_POOLS = (1, 2, 3, 6)
_PRIOR_LOGIT = -6.0  # Few cells hold a target.


def _unit(before: int, after: int, kernel: int, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(OrderedDict(conv=conv, bn=nn.BatchNorm2d(after), relu=nn.ReLU(inplace=True)))


def _resized(maps: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(maps, like.shape[2:], mode="bilinear", align_corners=False)


def _stage(before: int, planes: int, blocks: int, stride: int, dilation: int) -> nn.Sequential:
    after = planes * Bottleneck.expansion
    shortcut = nn.Sequential(*[*_unit(before, after, 1, stride)][:2])
    first = Bottleneck(before, planes, stride, shortcut, dilation=max(dilation // 2, 1))
    return nn.Sequential(first, *(Bottleneck(after, planes, dilation=dilation) for _ in range(blocks - 1)))


class _Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.dropout, self.conv_seg = nn.Dropout2d(0.1), nn.Conv2d(width, TARGETS, 1)
        nn.init.constant_(self.conv_seg.bias, _PRIOR_LOGIT)


class _PyramidHead(_Head):
    def __init__(self, before: int, width: int) -> None:
        super().__init__(width)
        pools = (nn.Sequential(nn.AdaptiveAvgPool2d(side), _unit(before, width, 1)) for side in _POOLS)
        self.psp_modules, self.bottleneck = nn.ModuleList(pools), _unit(before + len(_POOLS) * width, width, 3)

    def forward(self, features: Tensor) -> Tensor:
        joined = torch.cat([features, *(_resized(pool(features), features) for pool in self.psp_modules)], 1)
        return self.conv_seg(self.dropout(self.bottleneck(joined)))


class _PlainHead(_Head):
    def __init__(self, before: int, width: int) -> None:
        super().__init__(width)
        self.convs = nn.Sequential(_unit(before, width, 3))

    def forward(self, features: Tensor) -> Tensor:
        return self.conv_seg(self.dropout(self.convs(features)))


class Predictor(nn.Module):
    """From maps (B, C, S, S) to the logits of the first six categories (B, 6, S, S)."""

    def __init__(
        self, channels: int, stem: Sequence[int], planes: Sequence[int], blocks: Sequence[int], strides: Sequence[int],
        dilations: Sequence[int], head: int,
    ) -> None:  # fmt: skip
        super().__init__()
        units = zip((channels, *stem[:2]), stem, (3, 3, 3), (2, 1, 1), strict=True)
        widths = [stem[-1], *(count * Bottleneck.expansion for count in planes)]
        stages = zip(widths[:4], planes, blocks, strides, dilations, strict=True)
        self.backbone = nn.Sequential(
            OrderedDict(
                stem=nn.Sequential(*(layer for unit in units for layer in _unit(*unit))),
                maxpool=nn.MaxPool2d(3, 2, 1),
                **{f"layer{number}": _stage(*stage) for number, stage in enumerate(stages, 1)},
            )
        )
        self.decode_head, self.auxiliary_head = _PyramidHead(widths[4], head), _PlainHead(widths[3], head // 2)

    def forward(self, maps: Tensor) -> list[Tensor]:
        """In training, the auxiliary head's logits follow."""
        features = maps.to(torch.float32, memory_format=torch.channels_last)
        for part in self.backbone.children():
            third_stage, features = features, part(features)
        logits = [self.decode_head(features), *([self.auxiliary_head(third_stage)] if self.training else [])]
        return [_resized(own, maps) for own in logits]
