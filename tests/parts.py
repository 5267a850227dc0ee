"""Segmenters and policies as users would write them."""

import os
from pathlib import Path

import numpy as np

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.frame import Detections
from habitat_heightnav.core.geometry import Action
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter


class Blind:
    categories = CATEGORIES

    def segment(self, frame):
        assert frame.truth is None
        return Detections(np.zeros((0, *frame.depth_m.shape), bool), [], np.zeros(0))


class SeesSofasEverywhere(Blind):
    def segment(self, frame):
        return Detections(np.ones((1, *frame.depth_m.shape), bool), ["couch"], np.ones(1))


class OnlyChairs(Blind):
    categories = ("chair",)


class Flaky(GroundTruthSegmenter):
    """Drops detections, drawing from NumPy's global generator."""

    def segment(self, frame):
        found = super().segment(frame)
        keep = np.random.random(len(found.masks)) < 0.3
        return Detections(found.masks[keep], list(np.array(found.categories)[keep]), found.scores[keep])


class FromFile(GroundTruthSegmenter):
    def __init__(self, path):
        self.weights, self.thresholds = [path], {"score": 0.9}
        Path(path).read_bytes()


class FailsWhileAFileExists(GroundTruthSegmenter):
    """In the second episode."""

    starts, was_at_start = 0, False

    def segment(self, frame):
        at_start = np.allclose(frame.pose.xy_m, 0, atol=1e-4)
        self.starts, self.was_at_start = self.starts + (at_start and not self.was_at_start), at_start
        if self.starts > 1 and Path("broken").exists():
            raise ZeroDivisionError("my own bug")
        return super().segment(frame)


class KillsWorkers(GroundTruthSegmenter):
    def segment(self, frame):
        import multiprocessing

        for child in multiprocessing.active_children():
            if type(child).__name__ == "ForkServerProcess":
                os.kill(child.pid, 9)
        return super().segment(frame)


class Scripted:
    def __init__(self, actions):
        self._actions = iter(str(actions))

    def propose(self, now):
        assert now.frame.truth is None
        yield Action(int(next(self._actions, "2")))


class RandomWalk:
    """Stops at a random step, with no regard to what it sees."""

    def propose(self, now):
        yield Action(now.rng.choice(4, p=[0.005, 0.595, 0.2, 0.2]))
