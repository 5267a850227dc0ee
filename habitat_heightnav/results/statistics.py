"""95% intervals for means over episodes, which are not independent within a scene."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, stdtrit

MIN_SCENES = 10
_RESAMPLES = 2000
_MOST_UNITS = 400  # Beyond this the bootstrap has converged to the t interval, which costs nothing.
_Z = 1.959964


@lru_cache(maxsize=32)
def _draws(units: int) -> np.ndarray:
    """How often each unit is drawn in each resample, (resamples, units). Seeded, so that reports repeat."""
    return np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), _RESAMPLES).astype(float)


def resampled_unit(scenes: np.ndarray) -> str:
    return "scenes" if len(np.unique(scenes)) >= MIN_SCENES else "episodes"


def _units(scenes: np.ndarray) -> np.ndarray:
    return np.unique(scenes, return_inverse=True)[1] if resampled_unit(scenes) == "scenes" else np.arange(len(scenes))


def _width(units: int) -> float:
    """Plain percentiles are too narrow with 20 scenes, so they are taken as far out as Student's t asks."""
    return float(math.sqrt(units / (units - 1)) * stdtrit(units - 1, 0.975))


def resampling_weights(scenes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's unit, and each unit's weight: a row of ones, then a row for each resample."""
    unit_of = _units(scenes)
    return unit_of, np.vstack([np.ones(unit_of.max() + 1), _draws(int(unit_of.max()) + 1)])


def drawn_interval(figures: np.ndarray, units: int) -> tuple[float, float, float]:
    """A figure and its interval, from its value under each row of `resampling_weights`."""
    if units < 2 or np.isnan(figures[0]):
        return float(figures[0]), math.nan, math.nan
    low, high = np.nanquantile(figures[1:], [ndtr(-_width(units)), ndtr(_width(units))])
    return float(figures[0]), float(low), float(high)


def _allowing_for_the_unseen(mean: float, count: int, lowest: float) -> tuple[float, float]:
    """Where the mean could lie if a share q of episodes is unlike all those seen, which has probability (1 - q)^n."""
    share = 1 - 0.025 ** (1 / count)
    return mean - share * (mean - lowest), mean + share * (1 - mean)


def mean_interval(values: np.ndarray, scenes: np.ndarray, lowest: float = 0.0) -> tuple[float, float, float]:
    """The mean and its interval, for values from `lowest` to 1. `scenes` labels each value's scene.

    Whole scenes are resampled, or single episodes if there are few scenes (the expanded percentile interval).
    """
    count = len(values)
    if not count:
        return math.nan, math.nan, math.nan
    mean = float(values.mean())
    if values.min() == values.max():
        return mean, *_allowing_for_the_unseen(mean, count, lowest)  # Resampling would claim certainty.
    unit_of = _units(scenes)
    sums, sizes = np.bincount(unit_of, values), np.bincount(unit_of)
    if (units := len(sizes)) > _MOST_UNITS:
        half = _width(units) * float(np.linalg.norm(sums - mean * sizes)) / count
        return mean, max(mean - half, lowest), min(mean + half, 1.0)
    return drawn_interval(np.append(mean, _draws(units) @ sums / (_draws(units) @ sizes)), units)


def rate_interval(successes: np.ndarray, scenes: np.ndarray) -> tuple[float, float, float]:
    """As `mean_interval`, but never inside Wilson's interval: resampling a few failures understates their rate."""
    mean, low, high = mean_interval(successes, scenes)
    if not (count := len(successes)):
        return mean, low, high
    centre = (mean * count + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(count * mean * (1 - mean) + _Z**2 / 4) / (count + _Z**2)
    return mean, max(min(low, centre - half), 0.0), min(max(high, centre + half), 1.0)


def rate_difference_interval(differences: np.ndarray, scenes: np.ndarray) -> tuple[float, float, float]:
    """For paired successes. Near the ceiling few pairs differ, and resampling cannot find a kind that was not seen."""
    mean, low, high = mean_interval(differences, scenes, -1)
    if not len(differences):
        return mean, low, high
    least, most = _allowing_for_the_unseen(mean, len(differences), -1)
    return mean, min(low, least), max(high, most)


def with_ends(name: str, interval: tuple[float, float, float]) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
