"""SemExp's and Frontier's training: one PPO step is one goal, with the published rewards."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from habitat_heightnav.agents.goals import distance_to_m
from habitat_heightnav.agents.networks.models import Model
from habitat_heightnav.agents.published.base import GOAL_RADIUS_M, GOAL_STEPS, Choice
from habitat_heightnav.agents.published.frontier import random_point_m, slot_choice
from habitat_heightnav.agents.published.semexp import point_choice
from habitat_heightnav.core.geometry import Body
from habitat_heightnav.mapping.semantic_map import CELL_M
from habitat_heightnav.training.policies.floor_plans import FloorPlan
from habitat_heightnav.training.policies.settings import Ppo
from habitat_heightnav.training.policies.walk import MAX_STEPS, Walk
from habitat_heightnav.training.progress import run_blocks

_PER_METRE = 0.1
_PER_SQUARE_METRE = {"semexp": 0.02, "frontier": 0.05}
_UPDATES_PER_BLOCK = 10

# It makes a `plugin.ppo.Learner` from a network, the settings and one observation. Only the plugin may import Habitat.
MakeLearner = Callable[..., Any]


class GoalEnv:
    """An episode ends once the target is in view, with the reward for the rest of the way to it."""

    def __init__(self, model: Model, plans: Sequence[FloorPlan], rng: np.random.Generator) -> None:
        self._model, self._plans, self._rng = model, plans, rng
        self.spls: list[float] = []
        self._begin()

    def _begin(self) -> None:
        choice = None
        while choice is None:
            self.walk = Walk(self._plans, self._model.design.targets, self._rng)
            choice = self._next_choice()
        self.choice = choice

    def _next_choice(self) -> Choice | None:
        """None if the episode ends first. Frontier goes at random in the beginning, and while it has no candidate."""
        walk, design = self.walk, self._model.design
        while not walk.found and walk.steps < MAX_STEPS:
            known = walk.known()
            if self._model.policy == "semexp":
                return point_choice(design, known, walk.pose, walk.target)
            if walk.steps >= GOAL_STEPS:
                walkable = distance_to_m(known.obstacle) > Body().clearance_m
                if choice := slot_choice(design, known, walkable, walk.pose, walk.target):
                    return choice
            walk.go(random_point_m(walk.pose.xy_m, self._rng), GOAL_RADIUS_M, GOAL_STEPS)
        return None

    def _potential(self) -> float:
        """A goal's reward is the rise in this. For Frontier, ground counts for less the more it has been stood on."""
        walk = self.walk
        if self._model.policy == "frontier":
            area_m2 = (walk.map.explored[::2, ::2] / np.sqrt(1 + walk.visits)).sum() * (2 * CELL_M) ** 2
        else:
            area_m2 = np.count_nonzero(walk.map.explored) * CELL_M**2
        return _PER_SQUARE_METRE[self._model.policy] * area_m2 - _PER_METRE * (0 if walk.found else walk.left_m)

    def step(self, action: np.ndarray) -> tuple[float, bool]:
        """The reward, and whether the episode ended. `choice` is then the next episode's first."""
        before, walk = self._potential(), self.walk
        walk.go(self.choice.point_m(action), GOAL_RADIUS_M, GOAL_STEPS)
        reward, choice = self._potential() - before, self._next_choice()
        if choice is None:
            self.spls.append(walk.found * min(walk.shortest_m / (walk.walked_m + walk.left_m), 1))
            self._begin()
        else:
            self.choice = choice
        return reward, choice is None


def reinforce(
    model: Model, ppo: Ppo, plans: Sequence[FloorPlan], folder: Path, seed: int, make_learner: MakeLearner
) -> None:
    updates = math.ceil(ppo.steps / (GOAL_STEPS * ppo.envs * ppo.rollout))
    learner = make_learner(model.network, ppo, GoalEnv(model, plans, np.random.default_rng(seed)).choice.seen)

    def block(own: range, rng: np.random.Generator) -> Iterator[dict[str, float]]:
        envs = [GoalEnv(model, plans, child) for child in rng.spawn(ppo.envs)]
        learner.begin([env.choice.seen for env in envs])
        for update in own:
            earned: list[float] = []
            for _ in range(ppo.rollout):
                rewards, ended = zip(*map(GoalEnv.step, envs, learner.act()), strict=True)
                learner.record([env.choice.seen for env in envs], rewards, ended)
                earned += rewards
            figures = learner.update(ppo.rate * (1 - ppo.decay * update / updates))
            spls = [env.spls.pop() for env in envs for _ in range(len(env.spls))]
            yield {**figures, "reward": float(np.mean(earned)), **({"spl": float(np.mean(spls))} if spls else {})}

    run_blocks(folder, [model.network, learner.optimiser], updates, _UPDATES_PER_BLOCK, seed, block)
