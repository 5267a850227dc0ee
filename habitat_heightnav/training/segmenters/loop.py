"""The one teacher-student loop. Its randomness is seeded by the step, so a resumed run ends with the same weights."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.utils import comm
from torch import Tensor, nn
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.tensors import save
from habitat_heightnav.training.muon import Muon
from habitat_heightnav.training.processes import average
from habitat_heightnav.training.segmenters.feed import Batch, Feed
from habitat_heightnav.training.segmenters.method import Supervised
from habitat_heightnav.training.segmenters.settings import Optimiser, Schedule

SAVE_EVERY_S = 60.0
_LOG_EVERY_STEPS = 20
_NOT_FOR_MUON = (".se.", "predictor", "objectness", "anchor_deltas", "deconv")  # Gates and output layers get AdamW.


def _optimisers(student: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    named = {name: parameter for name, parameter in student.named_parameters() if parameter.requires_grad}
    rate, decay = schedule.rate, schedule.weight_decay
    if schedule.optimiser == Optimiser.sgd:
        return [torch.optim.SGD(named.values(), rate, momentum=0.9, weight_decay=decay, fused=True)]
    vectors, matrices, others = list[Tensor](), list[Tensor](), list[Tensor]()
    for name, parameter in named.items():
        hidden = min(parameter.shape[:2]) > 1 and not any(part in name for part in _NOT_FOR_MUON)
        (vectors if parameter.ndim == 1 else matrices if hidden else others).append(parameter)
    groups = [{"params": others, "weight_decay": decay}, {"params": vectors, "weight_decay": 0}]
    return [Muon(matrices, rate, decay), torch.optim.AdamW(groups, rate, (0.9, 0.99), fused=True)]


def _unfreeze(student: Any, schedule: Schedule) -> list[Tensor]:
    """Set which layers learn, and return their parameters."""
    student.train(schedule.update_norms)
    for name in schedule.frozen:
        try:
            student.model.backbone.get_submodule(name).requires_grad_(False).eval()
        except AttributeError as error:
            raise HeightnavError(f"cannot freeze '{name}': the backbone has no such part") from error
    return [parameter for parameter in student.parameters() if parameter.requires_grad]


def _floats(network: nn.Module | None) -> list[Tensor]:
    return [value for value in network.state_dict().values() if value.is_floating_point()] if network else []


class _Batches(torch.utils.data.Dataset):
    """A fault comes back as a value, because a loader's worker would bury its message in a traceback."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def __getitem__(self, step: int) -> Batch | Exception:
        try:
            return self._feed[step]
        except (HeightnavError, OSError) as error:
            return error


def _as_it_is(batch: Batch) -> Batch:
    return batch


class Trainer:
    def __init__(self, method: Supervised, seed: int) -> None:
        self._method, self._schedule, self._seed = method, method.schedule, seed
        self._parameters = _unfreeze(method.student, self._schedule)
        self._optimisers = _optimisers(method.student, self._schedule)
        norms = (layer for layer in method.student.modules() if isinstance(layer, nn.BatchNorm2d) and layer.training)
        self._statistics = [statistic for layer in norms for statistic in (layer.running_mean, layer.running_var)]
        self._teacher, self._student = _floats(method.teacher), _floats(method.student)

    def step(self, step: int, batch: Batch) -> dict[str, Tensor]:
        losses = self._method.losses(batch, step, np.random.default_rng([self._seed, 4, step, comm.get_rank()]))
        total = torch.stack(list(losses.values())).sum()
        if not total.isfinite():
            raise HeightnavError(f"training diverged at step {step}; lower that stage's rate")
        total.backward()
        for parameter in self._parameters:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
        average([*(parameter.grad for parameter in self._parameters), *self._statistics])
        if self._schedule.clip_norm:
            nn.utils.clip_grad_norm_(self._parameters, self._schedule.clip_norm, foreach=True)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self._schedule.rate_at(step)
            optimiser.step()
            optimiser.zero_grad()
        if (momentum := self._method.teacher_momentum(step + 1)) < 1:
            torch._foreach_lerp_(self._teacher, self._student, 1 - momentum)
        return {"total": total.detach(), **{name: loss.detach() for name, loss in losses.items()}}

    def run(self, feed: Feed, folder: Path, loader_workers: int) -> None:
        """Train to the schedule's end, from the folder's `progress.pth` if it has one."""
        progress, first = folder / "progress.pth", 0
        if progress.exists():
            stored = torch.load(progress, map_location="cpu", weights_only=True)
            self._method.load_state_dict(stored["method"])
            for optimiser, state in zip(self._optimisers, stored["optimisers"], strict=True):
                optimiser.load_state_dict(state)
            first = stored["steps"]
        else:
            self._method.prepare(feed)
        steps, leads = range(first, self._schedule.steps), comm.is_main_process()
        batches = DataLoader(_Batches(feed), None, sampler=steps, num_workers=loader_workers, collate_fn=_as_it_is)
        log, saved_at = SummaryWriter(str(folder), purge_step=first) if leads else None, time.monotonic()
        bar = tqdm(batches, folder.name, steps.stop, initial=first, disable=not leads, smoothing=0, mininterval=2)
        for step, batch in enumerate(bar, first):
            if isinstance(batch, Exception):
                raise batch
            losses = self.step(step, batch)
            if log and step % _LOG_EVERY_STEPS == 0:
                log.add_scalar("rate", self._schedule.rate_at(step), step)
                for name, loss in losses.items():
                    log.add_scalar(f"loss/{name}", loss, step)
            if log and time.monotonic() - saved_at >= SAVE_EVERY_S:
                states = [optimiser.state_dict() for optimiser in self._optimisers]
                save(progress, {"method": self._method.state_dict(), "optimisers": states, "steps": step + 1})
                saved_at = time.monotonic()
        if log:
            log.close()
