"""Instance masks as COCO's run-length code."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco_mask

Rle = dict[str, Any]


def least_area_px(shape: tuple[int, ...]) -> float:
    """An object counts if it covers more than this: 200 pixels of a 640x480 frame, or the same share of another."""
    return 200 * shape[0] * shape[1] / (640 * 480)


def encode_instances(instance_ids: np.ndarray, category_of_instance: np.ndarray) -> Iterator[tuple[int, Rle]]:
    """The category and mask of each instance that counts, in one pass over the (H, W) image."""
    by_column = cv2.transpose(instance_ids.astype(np.int32, copy=False)).ravel()
    edges = np.concatenate([[0], np.flatnonzero(by_column[1:] != by_column[:-1]) + 1, [by_column.size]])
    id_of_run = by_column[edges[:-1]]
    for instance in np.unique(id_of_run):
        runs = np.flatnonzero(id_of_run == instance)
        counts = np.diff(np.column_stack([edges[runs], edges[runs + 1]]).ravel(), prepend=0, append=by_column.size)
        if category_of_instance[instance] >= 0 and counts[1::2].sum() > least_area_px(instance_ids.shape):
            plain = {"size": instance_ids.shape, "counts": np.trim_zeros(counts, "b").tolist()}
            yield int(category_of_instance[instance]), coco_mask.frPyObjects(plain, *instance_ids.shape)


def run_lengths(counts: bytes) -> np.ndarray:
    """COCO's text has 5 bits a character, lowest first; from the fourth on, a run is less the one two before it."""
    codes = np.frombuffer(counts, np.uint8).astype(np.int64) - 48
    ends = np.flatnonzero(codes & 32 == 0)
    starts, codes = np.append(0, ends[:-1] + 1), codes[: ends.max() + 1]
    digits = (codes & 31) - 32 * (codes & 48 == 16)
    runs = np.add.reduceat(digits << 5 * (np.arange(len(codes)) - starts.repeat(ends + 1 - starts)), starts)
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs


def encode_mask(mask: np.ndarray) -> Rle:
    return dict(coco_mask.encode(cv2.transpose(mask.view(np.uint8)).T))


def paint(rles: Sequence[Rle], size_px: tuple[int, ...]) -> np.ndarray:
    """An int16 image of that width and height, where mask i is i + 1. Of two that overlap, the smaller is on top."""
    by_column = np.zeros(size_px, np.int16)
    for number in sorted(range(len(rles)), key=lambda number: -int(coco_mask.area(rles[number]))):
        mask = cv2.resize(coco_mask.decode(rles[number]).T, size_px[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        by_column[mask.view(np.bool_)] = number + 1
    return np.ascontiguousarray(by_column.T)
