"""Training in several processes: one for each GPU, or for a share of the CPU's cores."""

import ctypes
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from detectron2.engine import launch
from detectron2.utils import comm
from torch import Tensor, distributed

from habitat_heightnav.core.errors import HeightnavError, exit_on_error

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def average(tensors: Sequence[Tensor]) -> None:
    """In place, over the processes."""
    if (count := comm.get_world_size()) > 1:
        distributed.all_reduce(flat := torch.cat([tensor.flatten() for tensor in tensors]))
        for tensor, total in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(total.view(tensor.shape) / count)


def tune_process() -> None:
    """Keep freed arrays for reuse: by default glibc hands each back, and every step faults its pages in again."""
    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**25)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2**30)


def _work(function: Callable[..., None], *arguments: Any) -> None:
    tune_process()
    with exit_on_error():
        function(*arguments)


def _work_on_cpu(rank: int, count: int, meeting: str, *call: Any) -> None:
    torch.set_num_threads(max(torch.get_num_threads() // count, 1))
    distributed.init_process_group("gloo", meeting, rank=rank, world_size=count)
    _work(*call)
    distributed.destroy_process_group()


def run_in_processes(count: int, function: Callable[..., None], *arguments: Any) -> None:
    if count == 1:
        tune_process()
        function(*arguments)
        return
    if 0 < torch.cuda.device_count() < count:
        raise HeightnavError(f"{count} processes need as many GPUs, and there are {torch.cuda.device_count()}")
    try:
        if torch.cuda.is_available():
            launch(_work, count, dist_url="auto", args=(function, *arguments))
        else:  # Detectron2 0.6's launcher insists on CUDA.
            with tempfile.TemporaryDirectory() as folder:
                meeting = (Path(folder) / "meeting").as_uri()
                torch.multiprocessing.spawn(_work_on_cpu, (count, meeting, function, *arguments), count)
    except torch.multiprocessing.ProcessExitedException as error:
        raise HeightnavError(f"a training process ended early ({error}); the same command resumes") from error
