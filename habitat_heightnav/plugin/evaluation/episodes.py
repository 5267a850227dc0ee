"""The episodes of a run: checked, keyed, and put in an order that only they decide."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import habitat
import numpy as np
from omegaconf import DictConfig

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.plugin.environment.sensors import goal_index, goal_instance_ids
from habitat_heightnav.plugin.environment.task import goal_positions
from habitat_heightnav.sim import scene_files

MAX_EPISODES = 1_000_000


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


@contextmanager
def _naming(episode: Any) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        name = f"{scene_files.scene_name(episode.scene_id)}:{episode.episode_id}"
        raise HeightnavError(f"episode {name} is damaged: {error}") from error


def _start(episode: Any) -> list[float]:
    with _naming(episode):
        position, rotation = (
            [float(value) for value in own] for own in (episode.start_position, episode.start_rotation)
        )
        if (len(position), len(rotation)) != (3, 4) or not math.isfinite(sum(position + rotation)):
            raise ValueError("start_position needs 3 numbers, and start_rotation a quaternion of 4")
        return [round(value, 4) + 0.0 for value in position + rotation]


def _goals(episode: Any, goal_ids: dict[str, int]) -> list[Any]:
    with _naming(episode):
        if episode.object_category not in goal_ids:
            raise ValueError(f"category_to_task_category_id lacks its goal, {episode.object_category}")
        positions = goal_positions(episode, "VIEW_POINTS")
        if any(len(position) != 3 for position in positions) or not np.isfinite(positions).all():
            raise ValueError("each view point's position needs 3 numbers")
        return [goal_instance_ids(episode), (np.round(positions, 3) + 0.0).tolist()]


def generator_version(episode: Any) -> int | None:
    """Of the house generator, if that made the episode."""
    return episode.info.get("generator_version") if isinstance(episode.info, dict) else None


def episode_key(episode: Any) -> str:
    """Habitat's episode ids depend on the order in a file and repeat across scenes. This does neither."""
    return _digest([scene_files.scene_name(episode.scene_id), _start(episode), episode.object_category])[:12]


def choose_episodes(episodes: list[Any], count: int) -> dict[str, Any]:
    """One from each scene in turn, in an order that only their keys decide. A shorter list starts a longer one."""
    if (len(episodes) if count == -1 else min(count, len(episodes))) > MAX_EPISODES:
        raise HeightnavError(f"a run may have {MAX_EPISODES:,} episodes; set heightnav.episodes, or use content_scenes")
    by_scene: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for key, episode in sorted({episode_key(episode): episode for episode in reversed(episodes)}.items()):
        by_scene[episode.scene_id].append((key, episode))
    turns = sorted((turn, key, episode) for own in by_scene.values() for turn, (key, episode) in enumerate(own))
    if not turns:
        raise HeightnavError("the dataset holds no episodes; check habitat.dataset.data_path and split")
    if count != -1 and count < 1:
        raise HeightnavError(f"heightnav.episodes must be at least 1, or -1 for all, not {count}")
    if count > len(turns):
        habitat.logger.warning(f"{count} episodes were asked for, but the dataset has {len(turns)}; all will be run.")
    return {key: episode for _, key, episode in turns[: None if count == -1 else count]}


@dataclass(frozen=True)
class EpisodeList:
    """`episodes` is by key. `digest` also covers their goals, and `goal_ids` is the dataset's table of them."""

    episodes: dict[str, Any]
    digest: str
    goal_ids: dict[str, int]

    @classmethod
    def load(cls, config: DictConfig) -> "EpisodeList":
        dataset = habitat.make_dataset(config.habitat.dataset.type, config=config.habitat.dataset)
        episodes = choose_episodes(dataset.episodes, config.heightnav.episodes)
        goals = {
            name: _goals(episode, dataset.category_to_task_category_id)
            for name, episode in {episode.goals_key: episode for episode in episodes.values()}.items()
        }
        return cls(episodes, _digest([list(episodes), goals]), dataset.category_to_task_category_id)

    def goals_by_scene(self) -> dict[tuple[Path, Path], dict[int, int]]:
        """For each scene file and its scene config, the category of each goal object."""
        goals: dict[tuple[Path, Path], dict[int, int]] = defaultdict(dict)
        for episode in self.episodes.values():
            own = goals[Path(episode.scene_id), Path(episode.scene_dataset_config)]
            own.update(dict.fromkeys(goal_instance_ids(episode), goal_index(episode)))
        return goals

    def shard(self, number: int, count: int) -> list[str]:
        """Keys in the order in which to run them. Shards take whole scenes as far as they can."""
        keys = sorted(self.episodes, key=lambda key: self.episodes[key].scene_id)
        return keys[len(keys) * (number - 1) // count : len(keys) * number // count]
