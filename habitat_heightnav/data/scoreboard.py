"""Scores segmenters into a folder, with a picture of each one's predictions."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from habitat_heightnav.core import registry
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import SHIPPED, file_name, write_atomically
from habitat_heightnav.core.frame import Detections, Segmenter, weight_hashes
from habitat_heightnav.core.geometry import height_name
from habitat_heightnav.data import layout
from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.data.records import FrameSet, Record
from habitat_heightnav.data.scoring import frame_of, match_frames
from habitat_heightnav.results.scores import SUFFIX, Scores
from habitat_heightnav.results.store import differences
from habitat_heightnav.segmentation.drawing import draw_detections
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter
from habitat_heightnav.segmentation.mask_rcnn import SUFFIXES, MaskRcnn
from habitat_heightnav.segmentation.methods import TRAINABLE
from habitat_heightnav.segmentation.named import MissingWeights, make_by_name

_PICTURED_FRAMES = 5
_PICTURED_SCORE = 0.5
_PICTURE_ROWS = 240


def frames_to_score(path: Path | None, root: Path, split: str, heights_m: Sequence[float]) -> list[FrameSet]:
    """The frames at a path, or else a split's at those heights; by default, at all that it has."""
    if path is None:
        heights_m = heights_m or list(layout.heights_in(root, split)) or [layout.SOURCE_HEIGHT_M]
        return [open_labelled(layout.folder_of(root, split, at), height_m=at) for at in dict.fromkeys(heights_m)]
    frames = open_labelled(path, **dict(zip(["height_m"], heights_m, strict=False)))
    if "height_m" not in frames.info or list(heights_m) not in ([], [frames.info["height_m"]]):
        raise HeightnavError(f"give the one height at which the frames in {path} were taken, with --heights")
    return [frames]


def _segmenter(name: str, weights: str, height_m: float, options: Mapping[str, Any]) -> tuple[str, Segmenter]:
    """The label and segmenter for a registered name, a class's path or a file. A `threshold` option is set to 0."""
    if (path := Path(name)).suffix.lower() in SUFFIXES:
        if options:
            raise HeightnavError(f"--option is for a registered segmenter or a class, not for the file {path}")
        return path.stem.replace(f"-{height_name(height_m)}", ""), MaskRcnn(path, threshold=0)
    name = registry.known_spelling("segmenter", name)
    if "threshold" in inspect.signature(registry.load_class("segmenter", name)).parameters:
        options = {"threshold": 0.0, **options}
    return name, make_by_name(name, weights, height_m, options)


def _column(frames: FrameSet, record: Record, found: Detections) -> np.ndarray:
    """The labels above the detections."""
    frame = frame_of(frames, record, False, True)
    both = GroundTruthSegmenter().segment(frame), found.only(np.asarray(found.scores) >= _PICTURED_SCORE)
    return np.vstack([draw_detections(frame.rgb, own, _PICTURE_ROWS) for own in both])


def _score(label: str, segmenter: Segmenter, frames: FrameSet, options: Mapping[str, Any], out: Path) -> None:
    """Scores of the same weights on the same frames are kept as they are."""
    about = {"label": label, "height_m": frames.info["height_m"], "frames": frames.digest}
    about |= {"weights": weight_hashes(segmenter), "options": dict(options)}
    stem = file_name(label) + f"-{height_name(about['height_m'])}m"
    if (path := out / f"{stem}{SUFFIX}").exists():
        if changed := differences(Scores.load(path).about, about):
            raise HeightnavError(
                f"{path} is for other frames, weights or options ({changed}); delete it or change --out"
            )
        if isinstance(segmenter, MaskRcnn):  # Anyone else's code may have changed since.
            return
    pictured, columns = frames.records[:: -(-len(frames.records) // _PICTURED_FRAMES)], []

    def watch(record: Record, found: Detections) -> None:
        if record in pictured:
            columns.append(_column(frames, record, found))

    scores = Scores(about, match_frames(segmenter, frames, watch))
    write_atomically(out / "pictures" / f"{stem}.jpg", cv2.imencode(".jpg", np.hstack(columns)[..., ::-1])[1].tobytes())
    scores.save(path)


def score_all(
    names: Sequence[str],
    weights: str,
    options: Mapping[str, Any],
    sets: Sequence[FrameSet],
    out: Path,
    every_height: bool = True,
) -> None:
    """Unless `every_height` is set, a method is scored only at the heights that it has weights for."""
    if weights == SHIPPED and set(names) & set(TRAINABLE) and not all(own.info.get("house_generator") for own in sets):
        print("note: these are the shipped weights, which know only generated houses; see --weights", file=sys.stderr)
    for name in dict.fromkeys(names):
        missing = []
        for frames in sets:
            try:
                _score(*_segmenter(name, weights, frames.info["height_m"], options), frames, options, out)
            except MissingWeights as error:
                missing.append(error)
                if every_height or len(missing) == len(sets):
                    raise missing[0] from None
