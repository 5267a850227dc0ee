"""One env that plays the episodes it is given."""

import math
import random
import traceback
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import gym
import habitat
import numpy as np
import torch
from habitat.datasets.object_nav.object_nav_dataset import ObjectNavDatasetV1
from habitat_baselines.utils.info_dict import extract_scalars_from_info
from omegaconf import DictConfig

from habitat_heightnav.core.errors import HeightnavError, UnscorableEpisode
from habitat_heightnav.core.geometry import Action


def seed_globals(seed: int) -> None:
    """For sensors, segmenters and policies that draw from the global generators."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)


def describe_error(error: Exception) -> str:
    """The message of a known fault, or the traceback of any other."""
    return str(error) if isinstance(error, HeightnavError) else "\n" + "".join(traceback.format_exception(error))


@dataclass(frozen=True)
class Begin:
    episode: Any
    seed: int


class EpisodeWorker(gym.Env):
    """`step` takes `Begin` or an action. Its info has `seconds`, and at the end `outcome`, `excluded` or `error`.

    Errors travel as text because an exception would end Habitat's worker loop without a word to its parent.
    """

    observation_space = gym.spaces.Dict()
    action_space = gym.spaces.Discrete(len(Action))

    def __init__(self, config: DictConfig, goal_ids: dict[str, int]) -> None:
        self._config, self._goal_ids = config.copy(), goal_ids
        self._env: habitat.Env | None = None

    def step(self, command: Begin | dict[str, Any]) -> tuple[Any, float, bool, dict[str, Any]]:
        try:
            if isinstance(command, Begin):
                return self._begin(command), 0.0, False, {"seconds": 0.0}
            assert self._env is not None
            start = perf_counter()
            observations = self._env.step(command)
            info = {"seconds": perf_counter() - start}
            if not self._env.episode_over:
                return observations, 0.0, False, info
            return None, 0.0, True, {**info, "outcome": self._outcome(self._env)}
        except UnscorableEpisode as error:
            return None, 0.0, True, {"excluded": str(error)}
        except Exception as error:
            return None, 0.0, True, {"error": describe_error(error)}

    def _begin(self, command: Begin) -> Any:
        if self._env is None:
            dataset = ObjectNavDatasetV1()
            dataset.episodes, dataset.category_to_task_category_id = [command.episode], self._goal_ids
            self._env = habitat.Env(self._config, dataset)
        seed_globals(command.seed)
        self._env.sim.seed(command.seed % 2**31)
        self._env.current_episode._shortest_path_cache = None  # Habitat frees it only if it picks the next itself.
        self._env.current_episode = command.episode
        observations = self._env.reset()
        height_m, pitch_rad, _ = self._env.task.rig.read_pose()
        self._lens = {
            "lens_height_m": height_m,
            "lens_above_navmesh_m": round(height_m - self._env.task.rig.navmesh_above_floor_m, 4),
            "pitch_deg": round(math.degrees(pitch_rad), 2) + 0.0,
        }
        return observations

    def _outcome(self, env: habitat.Env) -> dict[str, Any]:
        metrics = env.get_metrics()
        scalars = extract_scalars_from_info(metrics)
        for name in ("distance_to_goal_reward", "collisions.is_collision"):
            scalars.pop(name, None)
        if not math.isfinite(scalars.get("spl", 0)):
            raise HeightnavError(f"Habitat measured an SPL of {scalars['spl']}")
        return {
            **{
                name.removesuffix(".count"): round(value, 6) if math.isfinite(value) else None
                for name, value in scalars.items()
            },
            "stopped": bool(env.task.is_stop_called),
            "failure": metrics.get("failure") or None,
            **self._lens,
        }

    def close(self) -> None:
        if self._env is not None:
            self._env.close()
