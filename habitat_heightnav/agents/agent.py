"""Segmenter, mapper, goal policy and planner, one step at a time."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

import numpy as np

from habitat_heightnav.agents.goals import GoalPolicy, Situation
from habitat_heightnav.agents.maps import Maps, MapSource
from habitat_heightnav.agents.scores import ScoreRule, Sieve
from habitat_heightnav.core.categories import CATEGORIES, category_index
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Detections, Frame, Segmenter, frame_for, segment
from habitat_heightnav.core.geometry import Action, Body, Pose
from habitat_heightnav.mapping.semantic_map import CELL_M
from habitat_heightnav.planning.planner import Costs, Planner


class Agent:
    """Call `reset` with the target's name, then `act` on each frame until it answers `Action.STOP`.

    After `act`, `situation` and `goal_m` show what it saw and where it is heading. `seconds` sums time by stage.
    `max_steps` is the limit that the policy is told of; 0 is none.
    """

    def __init__(
        self,
        segmenter: Segmenter,
        make_policy: Callable[[], GoalPolicy],
        body: Body | None = None,
        max_steps: int = 500,
        map_source: MapSource | None = None,
    ) -> None:
        self.map_source = map_source or MapSource()
        self.map_source.check(segmenter)
        self._given_segmenter, self._make_policy, self._body = segmenter, make_policy, body or Body()
        self._max_steps = max_steps or math.inf
        self.reset(CATEGORIES[0])

    def reset(self, target: str, seed: int = 0) -> None:
        if category_index(target) < 0:
            raise HeightnavError(f"unknown target '{target}'; choose from {', '.join(CATEGORIES)}")
        self._target, self._rng = CATEGORIES[category_index(target)], np.random.default_rng(seed)
        self._maps, self._planner = Maps(self.map_source, self._body), Planner(self._body)
        self._policy, self._expected = self._make_policy(), Pose()
        self._sieve = Sieve(self._given_segmenter, getattr(self._policy, "score_rule", ScoreRule()))
        self.segmenter = self._sieve.segmenter
        self.situation: Situation | None = None
        self.goal_m: np.ndarray | None = None
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self.seconds[stage] += perf_counter() - start

    def act(self, frame: Frame, detections: Detections | None = None) -> Action:
        """`detections` are those of `self.segmenter`, if the frame has been through it already.

        A pose that is not finite is taken to be where the last action should have led.
        """
        frame = self.map_source.sensed(frame.or_at(self._expected))
        action = self._choose(frame, detections)
        self._expected = self._body.after(frame.pose, action)
        return action

    def _choose(self, frame: Frame, detections: Detections | None) -> Action:
        with self._timed("segmenter"):
            detections, sightings = self._sieve(detections or segment(self.segmenter, frame), self._target)
            ring = frame.ring if self.map_source.model else ()
            around = [self._sieve(segment(self.segmenter, view), self._target)[0] for view in ring]
        with self._timed("mapper"):
            known, predicted = self._maps.update(frame, detections, around)
        with self._timed("planner"):
            self._planner.observe(frame.pose)
            suspect = known.suspect.copy()
            for bump_m in self._planner.bumps_m:
                row, column = known.to_cell(bump_m)
                suspect[round(row), round(column)] = True
            costs = Costs(known.obstacle, suspect, known.floor_seen, CELL_M, self._body)
        frame = frame_for(self._policy, frame)
        step = self.situation.step + 1 if self.situation else 0
        now = self.situation = Situation(
            self._target, frame, detections, known, costs.walkable, self._body, self._rng, sightings, step,
            self._max_steps - step, predicted,
        )  # fmt: skip
        self.goal_m = None
        proposals = iter(self._policy.propose(now))
        while True:
            with self._timed("policy"):
                # With nowhere to go it keeps looking: stopping would claim to have found the target.
                proposal = next(proposals, Action.LEFT)
            if isinstance(proposal, Action):
                return proposal
            with self._timed("planner"):
                action = self._planner.step_towards(costs, proposal, frame.pose, now.cell)
            if action is not None:
                self.goal_m = proposal
                return action
