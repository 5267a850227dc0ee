"""Tests a segmenter for the mistakes that would otherwise show only as a poor score."""

import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.findings import Finding
from habitat_heightnav.core.frame import Detections, Frame

Segment = Callable[[Frame], Detections]
_CLEARLY_BETTER = 1.25


def _agreement(frames: Sequence[Frame], found: Sequence[Detections], known: set[int]) -> float:
    """The F1 score of pixels against ground truth, over the categories that the segmenter has."""
    shared = total = 0
    for frame, detections in zip(frames, found, strict=True):
        assert frame.truth is not None
        truth = frame.truth.category_of_instance[frame.truth.instance_ids]
        indices = np.array([category_index(name) for name in detections.categories])
        for index in known:
            ours, theirs = detections.masks[indices == index].any(0), truth == index
            shared, total = shared + (ours & theirs).sum(), total + ours.sum() + theirs.sum()
    return 2 * shared / max(total, 1)


def _copy(frame: Frame) -> Frame:
    return dataclasses.replace(frame, rgb=frame.rgb.copy(), depth_m=frame.depth_m.copy())


def _shapes(segment: Segment, frames: Sequence[Frame], found: Sequence[Detections]) -> Finding:
    blank = dataclasses.replace(frames[0], rgb=0 * frames[0].rgb, depth_m=np.zeros_like(frames[0].depth_m))
    for detections in (*found, segment(blank)):
        if detections.masks.shape[1:] != blank.depth_m.shape:
            sizes = f"masks are {detections.masks.shape[1:]} but frames are {blank.depth_m.shape}"
            return Finding("shapes", "FAULT", f"{sizes}; resize them to the frame's rows and columns")
        if not ((np.asarray(detections.scores) >= 0) & (np.asarray(detections.scores) <= 1)).all():
            return Finding("shapes", "FAULT", "scores must lie from 0 to 1; return probabilities, not logits")
    return Finding("shapes", "ok", f"{sum(len(each.masks) for each in found)} detections in {len(frames)} frames")


def _names(declared: Sequence[str], found: Sequence[Detections]) -> Finding:
    if undeclared := {name for detections in found for name in detections.categories} - set(declared):
        return Finding("class names", "FAULT", f"it returned {min(undeclared)!r}; add that to its `categories`")
    if ignored := [name for name in declared if category_index(name) < 0]:
        examples = ", ".join(ignored[:5])
        return Finding(
            "class names", "note", f"{len(ignored)} of {len(declared)} join no category and are ignored: {examples}"
        )
    return Finding("class names", "ok", f"all {len(declared)} join a category")


def _repeats(segment: Segment, frame: Frame, first: Detections) -> Finding:
    again = segment(given := _copy(frame))
    if not (np.array_equal(given.rgb, frame.rgb) and np.array_equal(given.depth_m, frame.depth_m)):
        return Finding("side effects", "FAULT", "it changes the frame, which the mapper reads next; work on a copy")
    if not np.array_equal(again.masks, first.masks):
        return Finding(
            "side effects", "note", "one frame gave two answers; a model may be in training mode, or keep state"
        )
    return Finding("side effects", "ok", "the frame is left alone, and gives the same answer again")


def _colour_order(segment: Segment, frames: Sequence[Frame], found: Sequence[Detections], known: set[int]) -> Finding:
    swapped = [segment(dataclasses.replace(_copy(frame), rgb=frame.rgb[..., ::-1].copy())) for frame in frames]
    given, other = _agreement(frames, found, known), _agreement(frames, swapped, known)
    scores = f"pixel F1 against ground truth is {given:.2f}, and {other:.2f} with red and blue swapped"
    if max(given, other) < 0.05:
        return Finding("colour order", "note", f"cannot tell: {scores}. Check its class order and preprocessing")
    if other > _CLEARLY_BETTER * given:
        return Finding("colour order", "FAULT", f"{scores}; it seems to expect BGR, so give it frame.rgb[..., ::-1]")
    return Finding("colour order", "ok", scores)


def check_segmenter(segment: Segment, declared: Sequence[str], frames: Sequence[Frame]) -> Iterator[Finding]:
    """The frames carry ground truth, and `segment` decides whether the segmenter gets it."""
    found, seconds = [], []
    for frame in map(_copy, frames):
        start = time.perf_counter()
        found.append(segment(frame))
        seconds.append(time.perf_counter() - start)
    yield (shapes := _shapes(segment, frames, found))
    if shapes.verdict == "FAULT":
        return
    yield _names(declared, found)
    yield _repeats(segment, frames[0], found[0])
    yield _colour_order(segment, frames, found, {category_index(name) for name in declared} - {-1})
    step_s = np.median(seconds)
    yield Finding(
        "speed",
        "ok",
        f"{1000 * step_s:.1f} ms a frame, or {step_s * 20_000 / 60:.1f} minutes per 100 episodes of 200 steps",
    )
