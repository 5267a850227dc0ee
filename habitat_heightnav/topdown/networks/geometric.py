"""Networks that are told the cameras' height and field of view. A slope is the drop of a ray for each metre ahead."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from habitat_heightnav.core.top_down import HIGHEST_M, offsets_m, ring_yaws_rad
from habitat_heightnav.topdown.card import Card
from habitat_heightnav.topdown.networks.parts import DEPTH_RANGE_M, Hourglass, Inputs, unit

_CODE = 8  # Channels for a class.
_CHANNELS = {"rgb": 3, "depth": 2, "semantic": _CODE}
_PLANES_M = (0.0, 0.35, 0.7, 1.1)
_SKY_SHARE, _KNEE_M, _STEEPEST = 0.375, 2.0, 0.9
_LOWEST_M = -0.3


def _half_width(card: Card) -> float:
    assert card.hfov_deg is not None
    return math.tan(math.radians(card.hfov_deg) / 2)


class _Greatest(torch.autograd.Function):
    """Raises (B, N) `floors` to the values that `places` send to them.

    torch's own export of this states a wrong shape, of which ONNX Runtime warns on every call.
    """

    @staticmethod
    def forward(context: Any, floors: Tensor, places: Tensor, values: Tensor) -> Tensor:
        return floors.scatter_reduce(1, places, values, "amax")

    @staticmethod
    def symbolic(graph: Any, floors: Any, places: Any, values: Any) -> Any:
        return graph.op("ScatterElements", floors, places, values, axis_i=1, reduction_s="max")


class Lift(nn.Module):
    """The class and the height of the highest depth point in each cell, (B, L, L, C)."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        self._side, self._cell_m = card.map_px, card.extent_m / card.map_px
        left = offsets_m(card.input_px, 2 * _half_width(card))
        yaws = ring_yaws_rad(card.views)[:, None, None]
        rays = {"x": np.cos(yaws) - left * np.sin(yaws), "y": np.sin(yaws) + left * np.cos(yaws), "z": left[:, None]}
        for axis, own in rays.items():
            self.register_buffer(axis, torch.tensor(own, dtype=torch.float32), False)
        self.codes, self.width = nn.Embedding(len(card.mask_classes) + 2, _CODE), _CODE + 1

    def forward(self, inputs: Inputs) -> Tensor:
        depth_m, side = inputs["depth"], self._side
        # Points that do not count go to a border, which is cut off.
        rows, columns = (
            (side / 2 + 1 - depth_m * (ray / self._cell_m)).clamp(0, side + 1).floor() for ray in (self.x, self.y)
        )
        height_m = inputs["height_m"][:, None, None, None] + depth_m * self.z
        cells = (rows * (side + 2) + columns) * ((depth_m > 0) & (height_m < HIGHEST_M))
        keys = ((height_m - _LOWEST_M).clamp(min=0) * 100).floor() * 512 + 1
        keys = (keys + inputs["semantic"].float() if "semantic" in inputs else keys).flatten(1)
        best = _Greatest.apply((keys[:, :1] * 0).repeat(1, (side + 2) ** 2), cells.flatten(1).long(), keys)
        best = best.reshape(-1, side + 2, side + 2)[:, 1:-1, 1:-1]
        top_cm = (best / 512).floor()
        return torch.cat([self.codes((best - top_cm * 512).int()), top_cm[..., None] / 50], -1)


class _MapHead(nn.Module):
    """From (B, L, L, C) to logits. Each cell also learns where it lies, and how high the cameras are."""

    def __init__(self, before: int, card: Card) -> None:
        super().__init__()
        widths, offsets = card.layers["map_widths"], torch.tensor(offsets_m(card.map_px, 4), dtype=torch.float32)
        ahead, left = torch.meshgrid(offsets, offsets, indexing="ij")
        away = torch.hypot(ahead, left) + 1e-6
        self.register_buffer("places", torch.stack([ahead / away, left / away, away], -1)[None], False)
        self.layers = nn.Sequential(
            unit(before + 4, widths[0], 1), Hourglass(widths), nn.Conv2d(widths[0], len(card.classes), 1)
        )

    def forward(self, cells: Tensor, height_m: Tensor) -> Tensor:
        height = height_m[:, None, None, None]
        known = torch.cat([self.places + 0 * height, 0 * self.places[..., :1] + height], -1)
        return self.layers(torch.cat([cells, known.to(cells.dtype)], -1).permute(0, 3, 1, 2))


class Geometric(nn.Module):
    """The paper's 3D baseline: lifted points, and a network that fills the holes between them."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        self.lift = Lift(card)
        self.head = _MapHead(self.lift.width, card)

    def forward(self, inputs: Inputs) -> Tensor:
        return self.head(self.lift(inputs), inputs["height_m"])


class _Rectifier(nn.Module):
    """Resamples the rows of each view, so that floor at a given distance lands on the same row at every height.

    Below the horizon, a row's place is s / (s + h / 2 m) for the slope s. For floor at distance d, s is h / d.
    """

    def __init__(self, card: Card) -> None:
        super().__init__()
        self._card, self._half, self.side = card, _half_width(card), card.layers["rectified_px"]
        self._step, self.width = card.input_px // self.side, sum(_CHANNELS[own] for own in card.modalities) + 1
        self.register_buffer("shares", (torch.arange(self.side) + 0.5) / self.side, False)
        self.register_buffer("mean", torch.eye(3).repeat(self._step, 1) / (64 * self._step), False)
        self.codes = nn.Embedding(len(card.mask_classes) + 1, _CODE)

    def share_of(self, slopes: Tensor, height_m: Tensor) -> Tensor:
        """How far down the resampled image those slopes lie."""
        below = slopes.clamp(min=0)
        ground = below / (below + height_m / _KNEE_M) * ((1 - _SKY_SHARE) / _STEEPEST)
        return _SKY_SHARE * (1 + slopes.clamp(max=0) / self._half) + ground

    def forward(self, inputs: Inputs) -> Tensor:
        """(B N, C, side, side). The last channel marks the rows that are in view."""
        height_m, views, size = inputs["height_m"][:, None, None], self._card.views, self._card.input_px
        ground = (self.shares - _SKY_SHARE).clamp(min=0) * (_STEEPEST / (1 - _SKY_SHARE))
        slopes = (self.shares / _SKY_SHARE - 1).clamp(max=0) * self._half + ground / (1 - ground) * height_m / _KNEE_M
        rows = ((slopes / self._half + 1) * (size / 2) - 0.5).clamp(0, size - 1.001)
        starts = (torch.ones_like(height_m).repeat(1, views, 1).flatten().cumsum(0) - 1).reshape(-1, views, 1) * size

        def taken(name: str, at: Tensor) -> Tensor:
            """Whole rows, (B, N, side, values)."""
            images = inputs[name].flatten(0, 2).index_select(0, (starts + at).flatten().int())
            return images.reshape(-1, views, self.side, size * (3 if name == "rgb" else 1))

        parts, square, middles = [], (-1, views, self.side, self.side), slice(self._step // 2, None, self._step)
        if "rgb" in inputs:
            upper, lower = (taken("rgb", rows.floor() + i).float() for i in (0, 1))
            between = upper + (lower - upper) * (rows - rows.floor())[..., None] - 128
            parts.append((between.reshape(-1, 3 * self._step) @ self.mean).reshape(*square, 3))
        if "depth" in inputs:
            depth_m = taken("depth", rows.round())[..., middles].clamp(max=DEPTH_RANGE_M)
            sunk_m = depth_m * slopes[..., None] - height_m[..., None]
            parts += [depth_m[..., None] / 2, (sunk_m.clamp(-2, 0.2) * 2)[..., None]]
        if "semantic" in inputs:
            parts.append(self.codes(taken("semantic", rows.round())[..., middles].int()))
        in_view = (slopes < self._half).float()[..., None, None].expand(*square, 1)
        return torch.cat([*parts, in_view], -1).flatten(0, 1).permute(0, 3, 1, 2)


class AnyHeight(nn.Module):
    """Ours. Each cell reads the features at which points above it would appear, in the view that faces it best.

    With depth, it also gets the lifted points.
    """

    def __init__(self, card: Card) -> None:
        super().__init__()
        widths, self._views, self._side = card.layers["widths"], card.views, card.map_px
        self.rectifier, self._width = _Rectifier(card), widths[0]
        self.encoder = nn.Sequential(unit(self.rectifier.width, widths[0], 4, 2), Hourglass(widths))
        self._columns = columns = self.rectifier.side // 2
        self.lift = Lift(card) if "depth" in card.modalities else None
        self.head = _MapHead(len(_PLANES_M) * widths[0] + (self.lift.width if self.lift else 0), card)

        cell_m, offsets = card.extent_m / card.map_px, offsets_m(card.map_px, card.extent_m)
        cells = (offsets[:, None] + 1j * offsets).ravel()
        seen = cells * np.exp(-1j * ring_yaws_rad(card.views))[:, None]
        view = seen.real.round(6).argmax(0)
        seen = seen[view, np.arange(len(view))]
        ranges = (seen.real / cell_m).clip(0).astype(int)
        across = 0.5 - seen.imag / seen.real.clip(1e-6) / (2 * _half_width(card))
        self._ranges = int(ranges.max()) + 1
        places = (view * self._ranges + ranges) * columns + (across * columns).clip(0, columns - 1).astype(int)
        self.register_buffer("places", torch.tensor(places), False)
        self.register_buffer("covered", torch.tensor(np.abs(across - 0.5) < 0.501)[:, None], False)
        self.register_buffer("ranges_m", (torch.arange(self._ranges)[:, None] + 0.5) * cell_m, False)
        self.register_buffer("planes_m", torch.tensor(_PLANES_M), False)
        self.register_buffer("rows", torch.arange(columns) + 0.5, False)

    def forward(self, inputs: Inputs) -> Tensor:
        height_m, columns, planes = inputs["height_m"][:, None, None], self._columns, len(_PLANES_M)
        features = self.encoder(self.rectifier(inputs)).permute(0, 2, 3, 1)
        shares = self.rectifier.share_of((height_m - self.planes_m) / self.ranges_m, height_m).flatten(1)
        taps = (1 - (shares[:, None, :, None] * columns - self.rows).abs()).clamp(min=0)
        rays = taps @ features.reshape(-1, self._views, columns, columns * self._width)
        rays = rays.reshape(-1, self._views * self._ranges, planes, columns, self._width).transpose(2, 3)
        cells = (
            rays.reshape(-1, self._views * self._ranges * columns, planes * self._width)[:, self.places] * self.covered
        )
        cells = cells.reshape(-1, self._side, self._side, planes * self._width)
        if self.lift:
            cells = torch.cat([cells, self.lift(inputs).to(cells.dtype)], -1)
        return self.head(cells, inputs["height_m"])
