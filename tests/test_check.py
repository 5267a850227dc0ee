import dataclasses
import importlib.util
from functools import partial

import numpy as np
import pytest
from running import SMALL, command, data_in
from scenes import FLAT, look

from habitat_heightnav.core.frame import Detections, segment
from habitat_heightnav.core.geometry import Pose
from habitat_heightnav.segmentation.checks import check_segmenter


class RedSofas:
    categories = ("couch",)

    def __init__(self, channel=0, name="couch", score=1.0, stride=1, scribbles=False):
        self.channel, self.name, self.score, self.stride, self.scribbles = channel, name, score, stride, scribbles

    def segment(self, frame):
        mask = frame.rgb[:: self.stride, :: self.stride, self.channel] > 128
        frame.depth_m[0, 0] += self.scribbles
        return Detections(mask[None], [self.name], np.array([self.score]))


def faults(segmenter):
    frame = look(FLAT, Pose(2, 1.2, -0.2), 0.88)
    frame = dataclasses.replace(frame, rgb=(frame.truth.instance_ids == 9)[..., None] * np.uint8([255, 0, 0]))
    frame.depth_m[0, 0] = 1
    findings = check_segmenter(partial(segment, segmenter), segmenter.categories, [frame])
    return [finding.topic for finding in findings if finding.verdict == "FAULT"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, []),
        ({"channel": 2}, ["colour order"]),
        ({"name": "sofa"}, ["class names"]),
        ({"score": 3.2}, ["shapes"]),
        ({"stride": 2}, ["shapes"]),
        ({"scribbles": True}, ["side effects"]),
    ],
)
def test_each_mistake_is_found(options, expected):
    assert faults(RedSofas(**options)) == expected


def test_the_command_passes_ground_truth(flat):
    shown = command("check", "ground_truth", *data_in(flat), *SMALL).stdout
    assert shown.count("ok   ") == 5 and "F1 against ground truth is 1.00" in shown


@pytest.mark.skipif(not importlib.util.find_spec("detr_segmenter"), reason="examples/detr_segmenter is not installed")
def test_the_detr_example_finds_furniture_in_the_reference_house(reference_house):
    assert "ok     colour order" in command("check", "detr", *data_in(reference_house)).stdout
