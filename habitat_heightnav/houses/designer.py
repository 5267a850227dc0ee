"""The catalogue of furniture styles, and the seeded choice of a style, its size and its finishes."""

import colorsys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from habitat_heightnav.houses.shapes import Finish, Piece
from habitat_heightnav.houses.textures import PICTURES

T = TypeVar("T")
Builder = Callable[[Piece, "Designer"], None]

BLACK = Finish("plain", (0.07, 0.07, 0.08))
STEEL = Finish("plain", (0.68, 0.7, 0.73))
WHITE = Finish("plain", (0.97, 0.97, 0.95))


@dataclass(frozen=True)
class Style:
    """`annotation` is the name in `.semantic.txt`. A held-out style never appears in training houses."""

    build: Builder
    annotation: str
    held_out: bool


CATALOGUE: dict[str, list[Style]] = defaultdict(list)


def style(role: str, annotation: str = "", held_out: bool = False) -> Callable[[Builder], Builder]:
    """List a builder as one way to fill a role, such as "dining chair"."""

    def register(build: Builder) -> Builder:
        CATALOGUE[role].append(Style(build, annotation or role, held_out))
        return build

    return register


class Designer:
    def __init__(self, rng: np.random.Generator, use_held_out: bool) -> None:
        self.rng, self._use_held_out = rng, use_held_out

    def make(self, role: str) -> Piece:
        chosen = self.pick([option for option in CATALOGUE[role] if self._use_held_out or not option.held_out])
        piece = Piece(chosen.annotation, chosen.build.__name__)
        chosen.build(piece, self)
        return piece

    def size(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def count(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.rng.integers(len(options))]

    def colour(
        self, hue: tuple[float, float] = (0, 1), saturation: tuple[float, float] = (0.05, 0.55),
        value: tuple[float, float] = (0.3, 0.9),
    ) -> tuple[float, ...]:  # fmt: skip
        return colorsys.hsv_to_rgb(self.size(*hue), self.size(*saturation), self.size(*value))

    def wood(self, texture: str = "wood", repeat_m: float = 0.8) -> Finish:
        return Finish(texture, self.colour((0.05, 0.1), (0.28, 0.62), (0.35, 0.92)), repeat_m)

    def paint(self, texture: str = "plain", repeat_m: float = 0.8) -> Finish:
        hue = self.pick([(0.06, 0.16), (0.06, 0.16), (0.25, 0.65), (0, 1)])
        return Finish(texture, self.colour(hue, (0.02, 0.22), (0.78, 1)), repeat_m)

    def board(self) -> Finish:
        """What cabinets and frames are made of."""
        return self.pick([self.wood(), self.wood(), self.paint(), Finish("plain", self.colour(value=(0.15, 0.55)))])

    def cloth(self) -> Finish:
        texture = self.pick(["weave", "weave", "weave", "plain", "stripes", "plaid", "blossom"])
        colour = self.pick(
            [self.colour(), self.colour((0.03, 0.13)), self.colour(saturation=(0, 0.1), value=(0.2, 0.95))]
        )
        return Finish(texture, colour, self.size(0.25, 0.6))

    def metal(self) -> Finish:
        return self.pick([BLACK, BLACK, STEEL, STEEL, Finish("plain", (0.72, 0.58, 0.3))])

    def stone(self) -> Finish:
        return Finish("marble", self.colour((0.05, 0.15), (0, 0.2), self.pick([(0.75, 1), (0.2, 0.5)])), 0.9)

    def china(self) -> Finish:
        return Finish("plain", self.colour((0.08, 0.6), (0, 0.07), (0.9, 1)))

    def plastic(self) -> Finish:
        return Finish("plain", self.colour(saturation=(0, 0.8), value=(0.2, 0.95)))

    def foliage(self) -> Finish:
        return Finish("leaf", self.colour((0.2, 0.4), (0.45, 0.85), (0.35, 0.7)), 0.25)

    def picture(self, glows: bool = False) -> Finish:
        return Finish(f"picture{self.count(0, PICTURES - 1)}", self.colour((0, 1), (0, 0.2), (0.8, 1)), 0, glows)
