"""Runs a segmenter over labelled frames."""

import sys
from collections.abc import Callable

import numpy as np
from pycocotools import mask as coco_mask
from tqdm import tqdm

from habitat_heightnav.core.categories import CATEGORIES, category_index
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Detections, Frame, GroundTruth, Segmenter, segment, uses_ground_truth
from habitat_heightnav.core.geometry import Pose
from habitat_heightnav.data.masks import encode_mask, paint
from habitat_heightnav.data.records import FrameSet, Record
from habitat_heightnav.results.scores import Matches, judge

_MOST_DETECTIONS = 100


def frame_of(frames: FrameSet, record: Record, with_depth: bool, with_truth: bool) -> Frame:
    rgb, truth = record.read_rgb(), None
    depth_m = record.read_depth_m(rgb.shape) if with_depth and record.depth else np.zeros(rgb.shape[:2], np.float32)
    if with_truth:
        ids = paint([label.rle for label in record.labels], rgb.shape[1::-1])
        truth = GroundTruth(ids, np.array([-1, *(label.category for label in record.labels)]))
    return Frame(rgb, depth_m, frames.camera(rgb.shape), Pose(), truth)


def _match(record: Record, found: Detections) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The categories, scores and outcomes of the best detections that join a category."""
    categories, scores = np.array([category_index(n) for n in found.categories], np.int8), np.asarray(found.scores, "f")
    order = np.argsort(-scores, kind="stable")
    order = order[categories[order] >= 0][:_MOST_DETECTIONS]
    crowds = np.array([label.crowd for label in record.labels], bool)
    ious = np.zeros((len(order), len(crowds)))
    alike = categories[order, None] == np.array([label.category for label in record.labels])
    if len(rows := np.flatnonzero(alike.any(1))):
        rles = [encode_mask(found.masks[place]) for place in order[rows]]
        ious[rows] = coco_mask.iou(rles, [label.rle for label in record.labels], crowds.view(np.uint8)) * alike[rows]
    return categories[order], scores[order], judge(ious, crowds)


def match_frames(
    segmenter: Segmenter, frames: FrameSet, watch: Callable[[Record, Detections], None] = lambda *_: None
) -> Matches:
    with_depth, matched = getattr(segmenter, "uses_depth", True), []
    if with_depth and not all(record.depth for record in frames.records):
        print(f"note: frames in {frames.path} have no depth, so the segmenter gets zeros", file=sys.stderr)
    label_counts = np.zeros((len(frames.records), len(CATEGORIES)), np.int32)
    for number, record in enumerate(tqdm(frames.records, frames.path.name, unit="frame", leave=False, mininterval=2)):
        frame = frame_of(frames, record, with_depth, uses_ground_truth(segmenter))
        found = segment(segmenter, frame)
        if found.masks.shape[1:] != frame.depth_m.shape:
            raise HeightnavError(f"masks are {found.masks.shape[1:]} but {record.image} is {frame.depth_m.shape}")
        watch(record, found)
        matched.append(_match(record, found))
        np.add.at(label_counts[number], [label.category for label in record.labels if not label.crowd], 1)
    if not label_counts.any():
        raise HeightnavError(f"{frames.path} has no labelled objects to score against")
    scenes = np.unique([record.scene for record in frames.records], return_inverse=True)[1]
    numbers = np.repeat(np.arange(len(matched), dtype=np.int32), [len(own[0]) for own in matched])
    return Matches(scenes, label_counts, numbers, *map(np.concatenate, zip(*matched, strict=True)))
