"""The network of SemExp (Chaplot et al., 2020) and of Frontier (Yu et al., 2023), with their checkpoints' names."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Distribution, Independent, Normal

HEADINGS = 72
SLOTS = 4
OTHER_CHANNELS = 8  # Beside the categories.
_EMBEDDING = 8
_MASKED = -1e8

Observation = Mapping[str, Tensor]


class _Trunk(nn.Module):
    def __init__(self, side_px: int, categories: int, widths: Sequence[int], hidden: int, first_pool: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for pool, before, after in zip(
            (first_pool, 2, 2, 2, 0), (categories + OTHER_CHANNELS, *widths[:4]), widths, strict=True
        ):
            if pool:
                layers.append(nn.MaxPool2d(pool) if pool > 1 else nn.Identity())
            layers += [nn.Conv2d(before, after, 3, padding=1), nn.ReLU()]
        self.main = nn.Sequential(*layers, nn.Flatten())
        self.linear1 = nn.Linear((side_px // first_pool // 8) ** 2 * widths[-1] + 2 * _EMBEDDING, hidden)
        self.linear2, self.critic_linear = nn.Linear(hidden, hidden), nn.Linear(hidden, 1)
        self.orientation_emb, self.goal_emb = nn.Embedding(HEADINGS, _EMBEDDING), nn.Embedding(categories, _EMBEDDING)

    def forward(self, seen: Observation) -> tuple[Tensor, Tensor]:
        image = seen["map"].to(torch.float32, memory_format=torch.channels_last)
        parts = self.main(image), self.orientation_emb(seen["heading"][:, 0]), self.goal_emb(seen["target"][:, 0])
        features = self.linear2(self.linear1(torch.cat(parts, 1)).relu()).relu()
        return features, self.critic_linear(features)


class _Gaussian(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.fc_mean, self.logstd = nn.Linear(hidden, 2), nn.ParameterDict({"_bias": torch.zeros(2, 1)})

    def forward(self, features: Tensor) -> Distribution:
        return Independent(Normal(self.fc_mean(features), self.logstd["_bias"][:, 0].exp(), False), 1)


class GoalNetwork(nn.Module):
    """From `map` (B, C, S, S), `heading` and `target` (B, 1) to a distribution over actions, and values (B, 1).

    An action is a point, before its sigmoid; or with `slots`, one of those that `filled` (B, slots) marks.
    """

    def __init__(
        self, side_px: int, categories: int, widths: Sequence[int], hidden: int, first_pool: int, slots: bool = False
    ) -> None:
        super().__init__()
        self.network, self._slots = _Trunk(side_px, categories, widths, hidden, first_pool), slots
        if slots:
            self.linear = nn.Linear(hidden, SLOTS)
        else:
            self.dist = _Gaussian(hidden)

    def forward(self, seen: Observation) -> tuple[Distribution, Tensor]:
        features, values = self.network(seen)
        if self._slots:
            return Categorical(logits=self.linear(features).masked_fill(seen["filled"] == 0, _MASKED)), values
        return self.dist(features), values
