"""What a robot senses in one step, and what a segmenter finds in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress
from typing import Any, Protocol

import numpy as np

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import file_digest
from habitat_heightnav.core.geometry import Action, Camera, Pose
from habitat_heightnav.core.top_down import ring_yaws_rad


@dataclass(frozen=True)
class GroundTruth:
    """`instance_ids` is (H, W) int. `category_of_instance[id]` indexes `CATEGORIES`, or is -1 for none.

    `best_action` is worked out only for the oracle. `top_down` is the label of `core.top_down`, if a sensor gives it.
    """

    instance_ids: np.ndarray
    category_of_instance: np.ndarray
    best_action: Action | None = None
    top_down: np.ndarray | None = None


@dataclass(frozen=True)
class Frame:
    """One view.

    `rgb` is (H, W, 3) uint8, red first. `depth_m` is (H, W) float32 along the optical axis, with 0 for a hole or a
    surface nearer than the camera's range, and infinity for one beyond it. `truth` is set only for a segmenter or
    policy that declares `uses_ground_truth = True`. `ring` holds the views of extra cameras, clockwise from ahead.
    """

    rgb: np.ndarray
    depth_m: np.ndarray
    camera: Camera
    pose: Pose
    truth: GroundTruth | None = None
    ring: Sequence["Frame"] = ()

    def __post_init__(self) -> None:
        shape = (self.camera.height_px, self.camera.width_px)
        if self.rgb.shape != (*shape, 3) or self.depth_m.shape != shape:
            raise ValueError(f"rgb {self.rgb.shape} and depth_m {self.depth_m.shape} do not fit a {shape} camera")

    def or_at(self, expected: Pose) -> "Frame":
        """This frame, or if its pose is unknown, the same views from the expected one."""
        if self.pose.is_known:
            return self
        yaws_rad = ring_yaws_rad(len(self.ring)).tolist()
        ring = [replace(view, pose=expected.turned(yaw_rad)) for view, yaw_rad in zip(self.ring, yaws_rad, strict=True)]
        return replace(self, pose=expected, ring=ring)


@lru_cache(maxsize=4)
def no_depth(rows: int, columns: int) -> np.ndarray:
    """For a camera without a depth sensor, all is beyond its range."""
    return np.full((rows, columns), np.inf, np.float32)


@dataclass(frozen=True)
class Detections:
    """N objects: `masks` is (N, H, W) bool, `categories` their names and `scores` (N,) in [0, 1]. N may be 0."""

    masks: np.ndarray
    categories: Sequence[str]
    scores: np.ndarray

    def __post_init__(self) -> None:
        if self.masks.ndim != 3 or self.masks.dtype != np.bool_:
            raise ValueError(f"masks must be (N, H, W) bool, not {self.masks.shape} {self.masks.dtype}")
        if not len(self.masks) == len(self.categories) == len(self.scores):
            raise ValueError(
                f"got {len(self.masks)} masks, {len(self.categories)} categories and {len(self.scores)} scores"
            )

    def only(self, kept: np.ndarray) -> "Detections":
        """`kept` is (N,) bool."""
        if kept.all():
            return self
        return Detections(self.masks[kept], list(compress(self.categories, kept)), np.asarray(self.scores)[kept])


class Segmenter(Protocol):
    """One instance serves every env, so it keeps no state between frames.

    Optional attributes are stored with each run: `weights`, a list of files, and `thresholds`, a dict of numbers.
    An optional `segment_batch` takes a list of frames, one from each env, and returns what `segment` would for each.
    An optional `down_to(score)` returns a segmenter that also reports what it doubts, from that score up; `thresholds`
    then holds, for each name, the score from which a detection is sure.
    """

    @property
    def categories(self) -> Sequence[str]:
        """Every name that `segment` may return."""

    def segment(self, frame: Frame) -> Detections:
        """Return the objects in `frame` that are sure enough to be mapped."""


def check_threshold(threshold: object) -> None:
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold < 1):
        raise HeightnavError(f"a score threshold must be at least 0 and below 1, not {threshold!r}")


def uses_ground_truth(part: object) -> bool:
    return bool(getattr(part, "uses_ground_truth", False))


def frame_for(part: object, frame: Frame) -> Frame:
    if uses_ground_truth(part):
        return frame
    return replace(frame, truth=None, ring=[frame_for(part, view) for view in frame.ring])


def _checked(detections: object, segmenter: Segmenter) -> Detections:
    if not isinstance(detections, Detections):
        raise TypeError(f"{type(segmenter).__name__}.segment returned {type(detections).__name__}, not Detections")
    return detections


def segment(segmenter: Segmenter, frame: Frame) -> Detections:
    """Run a segmenter, keeping ground truth from any that does not declare it."""
    return _checked(segmenter.segment(frame_for(segmenter, frame)), segmenter)


def segment_together(segmenter: Any, frames: Sequence[Frame]) -> list[Detections]:
    """The same, for a segmenter that has `segment_batch`."""
    found = segmenter.segment_batch([frame_for(segmenter, frame) for frame in frames])
    return [_checked(detections, segmenter) for detections in found]


def weight_hashes(segmenter: Segmenter, *others: object) -> list[str]:
    paths = [*getattr(segmenter, "weights", []), *(path for own in others for path in getattr(own, "weight_files", []))]
    return [file_digest(path) for path in paths]
