"""The frames of each step. They depend on the seed and the step alone, so a resumed run sees the same ones."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from habitat_heightnav.core.geometry import Camera
from habitat_heightnav.data.masks import paint
from habitat_heightnav.data.records import FrameSet, Record
from habitat_heightnav.data.warp import fill_holes, warp
from habitat_heightnav.segmentation.scaling import fit
from habitat_heightnav.training.segmenters import augment
from habitat_heightnav.training.segmenters.samples import HOLE, Sample, labelled_sample
from habitat_heightnav.training.segmenters.settings import Schedule

_CLEARANCE_M = 0.4
_FLOOR_M = 0.1
_KEPT_FRAMES = 17_000  # Up to 7 GB. Decoding would add a third to the small model's step.
_MOST_KEPT_PIXELS = 256 * 192


@dataclass(frozen=True)
class Stream:
    """Labelled frames. With `heights_m`, each is warped to a random height in that range, except for a share.

    `advance` also moves a lowered camera forward. Heights are drawn evenly in their logarithm: the lower a camera
    is, the more a centimetre changes its view.
    """

    frames: FrameSet
    heights_m: tuple[float, float] | None = None
    unwarped_share: float = 0.0
    advance: float = 0.0

    @property
    def identity(self) -> list[object]:
        return [self.frames.digest, self.frames.info, self.heights_m, self.unwarped_share, self.advance]


@dataclass(frozen=True)
class Views:
    """An unlabelled frame for the teacher and for the student. `holes` are the student's."""

    weak: np.ndarray
    strong: np.ndarray
    holes: np.ndarray
    to_strong: np.ndarray | None = None


class Batch(NamedTuple):
    labelled: list[Sample]
    unlabelled: list[Views]


Recolour = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Diet:
    """A method's share of unlabelled frames, and where its augmentation differs from the schedule's."""

    unlabelled_share: float = 0.0
    labelled_colour: Recolour | None = None
    unlabelled_colour: Recolour | None = None
    flips: bool = False
    distorts: bool = False
    erases: bool = False

    def counts(self, batch: int) -> tuple[int, int]:
        return batch - round(batch * self.unlabelled_share), round(batch * self.unlabelled_share)


def _read_rgb(record: Record, input_px: tuple[int, ...]) -> tuple[np.ndarray, tuple[int, ...]]:
    rgb = record.read_rgb()
    return fit(rgb, input_px), rgb.shape


def _read_ids(record: Record, size_px: tuple[int, int]) -> np.ndarray:
    ids = paint([label.rle for label in record.labels], size_px)
    ids[np.array([False, *(label.crowd for label in record.labels)])[ids]] = HOLE
    return ids


def _read_depth_m(record: Record, shape: tuple[int, ...], size_px: tuple[int, int]) -> np.ndarray:
    return cv2.resize(record.read_depth_m(shape), size_px, interpolation=cv2.INTER_NEAREST_EXACT)


_READERS = _read_rgb, _read_ids, _read_depth_m
_KEEPING_READERS = tuple(lru_cache(_KEPT_FRAMES)(reader) for reader in _READERS)


@lru_cache(maxsize=8)
def _shuffled(count: int, *seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(count)


def _repeats(records: Sequence[Record], below: float) -> np.ndarray:
    """Each frame's place, more often if it holds a category that under that share of the frames hold."""
    if not below:
        return np.arange(len(records))
    held = [{label.category for label in record.labels} for record in records]
    shares = {category: count / len(records) for category, count in Counter(c for own in held for c in own).items()}
    factors = [max([1.0, *(math.sqrt(below / shares[category]) for category in own)]) for own in held]
    return np.repeat(np.arange(len(records)), np.diff(np.rint(np.cumsum(factors)), prepend=0).astype(int))


def _approach(
    depth_m: np.ndarray, ids: np.ndarray, source: Camera, longest_m: float, rng: np.random.Generator
) -> tuple[float, float]:
    """A step, ahead and to the left, towards one of the objects. It ends short of whatever stands in the way."""
    depth_m, ids, (rows, columns) = depth_m[::4, ::4], ids[::4, ::4], depth_m.shape
    if longest_m <= 0 or not len(objects := np.unique(ids[ids > 0])):
        return 0.0, 0.0
    column, reach = rng.choice(np.nonzero(ids == rng.choice(objects))[1]), ids.shape[1] // 8
    way_m = depth_m[:, max(column - reach, 0) : column + reach + 1]
    falls = (np.arange(0, rows, 4)[:, None] - (rows - 1) / 2) / source.focal_px - source.pitch_rad
    in_the_way = (way_m > 0) & (source.height_m - falls * way_m > _FLOOR_M)
    ahead_m = np.clip(way_m[in_the_way].min(initial=np.inf) - _CLEARANCE_M, 0, longest_m) * rng.uniform(0.3, 1)
    return ahead_m, ahead_m * ((columns - 1) / 2 - 4 * column) / source.focal_px


class Feed:
    """`part` is this process's number and the number of processes."""

    def __init__(
        self,
        streams: Sequence[Stream],
        photos: Sequence[FrameSet],
        schedule: Schedule,
        diet: Diet,
        input_px: Sequence[int],
        seed: int,
        part: tuple[int, int] = (0, 1),
    ) -> None:
        self._schedule, self._diet, self._input_px, self._seed, self._part = schedule, diet, tuple(input_px), seed, part
        self._labelled = [
            (stream, stream.frames.records[place])
            for stream in streams
            for place in _repeats(stream.frames.records, schedule.repeat_below)
        ]
        self._photos = [record for frames in photos for record in frames.records]

    @property
    def _readers(self) -> tuple[Callable, ...]:
        return _KEEPING_READERS if math.prod(self._input_px) <= _MOST_KEPT_PIXELS else _READERS

    def __getitem__(self, step: int) -> Batch:
        labelled, unlabelled = (
            range(step * count, (step + 1) * count)[self._part[0] :: self._part[1]]
            for count in self._diet.counts(self._schedule.batch)
        )
        return Batch([self.sample(number) for number in labelled], [self._views(number) for number in unlabelled])

    def _draw(self, pool: int, size: int, number: int) -> tuple[int, np.random.Generator]:
        place = _shuffled(size, self._seed, pool, number // size)[number % size]
        return int(place), np.random.default_rng([self._seed, pool + 2, number])

    def _framed(self, rgb: np.ndarray, ids: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        flip = self._schedule.flip or self._diet.flips
        affine = augment.random_framing(rgb.shape, self._input_px, flip, self._schedule.zoom, rng)
        return augment.move(rgb, affine, self._input_px), augment.move(ids, affine, self._input_px, HOLE)

    def _recoloured(self, rgb: np.ndarray, own: Recolour | None, rng: np.random.Generator) -> np.ndarray:
        return own(rgb, rng) if own else augment.jitter(rgb, self._schedule.colour, rng)

    def sample(self, number: int) -> Sample:
        place, rng = self._draw(0, len(self._labelled), number)
        (stream, record), (read_rgb, read_ids, read_depth_m) = self._labelled[place], self._readers
        rgb, shape = read_rgb(record, self._input_px)
        ids = read_ids(record, rgb.shape[1::-1])
        if stream.heights_m and rng.random() >= stream.unwarped_share:
            source, depth_m = stream.frames.camera(rgb.shape), read_depth_m(record, shape, rgb.shape[1::-1])
            target = dataclasses.replace(source, height_m=math.exp(rng.uniform(*np.log(stream.heights_m))))
            step_m = _approach(depth_m, ids, source, stream.advance * (source.height_m - target.height_m), rng)
            warped = warp(rgb, depth_m, ids, source, target, step_m)
            rgb, ids = fill_holes(warped), np.where(warped.valid, warped.instance_ids, HOLE)
        rgb, ids = self._framed(rgb, ids, rng)
        classes = np.array([label.category for label in record.labels], np.int64)
        return labelled_sample(self._recoloured(rgb, self._diet.labelled_colour, rng), ids, classes)

    def _views(self, number: int) -> Views:
        place, rng = self._draw(1, len(self._photos), number)
        rgb, _ = self._readers[0](self._photos[place], self._input_px)
        weak, ids = self._framed(rgb, np.zeros(rgb.shape[:2], np.int16), rng)
        strong, affine = self._recoloured(weak, self._diet.unlabelled_colour, rng), None
        if self._diet.distorts:
            affine = augment.one_distortion(self._input_px, rng)
            strong, ids = augment.move(strong, affine, self._input_px), augment.move(ids, affine, self._input_px, HOLE)
        return Views(weak, augment.erase_squares(strong, rng) if self._diet.erases else strong, ids == HOLE, affine)
