"""Quicker CPU versions of the layers that take most of a MobileNet's training time. The results are torch's own.

Images are (N, C, H, W) to torch but channels-last in memory, so that every inner loop here runs along the channels.
"""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from numba import njit
from timm.layers import BatchNormAct2d
from timm.models._efficientnet_blocks import SqueezeExcite
from torch import Tensor, nn
from torch.nn import functional

kernel = njit(cache=True, nogil=True, fastmath={"contract", "nsz"}, error_model="numpy")
_ACTIVATIONS = {nn.Identity: 0, nn.ReLU: 1, nn.Hardswish: 2}
_real, _index = np.float32, np.uint64  # An unsigned index spares Numba its check for negative ones.


def as_array(images: Tensor) -> np.ndarray:
    """(N, H, W, C), without a copy if the images are channels-last."""
    return images.detach().permute(0, 2, 3, 1).contiguous().numpy()


def as_images(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).permute(0, 3, 1, 2)


@kernel
def _depthwise_backward(x: np.ndarray, taps: np.ndarray, dy: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    (count, rows, columns, channels), size = x.shape, len(taps)
    dx, d_taps = np.zeros_like(x), np.zeros_like(taps)
    for n in range(count):
        for v in range(dy.shape[1]):
            top = v * stride - size // 2
            for u in range(dy.shape[2]):
                left = u * stride - size // 2
                for i in range(max(-top, 0), min(rows - top, size)):
                    for j in range(max(-left, 0), min(columns - left, size)):
                        at, tap = (_index(n), _index(top + i), _index(left + j)), (_index(i), _index(j))
                        for c in range(_index(channels)):
                            gradient = dy[_index(n), _index(v), _index(u), c]
                            dx[(*at, c)] += gradient * taps[(*tap, c)]
                            d_taps[(*tap, c)] += gradient * x[(*at, c)]
    return dx, d_taps


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, stride: int) -> Tensor:
        context.save_for_backward(x, weight)
        context.stride = stride
        return functional.conv2d(x, weight, None, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(context: Any, dy: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight = context.saved_tensors
        dx, d_taps = _depthwise_backward(as_array(x), as_array(weight.transpose(0, 1))[0], as_array(dy), context.stride)
        return as_images(dx), as_images(d_taps[None]).transpose(0, 1), None


# The normalisation kernels take several pixels a row, so that the inner loop is long even with few channels.


@kernel
def _repeated(values: np.ndarray, length: int) -> np.ndarray:
    return values[np.arange(length) % len(values)].astype(_real)


@kernel
def _by_channel(sums: np.ndarray, channels: int) -> np.ndarray:
    return sums.astype(np.float64).reshape(-1, channels).sum(0)


@kernel
def _moments(x: np.ndarray, channels: int) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance. Sums are taken about a middle pixel, which keeps float32 exact enough."""
    origin = _repeated(x[len(x) // 2 + len(x) // 61, :channels], x.shape[1])
    sums, squares = np.zeros_like(origin), np.zeros_like(origin)
    for row in range(len(x)):
        for c in range(x.shape[1]):
            sums[c] += x[row, c] - origin[c]
            squares[c] += (x[row, c] - origin[c]) ** 2
    offset = _by_channel(sums, channels) * channels / x.size
    return origin[:channels] + offset, np.maximum(_by_channel(squares, channels) * channels / x.size - offset**2, 0)


@kernel
def _activate(x: np.ndarray, scale: np.ndarray, shift: np.ndarray, activation: int) -> np.ndarray:
    y, scale, shift = np.empty_like(x), _repeated(scale, x.shape[1]), _repeated(shift, x.shape[1])
    floor = _real(0 if activation == 1 else -np.inf)
    for row in range(len(x)):
        for c in range(x.shape[1]):
            z = x[row, c] * scale[c] + shift[c]
            gate = min(max(z * _real(1 / 6) + _real(0.5), _real(0)), _real(1))
            y[row, c] = z * gate if activation == 2 else max(z, floor)
    return y


@kernel
def _activate_backward(
    x: np.ndarray, dy: np.ndarray, norm: np.ndarray, activation: int, own_moments: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients of the input, weight and bias. `norm` has rows of scale, shift, mean and inverse deviation."""
    channels, length = norm.shape[1], x.shape[1]
    scale, shift, mean = _repeated(norm[0], length), _repeated(norm[1], length), _repeated(norm[2], length)
    dx, sums, products = np.empty_like(x), np.zeros(length, _real), np.zeros(length, _real)
    floor, knee = _real((-np.inf, 0.0, -3.0)[activation]), _real(3 if activation == 2 else -np.inf)
    for row in range(len(x)):
        for c in range(length):
            z = x[row, c] * scale[c] + shift[c]
            slope = z * _real(1 / 3) + _real(0.5) if z < knee else _real(1)
            dz = dy[row, c] * (slope if z > floor else _real(0))
            sums[c] += dz
            products[c] += dz * (x[row, c] - mean[c])
            dx[row, c] = dz * scale[c]
    d_bias, d_weight = _by_channel(sums, channels), _by_channel(products, channels) * norm[3]
    if own_moments:
        share = norm[0] * channels / x.size
        level, tilt = _repeated(d_bias * share, length), _repeated(d_weight * norm[3] * share, length)
        for row in range(len(x)):
            for c in range(length):
                dx[row, c] -= level[c] + tilt[c] * (x[row, c] - mean[c])
    return dx, d_weight.astype(_real), d_bias.astype(_real)


class _NormAndActivation(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, images: Tensor, weight: Tensor, bias: Tensor, layer: BatchNormAct2d) -> Tensor:
        x, channels = as_array(images), len(weight)
        pixels = x.size // channels
        rows = x.reshape(-1, channels * math.gcd(pixels, 16 if channels < 64 else 4))
        mean, variance = running = layer.running_mean.numpy(), layer.running_var.numpy()
        if layer.training:
            mean, variance = _moments(rows, channels)
            for kept, seen in zip(running, (mean, variance * pixels / max(pixels - 1, 1)), strict=True):
                kept += layer.momentum * (seen - kept)
        precision = 1 / np.sqrt(variance + layer.eps)
        scale = weight.detach().numpy() * precision
        norm = np.array([scale, bias.detach().numpy() - mean * scale, mean, precision], np.float64)
        context.kept = rows, norm, _ACTIVATIONS[type(layer.act)], layer.training
        return as_images(_activate(rows, norm[0], norm[1], context.kept[2]).reshape(x.shape))

    @staticmethod
    def backward(context: Any, d_images: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (rows, *others), dy = context.kept, as_array(d_images)
        del context.kept
        dx, d_weight, d_bias = _activate_backward(rows, dy.reshape(rows.shape), *others)
        return as_images(dx.reshape(dy.shape)), torch.from_numpy(d_weight), torch.from_numpy(d_bias), None


def _pointwise(layer: nn.Conv2d, x: Tensor) -> Tensor:
    y = functional.linear(x.permute(0, 2, 3, 1), layer.weight.flatten(1), layer.bias).permute(0, 3, 1, 2)
    return y if getattr(layer, "activation", None) is None else layer.activation(y)


def _squeeze_and_excite(layer: SqueezeExcite, x: Tensor) -> Tensor:
    pixels = x.permute(0, 2, 3, 1)
    means = pixels.sum((1, 2))[..., None, None] / (x.shape[2] * x.shape[3])
    gate = layer.gate(layer.conv_expand(layer.act1(layer.conv_reduce(means))))
    return (pixels * gate.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def _depthwise(layer: nn.Conv2d, x: Tensor) -> Tensor:
    return _Depthwise.apply(x, layer.weight, layer.stride[0])


def _norm_and_activation(layer: BatchNormAct2d, x: Tensor) -> Tensor:
    return _NormAndActivation.apply(x, layer.weight, layer.bias, layer)


def use_cpu_layers(network: nn.Module) -> None:
    """Swap the forward pass of each layer that has a quicker one here. Its weights and their names stay."""
    for layer in network.modules():
        if isinstance(layer, BatchNormAct2d) and type(layer.act) in _ACTIVATIONS:
            layer.forward = partial(_norm_and_activation, layer)
        elif isinstance(layer, SqueezeExcite):
            layer.forward = partial(_squeeze_and_excite, layer)
        elif isinstance(layer, nn.Conv2d) and getattr(layer, "norm", None) is None:
            if layer.kernel_size == layer.stride == (1, 1) and layer.groups == 1:
                layer.forward = partial(_pointwise, layer)
            elif layer.groups == layer.in_channels == layer.out_channels and layer.bias is None:
                layer.forward = partial(_depthwise, layer)
