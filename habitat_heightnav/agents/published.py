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
from habitat_heightnav.agents.verifier import Verifier
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import check_threshold
from habitat_heightnav.segmentation.methods import SHIPPED

GOAL_STEPS = 25
GOAL_RADIUS_M = 0.5
_TRIES = 3


@dataclass(frozen=True)
class Choice:
    """What a goal network sees, and the place that each of its actions stands for."""

    seen: dict[str, np.ndarray]
    point_m: Callable[[np.ndarray], Point]


class Published(ABC):
    """`threshold` is None for the segmenter's own, `published`, or the score from which the target is mapped.

    `target_rule=seeker` replaces the policy's own rule for accepting a target.
    """

    name: ClassVar[str]
    published_scores: ClassVar[ScoreRule]
    goal_steps: ClassVar[int] = GOAL_STEPS
    goal_radius_m: ClassVar[float] = GOAL_RADIUS_M

    def __init__(self, weights: str = SHIPPED, threshold: float | str | None = None, target_rule: str = "own") -> None:
        if target_rule not in ("own", "seeker"):
            raise HeightnavError(f"target_rule must be own or seeker, not '{target_rule}'")
        self._verifier = Verifier() if target_rule == "seeker" else None
        if self._verifier and threshold is not None:
            raise HeightnavError("target_rule=seeker weighs every score, so it takes no threshold")
        self.score_rule = self._verifier.score_rule if self._verifier else self._score_rule(threshold)
        self.weight_files = [find_weights(self.name, weights)]
        self._model, self._approach = load_model(self.name, self.weight_files[0]), Approach()
        self._goal_m: Point | None = None
        self._due = 0

    def _score_rule(self, threshold: float | str | None) -> ScoreRule:
        if threshold == "published":
            return self.published_scores
        check_threshold(threshold)
        return ScoreRule() if threshold is None else ScoreRule(float(threshold), self.published_scores.others)

    @abstractmethod
    def accept(self, now: Situation) -> np.ndarray:
        """The cells that are taken for the target, (R, C) bool."""

    @abstractmethod
    def choose(self, now: Situation) -> Point:
        """The next place to explore towards."""

    def propose(self, now: Situation) -> Proposals:
        self._model.design.target_number(now.target)
        yield from self._verifier.propose(now) if self._verifier else self._approach.propose(now, self.accept(now))
        for _ in range(_TRIES):
            if self._goal_m is None or now.step >= self._due:
                self._goal_m, self._due = self.choose(now), now.step + self.goal_steps
            if (goal := goal_near(now.map, self._goal_m, self.goal_radius_m))[now.here] > 0:
                yield goal
            self._goal_m = None  # It is there, or there is no way.
