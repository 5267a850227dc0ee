"""The View Parsing Network, and the baselines of its paper that learn the change of view."""

from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor, nn

from habitat_heightnav.topdown.card import Card
from habitat_heightnav.topdown.networks.parts import Encoder, Inputs, Picture, PyramidDecoder, unit


def _relation(positions: int, hidden: int, cells: int) -> nn.Sequential:
    """Mixes positions, alike for every channel."""
    return nn.Sequential(nn.Linear(positions, hidden), nn.ReLU(), nn.Linear(hidden, cells), nn.ReLU())


class ViewParsing(nn.Module):
    """An encoder for each modality, a relation module for each of its views, and one decoder of their sum."""

    def __init__(self, card: Card, transformer: bool = True) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(Encoder(card, modality) for modality in card.modalities)
        self._width, self._side = self.encoders[0].width, card.map_px
        sizes = self.encoders[0].side ** 2, card.layers["relation"], card.map_px**2
        self.relations = nn.ModuleList(_relation(*sizes) for _ in range(len(self.encoders) * card.views * transformer))
        self.decoder = PyramidDecoder(self._width, card)

    def forward(self, inputs: Inputs) -> Tensor:
        encoded = [encoder(inputs) for encoder in self.encoders]
        if not self.relations:
            return self.decoder(sum(features.sum(1) for features in encoded))
        views = [view.flatten(2).flatten(0, 1) for features in encoded for view in features.unbind(1)]
        fused = sum(relation(view) for relation, view in zip(self.relations, views, strict=True))
        return self.decoder(torch.reshape(fused, (-1, self._width, self._side, self._side)))


class LateFusion(nn.Module):
    """The mean of the chances of one network for each modality."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        self.members = nn.ModuleList(ViewParsing(replace(card, modalities=[own])) for own in card.modalities)

    def forward(self, inputs: Inputs) -> Tensor:
        return torch.log(sum(member(inputs).softmax(1) for member in self.members) / len(self.members) + 1e-12)


class XFork(nn.Module):
    """The segmentation branch of Regmi and Borji's generator: each view becomes one vector, and they are summed."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        widths, self._views = card.layers["widths"], card.views
        self.picture, self.encoder, self.decoder = Picture(card, "rgb"), nn.Sequential(), nn.Sequential()
        for before, after in pairwise([3, *widths]):
            norm = nn.BatchNorm2d(after) if len(self.encoder) else nn.Identity()
            self.encoder.extend([nn.Conv2d(before, after, 4, 2, 1), norm, nn.LeakyReLU(0.2)])
        for number, (before, after) in enumerate(pairwise(widths[::-1])):
            dropout = nn.Dropout(card.layers["dropout"] * (number < 3))
            self.decoder.extend([nn.ConvTranspose2d(before, after, 4, 2, 1), nn.BatchNorm2d(after), dropout, nn.ReLU()])
        self.decoder.append(nn.ConvTranspose2d(widths[0], len(card.classes), 4, 2, 1))

    def forward(self, inputs: Inputs) -> Tensor:
        codes = self.encoder(self.picture(inputs))
        return self.decoder(codes.reshape(-1, self._views, *codes.shape[1:]).sum(1))


class Imitation(nn.Module):
    """From depth views and the map of visited cells, `state` (B, L, L), straight to a move: (B, K, 1, 1)."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        self.encoder, width = Encoder(card, "depth"), card.layers["head"]
        self.views = nn.Sequential(
            nn.Flatten(), nn.Linear(card.views * self.encoder.width * self.encoder.side**2, width)
        )
        steps = unit(1, 8), unit(8, 16, stride=2)
        self.state = nn.Sequential(*steps, nn.Flatten(), nn.Linear(16 * ((card.map_px + 1) // 2) ** 2, width))
        self.classifier = nn.Sequential(nn.BatchNorm1d(2 * width), nn.ReLU(), nn.Linear(2 * width, len(card.classes)))

    def forward(self, inputs: Inputs) -> Tensor:
        codes = self.views(self.encoder(inputs)), self.state(inputs["state"][:, None].float())
        return self.classifier(torch.cat(codes, 1))[..., None, None]
