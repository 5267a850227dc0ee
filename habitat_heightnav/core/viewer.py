"""How the collection of frames and floor plans reaches a simulator."""

from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from habitat_heightnav.core.frame import Frame
from habitat_heightnav.core.top_down import CrossView


class Viewer(Protocol):
    """A robot in one scene. `elevation_m` tells the storeys apart."""

    elevation_m: float

    def move_at_random(self, rng: np.random.Generator) -> bool:
        """Stand at a navigable point and face any way. False if there is no floor under that point."""

    def look(self, height_m: float) -> Frame:
        """The view from that height, with ground truth and with depth at every range."""

    def look_around(self, height_m: float) -> CrossView:
        """The ring's views from that height, and the truth from above."""


class Scenes(Protocol):
    """One split of a dataset. It is pickled for each worker."""

    @property
    def names(self) -> list[str]: ...

    @property
    def description(self) -> dict[str, Any]:
        """What decides the frames, apart from the names: plain values that are stored with them."""

    def visit(self, name: str) -> AbstractContextManager[Viewer]: ...
