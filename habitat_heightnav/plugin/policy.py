"""The agent, as a `habitat.Agent` and as a habitat-baselines policy."""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import habitat
import numpy as np
import torch
from habitat_baselines.common.baseline_registry import baseline_registry
from habitat_baselines.rl.ppo.agent_access_mgr import AgentAccessMgr
from habitat_baselines.rl.ppo.policy import Policy, PolicyActionData
from omegaconf import DictConfig, OmegaConf

from habitat_heightnav.agents.agent import Agent
from habitat_heightnav.agents.coverage.explorer import Explorer
from habitat_heightnav.agents.maps import MAPS, MapSource
from habitat_heightnav.core import registry
from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.frame import Detections, Frame, Segmenter, segment_together
from habitat_heightnav.plugin.config import body_of, explores
from habitat_heightnav.plugin.conventions import FrameReader
from habitat_heightnav.topdown.model import Vpn


def part_maker(settings: DictConfig, kind: registry.Kind) -> partial[Any]:
    """The configured segmenter's or policy's class, bound to its options."""
    options: Any = OmegaConf.to_container(settings[kind].options, resolve=True)
    return registry.maker(kind, settings[kind].name, options)


def make_segmenter(settings: DictConfig) -> Segmenter:
    return part_maker(settings, "segmenter")()


def make_map_source(settings: DictConfig) -> MapSource:
    return MapSource(settings.map.name, Vpn(settings.vpn_weights) if settings.map.name in MAPS[1:] else None)


class Sight(NamedTuple):
    """One env's part of a batch that has been segmented."""

    frame: Frame
    detections: Detections
    seconds: float


class HabitatAgent(habitat.Agent):
    """Acts on the observations of `HeightObjectNav-v0`. Several may share one segmenter."""

    def __init__(self, config: DictConfig, segmenter: Segmenter | None = None) -> None:
        segmenter = make_segmenter(config.heightnav) if segmenter is None else segmenter
        body, max_steps = body_of(config.habitat.simulator), config.habitat.environment.max_episode_steps
        make_policy, map_source = part_maker(config.heightnav, "policy"), make_map_source(config.heightnav)
        self.core = Agent(segmenter, make_policy, body, max_steps, map_source)
        self._read_frame = FrameReader(config.habitat.simulator)
        self._seed: int | None = config.habitat.seed

    def reset(self, seed: int = 0) -> None:
        self._seed = seed

    def act(self, observations: Mapping[str, np.ndarray], sight: Sight | None = None) -> dict[str, Any]:
        if self._seed is not None:  # The goal is known only from the first observation.
            self.core.reset(CATEGORIES[int(observations["goal_category"][0])], self._seed)
            self._seed = None
        if sight is None:
            return {"action": int(self.core.act(self._read_frame(observations)))}
        self.core.seconds["segmenter"] += sight.seconds
        return {"action": int(self.core.act(sight.frame, sight.detections))}


class ExploringAgent(habitat.Agent):
    """Acts on the observations of `HeightExplore-v0`."""

    def __init__(self, config: DictConfig) -> None:
        self.core = Explorer(part_maker(config.heightnav, "policy"), body_of(config.habitat.simulator))
        self._read_frame = FrameReader(config.habitat.simulator)

    def reset(self, seed: int = 0) -> None:
        self.core.reset(seed)

    def act(self, observations: Mapping[str, np.ndarray], sight: None = None) -> dict[str, Any]:
        self.frame = self._read_frame(observations)
        return {"action": int(self.core.act(self.frame))}


def make_agent(config: DictConfig, segmenter: Segmenter) -> Any:
    return ExploringAgent(config) if explores(config) else HabitatAgent(config, segmenter)


@baseline_registry.register_policy
class HeightnavPolicy(Policy):
    """One agent per env.

    Under the stock evaluator an env's hidden state holds its id. That evaluator drops the right rows of the hidden
    state when it pauses envs, whereas it forgets to tell the policy about env 0.
    """

    should_load_agent_state = False
    hidden_state_shape = (1,)
    hidden_state_shape_lens = (1,)

    def __init__(self, config: DictConfig, action_space: Any, segmenter: Segmenter | None = None) -> None:
        super().__init__(action_space)
        self._config, self._segmenter = config, segmenter
        self._agents: dict[int, Any] = {}
        self._read_frame = FrameReader(config.habitat.simulator)
        self._new_ids = itertools.count(1)

    @classmethod
    def from_config(
        cls, config: DictConfig, observation_space: Any, action_space: Any, **kwargs: Any
    ) -> "HeightnavPolicy":
        return cls(config, action_space)

    def _shared_segmenter(self) -> Segmenter:
        if self._segmenter is None:
            self._segmenter = make_segmenter(self._config.heightnav)
        return self._segmenter

    def agent(self, env_id: int) -> Any:
        if env_id not in self._agents:
            self._agents[env_id] = make_agent(self._config, self._shared_segmenter())
        return self._agents[env_id]

    def takes_batches(self) -> bool:
        return hasattr(self._shared_segmenter(), "segment_batch") and not explores(self._config)

    def sights(self, observations: Sequence[Mapping[str, np.ndarray]]) -> Sequence[Sight | None]:
        """Segments the envs' frames in one batch, or leaves that to each agent."""
        if len(observations) < 2 or not self.takes_batches():
            return [None] * len(observations)
        core = self.agent(0).core
        frames, start = [core.map_source.sensed(self._read_frame(own)) for own in observations], perf_counter()
        found = segment_together(core.segmenter, frames)
        seconds = (perf_counter() - start) / len(frames)
        return [Sight(frame, detections, seconds) for frame, detections in zip(frames, found, strict=True)]

    def use_segmenter(self, segmenter: Segmenter) -> None:
        """Share one that is loaded already."""
        self._segmenter = segmenter

    def act(
        self, observations: Any, rnn_hidden_states: Any, prev_actions: Any, masks: Any, deterministic: bool = False
    ) -> Any:
        env_ids = [int(state) or next(self._new_ids) for state in rnn_hidden_states]
        rows = [{key: value[row].cpu().numpy() for key, value in observations.items()} for row in range(len(env_ids))]
        actions = []
        for env_id, goes_on, own, sight in zip(env_ids, masks, rows, self.sights(rows), strict=True):
            if not goes_on:
                self.agent(env_id).reset(self._config.habitat.seed)
            actions.append([self.agent(env_id).act(own, sight)["action"]])
        return PolicyActionData(rnn_hidden_states.new_tensor(env_ids)[:, None], torch.tensor(actions))


@baseline_registry.register_agent_access_mgr
@AgentAccessMgr.register
class HeightnavAgentAccessMgr:
    """The part of habitat-baselines' agent manager that evaluation uses."""

    masks_shape = (1,)

    def __init__(self, config: DictConfig, env_spec: Any, **kwargs: Any) -> None:
        self.actor_critic = HeightnavPolicy.from_config(config, env_spec.observation_space, env_spec.action_space)

    def eval(self) -> None:
        """There is no training mode to leave."""
