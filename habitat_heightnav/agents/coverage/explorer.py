"""The exploring agent, and what its policy sees."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Protocol

import numpy as np

from habitat_heightnav.agents.coverage.lattice import CENTRE, SIDE, STEPS, Move
from habitat_heightnav.core.frame import Frame, frame_for
from habitat_heightnav.core.geometry import Body, Pose

Cell = tuple[int, int]


@dataclass(frozen=True)
class Surroundings:
    """`visited` and `blocked` are lattices around the robot, (29, 29) bool, with ahead up and a step between cells.

    `cell` and `heading` place the robot on the lattice that it started on.
    """

    frame: Frame
    cell: Cell
    heading: int
    visited: np.ndarray
    blocked: np.ndarray
    body: Body
    rng: np.random.Generator


class ExplorationPolicy(Protocol):
    """A new instance is made for each episode."""

    def explore(self, now: Surroundings) -> Move: ...


class Explorer:
    """Call `reset`, then `act` on each frame. Poses count from the start, and stay on its lattice."""

    def __init__(self, make_policy: Callable[[], ExplorationPolicy], body: Body | None = None) -> None:
        self._make_policy, self._body = make_policy, body or Body()
        self.reset()

    def reset(self, seed: int = 0) -> None:
        self._policy, self._rng = self._make_policy(), np.random.default_rng(seed)
        self.visited, self.blocked = set[Cell](), set[Cell]()
        self._aim: Cell | None = None
        self._expected = Pose()
        self.seconds: dict[str, float] = defaultdict(float)

    @staticmethod
    def _around(cells: set[Cell], here: Cell, heading: int) -> np.ndarray:
        lattice, places = np.zeros((SIDE, SIDE), np.bool_), np.reshape(list(cells), (-1, 2)) - here + CENTRE
        lattice[tuple(places[((places >= 0) & (places < SIDE)).all(1)].astype(int).T)] = True
        return np.rot90(lattice, heading)

    def act(self, frame: Frame) -> Move:
        start, frame = perf_counter(), frame.or_at(self._expected)
        pose = frame.pose
        here = round(-pose.x_m / self._body.step_m), round(-pose.y_m / self._body.step_m)
        heading = round(-pose.yaw_rad / (math.pi / 2)) % 4
        if self._aim not in (None, here):
            self.blocked.add(self._aim)  # type: ignore[arg-type]
        self.visited.add(here)
        visited, blocked = (self._around(cells, here, heading) for cells in (self.visited, self.blocked))
        now = Surroundings(frame_for(self._policy, frame), here, heading, visited, blocked, self._body, self._rng)
        move = Move(self._policy.explore(now))
        step = STEPS[(heading + move.bearing) % 4]
        self._aim = here[0] + step[0], here[1] + step[1]
        self._expected = move.from_pose(pose, self._body.step_m)
        self.seconds["policy"] += perf_counter() - start
        return move
