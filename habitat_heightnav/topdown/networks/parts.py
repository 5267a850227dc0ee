"""Layers that several of the networks share. Images are channels-last in memory."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.resnet import BasicBlock, resnet18

from habitat_heightnav.topdown.card import Card

Inputs = dict[str, Tensor]
DEPTH_RANGE_M = 10.0
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_POOLS = (1, 2, 3, 6)


def unit(before: int, after: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(before, after, kernel, stride, (kernel - 1) // 2 * dilation, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def resized(maps: Tensor, side: int) -> Tensor:
    return maps if maps.shape[-1] == side else functional.interpolate(maps, (side, side), mode="bilinear")


def _palette(count: int) -> Tensor:
    levels = torch.linspace(0, 1, max(math.ceil(count ** (1 / 3)), 2))
    colours = torch.cartesian_prod(levels, levels, levels)
    return colours[torch.randperm(len(colours), generator=torch.Generator().manual_seed(0))[:count]]


class Picture(nn.Module):
    """One modality as normalised three-channel images, (B N, 3, S, S): depth is grey, and classes have colours."""

    def __init__(self, card: Card, modality: str) -> None:
        super().__init__()
        self._modality, mean, deviation = modality, torch.tensor(_MEAN), torch.tensor(_DEVIATION)
        if modality == "semantic":
            self.register_buffer("palette", (_palette(len(card.mask_classes) + 1) - mean) / deviation)
        else:
            self.register_buffer("scale", 1 / deviation / (DEPTH_RANGE_M if modality == "depth" else 255))
            self.register_buffer("shift", -mean / deviation)

    def forward(self, inputs: Inputs) -> Tensor:
        views = inputs[self._modality].flatten(0, 1)
        if self._modality == "semantic":
            return functional.embedding(views.int(), self.palette).permute(0, 3, 1, 2)
        # Channels come first, as ONNX Runtime is slow to broadcast along a short last axis.
        views = views.clamp(max=DEPTH_RANGE_M)[:, None] if self._modality == "depth" else views.permute(0, 3, 1, 2)
        return views.float() * self.scale[:, None, None] + self.shift[:, None, None]


class Encoder(nn.Module):
    """To (B, N, C, s, s). Without `widths` it is ResNet-18 to its third stage; with them, each halves the image."""

    def __init__(self, card: Card, modality: str) -> None:
        super().__init__()
        self._views, self.picture = card.views, Picture(card, modality)
        if widths := card.layers.get("widths"):
            steps = [unit(before, after, stride=2) for before, after in pairwise([3, *widths])]
            self.trunk = nn.Sequential(
                *steps, *(BasicBlock(widths[-1], widths[-1]) for _ in range(card.layers["blocks"]))
            )
            self.width, halvings = widths[-1], len(widths)
        else:
            self.trunk = nn.Sequential()
            for name, layer in list(resnet18().named_children())[:7]:
                self.trunk.add_module(name, layer)
            self.width, halvings = 256, 4
        self.side = math.ceil(card.input_px / 2**halvings)

    def forward(self, inputs: Inputs) -> Tensor:
        return self.trunk(self.picture(inputs)).reshape(-1, self._views, self.width, self.side, self.side)


class PyramidDecoder(nn.Module):
    def __init__(self, before: int, card: Card) -> None:
        super().__init__()
        pooled, width, self._side = card.layers["pooled"], card.layers["head"], card.map_px
        self.pools = nn.ModuleList(unit(before, pooled, 1) for _ in _POOLS)
        # Adaptive pooling, as matrices: ONNX has none for sizes that do not divide.
        for size in _POOLS:
            self.register_buffer(f"mean{size}", functional.adaptive_avg_pool1d(torch.eye(self._side), size), False)
        self.head = nn.Sequential(
            unit(before + len(_POOLS) * pooled, width), nn.Dropout2d(0.1), nn.Conv2d(width, len(card.classes), 1)
        )

    def forward(self, maps: Tensor) -> Tensor:
        maps, parts = resized(maps, self._side), []
        for size, pool in zip(_POOLS, self.pools, strict=True):
            mean = getattr(self, f"mean{size}")
            parts.append(resized(pool(((maps @ mean).transpose(2, 3) @ mean).transpose(2, 3)), self._side))
        return self.head(torch.cat([maps, *parts], 1).contiguous(memory_format=torch.channels_last))


class Hourglass(nn.Module):
    """Halves its input for each width after the first, then comes back up. Sides must divide that often."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        pairs = list(pairwise(widths))
        self.down = nn.ModuleList(
            nn.Sequential(unit(fine, coarse, stride=2), unit(coarse, coarse)) for fine, coarse in pairs
        )
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairs)
        self.up = nn.ModuleList(unit(fine, fine) for fine, _ in pairs)

    def forward(self, maps: Tensor) -> Tensor:
        levels = [maps]
        for down in self.down:
            levels.append(down(levels[-1]))
        maps = levels.pop()
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            maps = up(levels.pop() + functional.interpolate(narrow(maps), scale_factor=2))
        return maps
