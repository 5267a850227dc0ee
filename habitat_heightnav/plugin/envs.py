"""The envs of an evaluation: Habitat's vector envs, around workers that are told which episode to play."""

from typing import Any

import habitat
from habitat_baselines.common.env_factory import VectorEnvFactory
from omegaconf import DictConfig

from habitat_heightnav.core.errors import exit_on_error
from habitat_heightnav.plugin.embedded import EMBEDDED
from habitat_heightnav.plugin.plan import Plan, make_plan
from habitat_heightnav.plugin.worker import EpisodeWorker


class WorkerProcesses(habitat.VectorEnv):
    plan: Plan

    def abort(self) -> None:
        """`close` would wait for answers that a dead worker never gives."""
        self._is_closed = True
        for worker in self._workers:
            worker.kill()


class WorkerThread(habitat.ThreadedVectorEnv):
    """Spares a single env the start of a process and the copying of its images."""

    plan: Plan

    def abort(self) -> None:
        self.close()


class EpisodeEnvFactory(VectorEnvFactory):
    def construct_envs(self, config: DictConfig, workers_ignore_signals: bool = False, **kwargs: Any) -> habitat.VectorEnv:
        with exit_on_error():
            plan = make_plan(config)
        count = min(config.habitat_baselines.num_environments, len(plan.episodes.episodes))
        # habitat-sim aborts its whole process on some faults, so it always gets one of its own.
        kind = WorkerThread if count == 1 and config.habitat.simulator.type == EMBEDDED else WorkerProcesses
        arguments = [(config, plan.episodes.goal_ids)] * count
        envs = kind(EpisodeWorker, arguments, auto_reset_done=False, workers_ignore_signals=workers_ignore_signals)
        envs.plan = plan
        return envs
