"""`HeightExplore-v0`: cover as much floor as the steps allow, from the starts of ObjectNav episodes."""

import math
from typing import Any, ClassVar

import numpy as np
from habitat.core.embodied_task import Measure, SimulatorTaskAction
from habitat.core.registry import registry

from habitat_heightnav.agents.coverage.lattice import Move, heading_after
from habitat_heightnav.mapping.semantic_map import CELL_M
from habitat_heightnav.plugin.config import EXPLORE, body_of
from habitat_heightnav.plugin.conventions import from_habitat, in_episode_frame, to_habitat, turn
from habitat_heightnav.plugin.environment.task import HeightObjectNavTask

_ARRIVED_M = 0.01


@registry.register_task(name=EXPLORE)
class HeightExploreTask(HeightObjectNavTask):
    def check_episode(self, episode: Any) -> None:
        self.blocked_moves = 0


class _MoveAction(SimulatorTaskAction):
    """A move that is blocked leaves the agent as it was."""

    move: ClassVar[Move]

    def step(self, *args: Any, task: HeightExploreTask, **kwargs: Any) -> None:
        state, pose = self._sim.get_agent_state(), task.rig.stance()[0]
        aim_m = pose.turned(-self.move.bearing * math.pi / 2).ahead(self._sim.habitat_config.forward_step_size).xy_m
        aim = to_habitat((*aim_m, state.position[1])).astype(state.position.dtype)
        end = self._sim.pathfinder.try_step_no_sliding(state.position, aim)
        if math.dist(from_habitat(end)[:2], aim_m) > _ARRIVED_M:
            task.blocked_moves += 1
        else:
            rotation = state.rotation * turn(-heading_after(self.move, 0) * math.pi / 2)
            self._sim.set_agent_state(np.array(end), rotation, reset_sensors=False)


for _move in set(Move) - {Move.DONE}:
    registry.register_task_action(
        type(f"Heightnav{_move.name.title().replace('_', '')}Action", (_MoveAction,), {"move": _move})
    )


@registry.register_measure
class HeightnavCoverage(Measure):
    """The distinct 5 cm cells that the body has stood on, their area, and the moves that were blocked."""

    def __init__(self, *, sim: Any, **kwargs: Any) -> None:
        self._sim, radius = sim, body_of(sim.habitat_config).radius_m / CELL_M
        span = range(-int(radius), int(radius) + 1)
        self._disc = [(row, column) for row in span for column in span if math.hypot(row, column) <= radius]
        super().__init__()

    def _get_uuid(self, *args: Any, **kwargs: Any) -> str:
        return "coverage"

    def reset_metric(self, **kwargs: Any) -> None:
        self._cells: set[tuple[int, int]] = set()
        self.update_metric(**kwargs)

    def update_metric(self, *, episode: Any, task: HeightExploreTask, **kwargs: Any) -> None:
        x, y = (round(value / CELL_M) for value in in_episode_frame(episode, self._sim.get_agent_state().position))
        self._cells.update((x + row, y + column) for row, column in self._disc)
        self._metric = {"cells": len(self._cells), "m2": len(self._cells) * CELL_M**2, "blocked": task.blocked_moves}
