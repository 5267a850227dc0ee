"""The agent, as a `habitat.Agent` and as a habitat-baselines policy."""

import inspect
import itertools
from collections.abc import Mapping
from functools import partial
from typing import Any

import habitat
import numpy as np
import torch
from habitat_baselines.common.baseline_registry import baseline_registry
from habitat_baselines.rl.ppo.agent_access_mgr import AgentAccessMgr
from habitat_baselines.rl.ppo.policy import Policy, PolicyActionData
from omegaconf import DictConfig, OmegaConf

from habitat_heightnav.agents.agent import Agent
from habitat_heightnav.core import registry
from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Segmenter
from habitat_heightnav.plugin.config import body_of
from habitat_heightnav.plugin.conventions import FrameReader


def part_maker(settings: DictConfig, kind: registry.Kind) -> partial[Any]:
    """The configured segmenter's or policy's class, bound to its options."""
    name, options = settings[kind].name, OmegaConf.to_container(settings[kind].options, resolve=True)
    part = registry.load(kind, name)
    method = "segment" if kind == "segmenter" else "propose"
    if not (inspect.isclass(part) and hasattr(part, method)):
        raise HeightnavError(f"the {kind} '{name}' must be a class with a {method}() method")
    try:
        inspect.signature(part).bind(**options)  # type: ignore[arg-type]
    except TypeError as error:
        raise HeightnavError(f"heightnav.{kind}.options do not fit '{name}': {error}") from error
    return partial(part, **options)  # type: ignore[arg-type]


def make_segmenter(settings: DictConfig) -> Segmenter:
    return part_maker(settings, "segmenter")()


class HabitatAgent(habitat.Agent):
    """Acts on the observations of `HeightObjectNav-v0`. Several may share one segmenter."""

    def __init__(self, config: DictConfig, segmenter: Segmenter | None = None) -> None:
        segmenter = make_segmenter(config.heightnav) if segmenter is None else segmenter
        self.core = Agent(segmenter, part_maker(config.heightnav, "policy"), body_of(config.habitat.simulator))
        self._read_frame = FrameReader(config.habitat.simulator)
        self._seed: int | None = config.habitat.seed

    def reset(self, seed: int = 0) -> None:
        self._seed = seed

    def act(self, observations: Mapping[str, np.ndarray]) -> dict[str, Any]:
        if self._seed is not None:  # The goal is known only from the first observation.
            self.core.reset(CATEGORIES[int(observations["goal_category"][0])], self._seed)
            self._seed = None
        return {"action": int(self.core.act(self._read_frame(observations)))}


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
        self._agents: dict[int, HabitatAgent] = {}
        self._new_ids = itertools.count(1)

    @classmethod
    def from_config(
        cls, config: DictConfig, observation_space: Any, action_space: Any, **kwargs: Any
    ) -> "HeightnavPolicy":
        return cls(config, action_space)

    def agent(self, env_id: int) -> HabitatAgent:
        if self._segmenter is None:
            self._segmenter = make_segmenter(self._config.heightnav)
        if env_id not in self._agents:
            self._agents[env_id] = HabitatAgent(self._config, self._segmenter)
        return self._agents[env_id]

    def use_segmenter(self, segmenter: Segmenter) -> None:
        """Share one that is loaded already."""
        self._segmenter = segmenter

    def act(
        self, observations: Any, rnn_hidden_states: Any, prev_actions: Any, masks: Any, deterministic: bool = False
    ) -> Any:
        env_ids = [int(state) or next(self._new_ids) for state in rnn_hidden_states]
        actions = []
        for row, env_id in enumerate(env_ids):
            agent = self.agent(env_id)
            if not masks[row]:
                agent.reset(self._config.habitat.seed)
            actions.append(
                [agent.act({key: value[row].cpu().numpy() for key, value in observations.items()})["action"]]
            )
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
