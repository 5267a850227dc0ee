"""What SemExp, PEANUT and Frontier share: a network that sets goals, until a target is accepted."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from habitat_heightnav.agents.approach import Approach
from habitat_heightnav.agents.exploring import goal_near
from habitat_heightnav.agents.goals import Point, Proposals, Situation
from habitat_heightnav.agents.networks.models import find_weights, load_model
from habitat_heightnav.agents.scores import ScoreRule
from habitat_heightnav.agents.seeker.verifier import Verifier
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import SHIPPED
from habitat_heightnav.core.frame import check_threshold

GOAL_STEPS = 25
GOAL_RADIUS_M = 0.5
_TRIES = 3
_PUBLISHED = "published"

Threshold = float | str | None


def _score(asked: Threshold, published: float | None) -> float | None:
    if str(asked).lower() == _PUBLISHED:
        return published
    if isinstance(asked, str):
        raise HeightnavError(f"a threshold is {_PUBLISHED}, null, or a number with a decimal point, not '{asked}'")
    check_threshold(asked)
    return None if asked is None else float(asked)


@dataclass(frozen=True)
class Choice:
    """What a goal network sees, and the place that each of its actions stands for."""

    seen: dict[str, np.ndarray]
    point_m: Callable[[np.ndarray], Point]


class Published(ABC):
    """`threshold` is the score from which the target is mapped, and `other_threshold` that for all else.

    Each is a number, `published`, or None for the segmenter's own; `threshold=published` sets both.
    `target_rule=seeker` replaces the policy's own rule for accepting a target.
    """

    name: ClassVar[str]
    published_scores: ClassVar[ScoreRule]
    goal_steps: ClassVar[int] = GOAL_STEPS
    goal_radius_m: ClassVar[float] = GOAL_RADIUS_M

    def __init__(
        self, weights: str = SHIPPED, threshold: Threshold = None, other_threshold: Threshold = None,
        target_rule: str = "own",
    ) -> None:  # fmt: skip
        if (target_rule := str(target_rule).lower()) not in ("own", "seeker"):
            raise HeightnavError(f"target_rule must be own or seeker, not '{target_rule}'")
        if target_rule == "seeker" and threshold is not None:
            raise HeightnavError("target_rule=seeker weighs every score, so it takes no threshold")
        if str(threshold).lower() == _PUBLISHED and other_threshold is None:
            other_threshold = _PUBLISHED
        self._verifier = Verifier() if target_rule == "seeker" else None
        self.score_rule = ScoreRule(
            _score(threshold, self.published_scores.target),
            _score(other_threshold, self.published_scores.others),
            self._verifier.score_rule.doubtful if self._verifier else None,
        )
        self.weight_files = [find_weights(self.name, weights)]
        self._model, self._approach = load_model(self.name, self.weight_files[0]), Approach()
        self._goal_m: Point | None = None
        self._due = 0

    @abstractmethod
    def accept(self, now: Situation) -> np.ndarray:
        """The cells that are taken for the target, (R, C) bool."""

    @abstractmethod
    def choose(self, now: Situation) -> Point:
        """The next place to explore towards."""

    def propose(self, now: Situation) -> Proposals:
        self._model.design.target_number(now.target)
        if self._verifier:
            self._verifier.evidence.update(now)
            yield from self._verifier.propose(now)
        else:
            yield from self._approach.propose(now, self.accept(now))
        for _ in range(_TRIES):
            if self._goal_m is None or now.step >= self._due:
                self._goal_m, self._due = self.choose(now), now.step + self.goal_steps
            if (goal := goal_near(now.map, self._goal_m, self.goal_radius_m))[now.here] > 0:
                yield goal
            self._goal_m = None  # It is there, or there is no way.
