"""One rule for every model's score thresholds, from labelled frames at the source height alone."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from habitat_heightnav.core.categories import CATEGORIES, category_index
from habitat_heightnav.results.scores import HIT, IGNORED, Matches

LEAST_SCORE = 0.2
_WANTED_PROBABILITY = 0.8
_CLASS_SPREAD = 0.5  # How far a class's intercept is expected to lie from the shared one.
_HIGHEST = 0.999


def calibrate(matches: Matches, names: Sequence[str]) -> dict[str, float]:
    """For each name, the score at which a detection is right four times in five, or else that keeps half its hits.

    The chance is a logistic function of the score's logit, with one slope and an intercept for each class.
    """
    judged = matches.outcomes[:, 0] != IGNORED
    scores, classes, right = matches.scores[judged], matches.categories[judged], matches.outcomes[judged, 0] == HIT
    inputs = np.column_stack(
        [logit(scores.clip(1e-4, 1 - 1e-4)), np.ones(len(scores)), np.eye(len(CATEGORIES))[classes]]
    )
    prior, stiffness = np.eye(inputs.shape[1])[0], np.array([0.1, 0.1, *[_CLASS_SPREAD**-2] * len(CATEGORIES)])

    def cost(fit: np.ndarray) -> tuple[float, np.ndarray]:
        odds, pull = inputs @ fit, stiffness * (fit - prior)
        return (np.logaddexp(0, odds) - right * odds).sum() + pull @ (fit - prior) / 2, (
            expit(odds) - right
        ) @ inputs + pull

    slope, shared, *own = minimize(cost, prior, jac=True, method="L-BFGS-B").x
    thresholds = {}
    for name in names:
        index = category_index(name)
        wanted = expit((logit(_WANTED_PROBABILITY) - shared - (own[index] if index >= 0 else 0)) / max(slope, 1e-3))
        hits = scores[right & (classes == index)]
        thresholds[name] = round(
            float(np.clip(wanted, LEAST_SCORE, min(np.median(hits) if len(hits) else 1, _HIGHEST))), 3
        )
    return thresholds
