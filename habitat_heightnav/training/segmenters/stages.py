"""A stage of training, in a folder that is named for all that decides its result. Methods share the stages they can."""

import dataclasses
import hashlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from detectron2.utils import comm
from detectron2.utils.file_io import PathManager
from filelock import FileLock

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.tensors import save
from habitat_heightnav.data.records import FrameSet
from habitat_heightnav.segmentation.card import METADATA_KEY, Card
from habitat_heightnav.segmentation.rcnn.checkpoints import load_whole, read_checkpoint
from habitat_heightnav.segmentation.rcnn.network import Network
from habitat_heightnav.training.cpu_layers import use_cpu_layers
from habitat_heightnav.training.processes import device, run_in_processes
from habitat_heightnav.training.segmenters import region_pooling
from habitat_heightnav.training.segmenters.feed import Feed, Stream
from habitat_heightnav.training.segmenters.loop import Trainer
from habitat_heightnav.training.segmenters.method import Supervised
from habitat_heightnav.training.segmenters.settings import Schedule, Settings

IMAGENET = "imagenet"
_PER_CLASS = ("roi_heads.box_predictor.", "roi_heads.mask_head.predictor.")


@dataclass(frozen=True)
class Start:
    """The first weights: ImageNet's in the backbone, or a checkpoint's."""

    card: Card
    checkpoint: Path | None
    seed: int

    @classmethod
    def of(cls, settings: Settings) -> "Start":
        card = Card(settings.architecture, list(CATEGORIES), list(settings.input_px))
        if settings.start == IMAGENET:
            if settings.architecture != "small":
                raise HeightnavError(f"start={IMAGENET} is for the small architecture; name a checkpoint")
            return cls(card, None, settings.seed)
        try:
            return cls(card, Path(PathManager.get_local_path(settings.start)).expanduser(), settings.seed)
        except OSError as error:
            raise HeightnavError(f"cannot download {settings.start} ({error}); name a copy with start=FILE") from error

    @property
    def identity(self) -> list[Any]:
        weights = hashlib.sha256(self.checkpoint.read_bytes()).hexdigest() if self.checkpoint else IMAGENET
        return [self.card.architecture, self.card.input_px, weights, self.seed]

    def fill(self, network: Network) -> None:
        if self.checkpoint is None:
            network.model.backbone.load_imagenet_weights()
            return
        card, state = read_checkpoint(self.checkpoint)
        if card.categories != self.card.categories:  # Those layers are learned afresh for our classes.
            state |= {key: value for key, value in network.model.state_dict().items() if key.startswith(_PER_CLASS)}
        load_whole(network, state, self.checkpoint)


@dataclass(frozen=True)
class Stage:
    title: str
    before: "Stage | Start"
    schedule: Schedule
    streams: list[Stream]
    method: type[Supervised] = Supervised
    options: Any = None
    photos: tuple[FrameSet, ...] = ()

    @property
    def chain(self) -> list["Stage"]:
        """The stages that lead to this one, and this one."""
        return [*(self.before.chain if isinstance(self.before, Stage) else []), self]

    @property
    def start(self) -> Start:
        return self.before.start if isinstance(self.before, Stage) else self.before

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "before": self.before.identity,
            "schedule": dataclasses.asdict(self.schedule),
            "labelled": [own.identity for own in self.streams],
            "unlabelled": [frames.digest for frames in self.photos],
            "method": self.method.__name__,
            "options": self.options and dataclasses.asdict(self.options),
        }

    def _described(self) -> bytes:
        return json.dumps(self.identity, indent=1, default=str).encode()

    def model_file(self, out: Path) -> Path:
        return out / "stages" / f"{self.title}-{hashlib.sha256(self._described()).hexdigest()[:10]}" / "model.pth"

    def check(self, processes: int) -> None:
        diet = self.method.diet
        counts = diet.counts(self.schedule.batch)[: 2 if diet.unlabelled_share else 1]
        if any(count < 1 or count % processes for count in counts):
            raise HeightnavError(
                f"the {self.title} stage takes {' + '.join(map(str, counts))} frames a step, which {processes} "
                f"process(es) cannot share evenly; change its batch, as in teacher.batch=8 or student.batch=16"
            )

    def _network(self, source: "Stage | Start", out: Path) -> Network:
        network = Network(self.start.card)
        self.method.equip(network, self.options)
        if isinstance(source, Start):
            source.fill(network)
        else:
            stored = torch.load(source.model_file(out), map_location="cpu", weights_only=True)
            load_whole(network, stored["model"], source.model_file(out))
            if stored["extra"]:
                network.extra.load_state_dict(stored["extra"])
        if device().type == "cpu":
            use_cpu_layers(network)
            network.align = region_pooling.align
        return network.to(memory_format=torch.channels_last)

    def set_up(self, out: Path) -> tuple[Supervised, Feed, int]:
        """The method with its networks, this process's frames, and the stage's seed."""
        seed, diet = 100 * self.start.seed + len(self.chain), self.method.diet
        torch.manual_seed(seed)
        student = self._network(self.chain[-2].before if self.method.starts_afresh else self.before, out)
        teacher = self._network(self.before, out).requires_grad_(False).eval() if self.photos else None
        part = comm.get_rank(), comm.get_world_size()
        feed = Feed(self.streams, self.photos, self.schedule, diet, student.card.input_px, seed, part)
        return self.method(student, teacher, self.schedule, self.options).to(device()), feed, seed

    def _train(self, out: Path, loader_workers: int) -> None:
        (method, feed, seed), file = self.set_up(out), self.model_file(out)
        Trainer(method, seed).run(feed, file.parent, loader_workers)
        if comm.is_main_process():
            student = method.student.cpu()
            state = {"model": student.model.state_dict(), "extra": student.extra.state_dict()}
            save(file, {**state, METADATA_KEY: student.card.to_json()})
            (file.parent / "progress.pth").unlink(missing_ok=True)

    def finish(self, out: Path, processes: int, loader_workers: int) -> Path:
        """Train whatever is missing of the chain. A stage that another command is training is waited for."""
        for stage in self.chain:
            (file := stage.model_file(out)).parent.mkdir(parents=True, exist_ok=True)
            with FileLock(file.with_name(".lock")):
                if file.exists():
                    print(f"{file.parent.name} is trained already", file=sys.stderr)
                else:
                    file.with_name("stage.json").write_bytes(stage._described())
                    run_in_processes(processes, stage._train, out, loader_workers)
        return file
