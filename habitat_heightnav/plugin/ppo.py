"""habitat-baselines' PPO, for a goal network and envs that are not Habitat's."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import habitat
import numpy as np
import torch
from gym import spaces
from habitat_baselines.common.rollout_storage import RolloutStorage
from habitat_baselines.rl.ppo.ppo import PPO
from torch import Tensor, nn
from torch.distributions import Categorical

Seen = Mapping[str, np.ndarray]

_AS_PUBLISHED = {"clip_param": 0.2, "value_loss_coef": 0.5, "eps": 1e-5, "max_grad_norm": 0.5}
_GAE_TAU = 0.95
_LOGGED = ("value_loss", "action_loss", "dist_entropy")


def _as_column(actions: Tensor) -> Tensor:
    return actions.view(len(actions), -1)


class _ActorCritic(nn.Module):
    num_recurrent_layers = recurrent_hidden_size = 1

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def evaluate_actions(self, seen: Any, states: Tensor, _previous: Any, _masks: Any, actions: Tensor, _: Any) -> Any:
        choices, values = self.network(seen)
        chances = choices.log_prob(actions[:, 0] if isinstance(choices, Categorical) else actions)
        return values, chances[:, None], choices.entropy()[:, None], states, {}

    def policy_parameters(self) -> Any:
        return self.parameters()

    def aux_loss_parameters(self) -> dict[str, Any]:
        return {}


class Learner:
    """Call `begin`, then `act` and `record` in turn, and `update` after each rollout. `ppo` is a preset's section."""

    def __init__(self, network: nn.Module, ppo: Any, example: Seen) -> None:
        habitat.logger.setLevel(logging.WARNING)
        self._network, self._settings, self._device = network, ppo, next(network.parameters()).device
        self._ppo = PPO(
            _ActorCritic(network), ppo_epoch=ppo.epochs, num_mini_batch=ppo.minibatches, entropy_coef=ppo.entropy,
            lr=ppo.rate, use_clipped_value_loss=True, **_AS_PUBLISHED,
        )  # fmt: skip
        self.optimiser = self._ppo.optimizer
        seen = spaces.Dict({name: spaces.Box(0, 127, value.shape, value.dtype) for name, value in example.items()})
        choices, _ = network(self._batch([example]))
        slots = isinstance(choices, Categorical)
        actions = (
            spaces.Discrete(choices.param_shape[-1]) if slots else spaces.Box(-np.inf, np.inf, choices.event_shape)
        )
        self._rollouts = RolloutStorage(ppo.rollout, ppo.envs, seen, actions, self._ppo.actor_critic)
        self._rollouts.to(self._device)

    def _batch(self, seen: Sequence[Seen]) -> dict[str, Tensor]:
        return {name: torch.from_numpy(np.stack([own[name] for own in seen])).to(self._device) for name in seen[0]}

    def begin(self, seen: Sequence[Seen]) -> None:
        self._seen = self._batch(seen)
        self._rollouts.insert_first_observations(self._seen)

    @torch.no_grad()
    def act(self) -> np.ndarray:
        choices, values = self._network(self._seen)
        actions = choices.sample()
        chances = choices.log_prob(actions)[:, None]
        self._rollouts.insert(actions=_as_column(actions), action_log_probs=chances, value_preds=values)
        return _as_column(actions).cpu().numpy()

    def record(self, seen: Sequence[Seen], rewards: Sequence[float], ended: Sequence[bool]) -> None:
        self._seen = self._batch(seen)
        earned, goes_on = torch.tensor(rewards, dtype=torch.float32)[:, None], ~torch.tensor(ended)[:, None]
        self._rollouts.insert(self._seen, rewards=earned, next_masks=goes_on)
        self._rollouts.advance_rollout()

    def update(self, rate: float) -> dict[str, float]:
        with torch.no_grad():
            values = self._network(self._seen)[1]
        self._rollouts.compute_returns(values, self._settings.gae, self._settings.gamma, _GAE_TAU)
        # The row after the last step is never trained on, yet its stale advantage would enter the normalisation.
        self._rollouts.buffers["returns"][-1] = torch.inf
        self.optimiser.param_groups[0]["lr"] = rate
        figures = self._ppo.update(self._rollouts)
        self._rollouts.after_update()
        return {name: figures[name] for name in _LOGGED}
