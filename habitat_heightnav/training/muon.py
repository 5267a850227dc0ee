"""Muon (Jordan et al., 2024): momentum, with each matrix's step made nearly orthogonal.

torch's own works in bfloat16, which is very slow on CPUs that lack it, and takes no convolutions.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9
_QUINTIC = 3.4445, -4.775, 2.0315


def _orthogonalised(wide: Tensor) -> Tensor:
    """Five Newton-Schulz steps on (N, rows, columns) matrices, worked on their small Gram matrices."""
    wide = wide / wide.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    gram, identity = wide @ wide.mT, torch.eye(wide.shape[1], device=wide.device)
    total = identity
    for step in range(5):
        factor = torch.baddbmm(gram, gram, gram, beta=_QUINTIC[1], alpha=_QUINTIC[2]).add_(identity, alpha=_QUINTIC[0])
        total = factor @ total if step else factor
        if step < 4:
            gram = factor @ gram @ factor
    return total @ wide


class Muon(torch.optim.Optimizer):
    """Steps are as large as AdamW's usually are, so the two can share a rate."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for parameter in group["params"]:
                velocity = self.state[parameter].setdefault("velocity", torch.zeros_like(parameter))
                ahead = parameter.grad.lerp(velocity.lerp_(parameter.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)[None]
                tall = ahead.shape[1] > ahead.shape[2]
                change = _orthogonalised(ahead.mT).mT if tall else _orthogonalised(ahead)
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(change.reshape(parameter.shape), alpha=0.2 * max(ahead.shape) ** 0.5 * group["lr"])
