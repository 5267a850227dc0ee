"""The agent's side of one episode."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import IntEnum
from time import perf_counter
from typing import Any

import numpy as np

from habitat_heightnav.agents.coverage.lattice import Move
from habitat_heightnav.agents.drawing import draw_coverage, draw_map, draw_plain_view, draw_view
from habitat_heightnav.agents.goals import Situation
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Action, Pose
from habitat_heightnav.plugin.conventions import in_episode_frame
from habitat_heightnav.plugin.environment.failure import report_detections
from habitat_heightnav.plugin.evaluation.plan import Plan
from habitat_heightnav.plugin.evaluation.worker import Begin, describe_error, seed_globals
from habitat_heightnav.plugin.policy import ExploringAgent, Sight
from habitat_heightnav.sim.scene_files import scene_name


class Play(ABC):
    """Its randomness depends on the run's seed and the episode alone, not on what ran before or runs beside it."""

    _action_type: type[IntEnum]

    def __init__(self, plan: Plan, key: str, agent: Any) -> None:
        episode, self._agent = plan.episodes.episodes[key], agent
        self.begin = Begin(episode, seed=int(key, 16) + 1_000_003 * plan.config.habitat.seed)
        self.identity = {
            "key": key,
            "scene": scene_name(episode.scene_id),
            "episode_id": episode.episode_id,
            "goal": episode.object_category,
        }
        self.actions = ""
        self.title = f"{plan.manifest['method']['label']}, {plan.manifest['camera']['height_m']:g} m"
        self._path_m: list[tuple[float, float]] = []
        self._simulator_s = self._agent_s = 0.0
        agent.reset(self.begin.seed)

    def __str__(self) -> str:
        return "episode {scene}:{episode_id} ({goal})".format(**self.identity)

    @abstractmethod
    def _note(self, action: dict[str, Any]) -> Pose:
        """Add to an action what the measures need, and return where it was chosen."""

    @abstractmethod
    def _view(self) -> np.ndarray: ...

    @abstractmethod
    def map_picture(self) -> np.ndarray: ...

    def act(
        self, observations: Mapping[str, np.ndarray], sight: Sight | None = None, forced: int | None = None
    ) -> dict[str, Any]:
        """The agent's action, unless a replay forces the stored one."""
        start = perf_counter()
        seed_globals(self.begin.seed + len(self.actions) + 1)
        try:
            action = self._agent.act(observations, sight)
        except Exception as error:
            raise HeightnavError(f"the agent failed in {self}, which is not scored: {describe_error(error)}") from error
        if forced is not None:
            action["action"] = forced
        self.actions += str(action["action"])
        self._path_m.append(self._note(action).xy_m)
        self._agent_s += perf_counter() - start + (sight.seconds if sight else 0)
        return action

    def add_simulator_time(self, seconds: float) -> None:
        self._simulator_s += seconds

    def seconds(self) -> dict[str, float]:
        stages = {
            **self._agent.core.seconds,
            "simulator": self._simulator_s,
            "total": self._simulator_s + self._agent_s,
        }
        return {stage: round(seconds, 5) for stage, seconds in stages.items()}

    @property
    def progress(self) -> str:
        return f"{self}, step {len(self.actions)}: {self._action_type(int(self.actions[-1])).name.lower()}"

    def picture(self, stacked: bool = False) -> np.ndarray:
        """The view with the map beside it, or below it."""
        view, top_down = self._view(), self.map_picture()
        if not stacked:
            return np.hstack([view, top_down])
        spare = view.shape[1] - top_down.shape[1]
        return np.vstack([view, np.pad(top_down, [(0, 0), (spare // 2, spare - spare // 2), (0, 0)], "edge")])


class _Search(Play):
    _action_type = Action

    @property
    def _now(self) -> Situation:
        return self._agent.core.situation

    def _note(self, action: dict[str, Any]) -> Pose:
        action.update(report_detections(self._now.detections, self._now.target))
        return self._now.frame.pose

    def _view(self) -> np.ndarray:
        return draw_view(self._now)

    def map_picture(self) -> np.ndarray:
        goals_m = [in_episode_frame(self.begin.episode, goal.position) for goal in self.begin.episode.goals]
        return draw_map(self._now, self._agent.core.goal_m, self._path_m, goals_m)


class _Exploration(Play):
    _action_type = Move

    def __str__(self) -> str:
        return "episode {scene}:{episode_id}".format(**self.identity)

    def _note(self, action: dict[str, Any]) -> Pose:
        return self._agent.frame.pose

    def _view(self) -> np.ndarray:
        return draw_plain_view(self._agent.frame)

    def map_picture(self) -> np.ndarray:
        return draw_coverage(self._agent.core.visited, self._agent.core.blocked)


def begin_play(plan: Plan, key: str, agent: Any) -> Play:
    return (_Exploration if isinstance(agent, ExploringAgent) else _Search)(plan, key, agent)
