"""Aligned RoIAlign for channels-last arrays on the CPU, where torchvision's takes one channel at a time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from habitat_heightnav.training.cpu_layers import as_array, as_images, kernel


@kernel
def _taps(start: float, end: float, bins: int, ratio: int, cells: int) -> tuple[np.ndarray, ...]:
    """Along one axis, (bins, samples) each: the cells before and after each sample, and their weights."""
    samples = ratio or max(int(np.ceil((end - start) / bins)), 1)
    at = (start - 0.5 + (np.arange(bins * samples) + 0.5) * (end - start) / (bins * samples)).reshape(bins, samples)
    weight, inside = ((at >= -1) & (at <= cells)) / samples, at.clip(0, cells - 1)
    before, share = np.floor(inside), inside - np.floor(inside)
    after = np.minimum(before + 1, cells - 1).astype(np.uint64)
    return (
        before.astype(np.uint64),
        after,
        (weight * (1 - share)).astype(np.float32),
        (weight * share).astype(np.float32),
    )


@kernel
def _exchange(maps: np.ndarray, pooled: np.ndarray, regions: np.ndarray, scale: float, ratio: int, back: bool) -> None:
    """Add (N, H, W, C) maps into (R, S, S, C) bins, or the other way round."""
    side, channels = pooled.shape[1], np.uint64(pooled.shape[3])
    for r in range(len(regions)):
        image, bins, box = maps[int(regions[r, 0])], pooled[r], regions[r, 1:] * scale
        above, below, upper, lower = _taps(box[1], box[3], side, ratio, maps.shape[1])
        left, right, first, second = _taps(box[0], box[2], side, ratio, maps.shape[2])
        for v in range(side):
            for i in range(above.shape[1]):
                for u in range(side):
                    for j in range(left.shape[1]):
                        a, b, near, far = left[u, j], right[u, j], first[u, j], second[u, j]
                        for row, weight in ((above[v, i], upper[v, i]), (below[v, i], lower[v, i])):
                            if back:
                                for column, share in ((a, weight * near), (b, weight * far)):
                                    for c in range(channels):
                                        image[row, column, c] += share * bins[v, u, c]
                            else:
                                for c in range(channels):
                                    bins[v, u, c] += weight * (near * image[row, a, c] + far * image[row, b, c])


class _Align(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor, regions: Tensor, side: int, scale: float, ratio: int) -> Tensor:
        array = as_array(maps)
        context.kept = array.shape, regions.contiguous().numpy(), scale, ratio
        pooled = np.zeros((len(regions), side, side, array.shape[3]), np.float32)
        _exchange(array, pooled, *context.kept[1:], False)
        return as_images(pooled)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        shape, *others = context.kept
        _exchange(d_maps := np.zeros(shape, np.float32), as_array(gradient), *others, True)
        return as_images(d_maps), None, None, None, None


def align(maps: Tensor, regions: Tensor, size: tuple[int, int], scale: float, ratio: int) -> Tensor:
    return _Align.apply(maps, regions, size[0], scale, ratio)
