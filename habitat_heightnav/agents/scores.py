"""Which of a segmenter's detections a policy believes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.frame import Detections, Segmenter

SURE = 0.9  # The calibrated score of a detection that just reaches its segmenter's threshold.
_LEAST_SURE = 0.85  # Calibration sets lower thresholds to keep a weak class's recall, not because they are precise.


@dataclass(frozen=True)
class ScoreRule:
    """The scores from which the target, and other things, are mapped; None leaves that to the segmenter.

    `doubtful` asks for detections from that score up as sightings, which are not mapped.
    """

    target: float | None = None
    others: float | None = None
    doubtful: float | None = None


class Sieve:
    """`segmenter` reports down to the lowest score that the rule needs, if it can."""

    def __init__(self, segmenter: Any, rule: ScoreRule) -> None:
        self._rule = rule
        asked = [score for score in (rule.target, rule.others, rule.doubtful) if score is not None]
        lowers = asked and hasattr(segmenter, "down_to")
        self.segmenter: Segmenter = segmenter.down_to(min(asked)) if lowers else segmenter
        self._thresholds: dict[str, float] = segmenter.thresholds if lowers else {}

    def _least(self, name: str, target: str) -> float:
        own = self._rule.target if category_index(name) == category_index(target) else self._rule.others
        return self._thresholds.get(name, -np.inf) if own is None else own

    def __call__(self, found: Detections, target: str) -> tuple[Detections, Detections]:
        """Those to map; and all of them, with each score's odds scaled so that its threshold becomes `SURE`."""
        found = found.only(~np.isnan(found.scores))
        scores = np.asarray(found.scores, np.float32)
        mapped = found.only(scores >= np.array([self._least(name, target) for name in found.categories], np.float32))
        if not self._thresholds:
            return mapped, found
        thresholds = np.array([self._thresholds.get(name, SURE) for name in found.categories]).clip(_LEAST_SURE, 0.999)
        return mapped, replace(found, scores=expit(logit(scores.clip(0, 0.9999)) - logit(thresholds) + logit(SURE)))
