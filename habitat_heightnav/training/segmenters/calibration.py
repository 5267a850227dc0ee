"""One rule for every model's score thresholds, from labelled frames at the source height alone."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from habitat_heightnav.core.categories import CATEGORIES, category_index
from habitat_heightnav.core.frame import Segmenter
from habitat_heightnav.data.records import FrameSet
from habitat_heightnav.data.scoring import frame_of

LEAST_SCORE = 0.2
_HIGHEST_SCORE = 0.999
_WANTED_PROBABILITY = 0.9
_CLASS_SPREAD = 0.5  # How far a class's intercept is expected to lie from the shared one.


def _verdicts(segmenter: Segmenter, frames: FrameSet) -> Iterator[tuple[int, float, bool]]:
    """Each detection's category and score, and whether it is right: over half of it lies on objects of its class.

    That, and not a good outline, decides whether a map gets the object in the right place.
    """
    for record in frames.records:
        found = segmenter.segment(frame := frame_of(frames, record, with_depth=False, with_truth=True))
        assert frame.truth is not None
        for mask, name, score in zip(found.masks, found.categories, found.scores, strict=True):
            if (index := category_index(name)) >= 0 and len(ids := frame.truth.instance_ids[mask]):
                yield index, score, (frame.truth.category_of_instance[ids] == index).mean() > 0.5


def fit_thresholds(verdicts: Sequence[tuple[int, float, bool]], names: Sequence[str]) -> dict[str, float]:
    """For each name, the score from which a detection is likely enough to be right, or that half the right ones reach.

    The chance is a logistic function of the score's logit, with one slope and an intercept for each class.
    """
    classes, scores, right = np.reshape(verdicts, (-1, 3)).T
    of_class = classes[:, None] == np.arange(len(CATEGORIES))
    inputs = np.column_stack([logit(scores.clip(1e-4, 1 - 1e-4)), np.ones(len(scores)), of_class])
    prior, stiffness = np.eye(inputs.shape[1])[0], np.array([0.1, 0.1, *[_CLASS_SPREAD**-2] * len(CATEGORIES)])

    def cost(fit: np.ndarray) -> tuple[float, np.ndarray]:
        odds, pull = inputs @ fit, stiffness * (fit - prior)
        value = (np.logaddexp(0, odds) - right * odds).sum() + pull @ (fit - prior) / 2
        return value, (expit(odds) - right) @ inputs + pull

    slope, shared, *own = minimize(cost, prior, jac=True, method="L-BFGS-B").x
    thresholds = {}
    for name in names:
        index = category_index(name)
        wanted = expit((logit(_WANTED_PROBABILITY) - shared - (own[index] if index >= 0 else 0)) / max(slope, 1e-3))
        if len(hits := scores[(right > 0) & (classes == index)]):
            wanted = min(wanted, np.median(hits))
        thresholds[name] = round(float(np.clip(wanted, LEAST_SCORE, _HIGHEST_SCORE)), 3)
    return thresholds


def calibrate(segmenter: Segmenter, frames: FrameSet) -> dict[str, float]:
    """The segmenter reports every detection from `LEAST_SCORE` up."""
    return fit_thresholds(list(_verdicts(segmenter, frames)), segmenter.categories)
