"""The agent's side of one episode."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np

from habitat_heightnav.agents.drawing import draw_map, draw_view
from habitat_heightnav.agents.goals import Situation
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import Action
from habitat_heightnav.plugin.conventions import in_episode_frame
from habitat_heightnav.plugin.failure import report_detections
from habitat_heightnav.plugin.plan import Plan
from habitat_heightnav.plugin.policy import HabitatAgent, Sight
from habitat_heightnav.plugin.worker import Begin, describe_error, seed_globals
from habitat_heightnav.sim.scene_files import scene_name


class Play:
    """Its randomness depends on the run's seed and the episode alone, not on what ran before or runs beside it."""

    def __init__(self, plan: Plan, key: str, agent: HabitatAgent) -> None:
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
        self._true_goals_m = [in_episode_frame(episode, goal.position) for goal in episode.goals]
        self._simulator_s = self._agent_s = 0.0
        agent.reset(self.begin.seed)

    def __str__(self) -> str:
        return "episode {scene}:{episode_id} ({goal})".format(**self.identity)

    @property
    def _now(self) -> Situation:
        assert self._agent.core.situation is not None
        return self._agent.core.situation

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
        action.update(report_detections(self._now.detections, self._now.target))
        self.actions += str(action["action"])
        self._path_m.append(self._now.frame.pose.xy_m)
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

    def map_picture(self) -> np.ndarray:
        return draw_map(self._now, self._agent.core.goal_m, self._path_m, self._true_goals_m)

    @property
    def progress(self) -> str:
        return f"{self}, step {len(self.actions)}: {Action(int(self.actions[-1])).name.lower()}"

    def picture(self, stacked: bool = False) -> np.ndarray:
        """The view with the map beside it, or below it."""
        view, top_down = draw_view(self._now), self.map_picture()
        if not stacked:
            return np.hstack([view, top_down])
        spare = view.shape[1] - top_down.shape[1]
        return np.vstack([view, np.pad(top_down, [(0, 0), (spare // 2, spare - spare // 2), (0, 0)], "edge")])
