"""The envs of an evaluation: Habitat's vector envs, around workers that are told which episode to play."""

import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import habitat
from habitat_baselines.common.env_factory import VectorEnvFactory
from omegaconf import DictConfig

from habitat_heightnav.core.errors import HeightnavError, exit_on_error
from habitat_heightnav.plugin.environment.embedded import EMBEDDED
from habitat_heightnav.plugin.evaluation.plan import Plan, make_plan
from habitat_heightnav.plugin.evaluation.worker import EpisodeWorker
from habitat_heightnav.results.store import Run

RESUME = "Finished episodes are kept; the same command resumes."


class _EpisodeEnvs(habitat.VectorEnv):
    """`episode` is whatever names the episode in an error."""

    def __init__(self, plan: Plan, count: int, workers_ignore_signals: bool) -> None:
        self.plan = plan
        arguments = [(plan.config, plan.episodes.goal_ids)] * count
        super().__init__(EpisodeWorker, arguments, auto_reset_done=False, workers_ignore_signals=workers_ignore_signals)

    def send(self, env_id: int, episode: object, command: Any) -> None:
        with _naming_a_dead_worker(episode):
            self.async_step_at(env_id, command)

    def receive(self, env_id: int, episode: object) -> tuple[Any, dict[str, Any]]:
        """The observations, or None if the episode has ended, and the worker's info."""
        with _naming_a_dead_worker(episode):
            observations, _, _, info = self.wait_step_at(env_id)
        if "error" in info:
            raise HeightnavError(f"{episode} could not be run: {info['error']}")
        return observations, info

    def abort(self) -> None:
        """`close` would wait for answers that a dead worker never gives."""
        self._is_closed = True
        for worker in self._workers:
            worker.kill()


class _EpisodeEnvInThread(_EpisodeEnvs, habitat.ThreadedVectorEnv):
    """Spares a single env the start of a process and the copying of its images."""

    def abort(self) -> None:
        if self._connection_read_fns[0].is_waiting:  # An interrupt may have taken the answer, so do not wait for it.
            self._is_closed = True
        self.close()


@contextmanager
def _naming_a_dead_worker(episode: object) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise HeightnavError(f"the env worker died in {episode}; its last output is above. {RESUME}") from error


def _start_envs(plan: Plan, count: int, workers_ignore_signals: bool = False) -> _EpisodeEnvs:
    if multiprocessing.get_start_method(allow_none=True) == "loky":  # joblib's own, under which env workers die.
        multiprocessing.set_start_method("forkserver", force=True)
    # habitat-sim aborts its whole process on some faults, so it always gets one of its own.
    in_thread = count == 1 and plan.config.habitat.simulator.type == EMBEDDED
    return (_EpisodeEnvInThread if in_thread else _EpisodeEnvs)(plan, count, workers_ignore_signals)


@contextmanager
def single_env(plan: Plan) -> Iterator[Callable[[object, Any], tuple[Any, dict[str, Any]]]]:
    """A function that sends one command and returns the answer."""
    envs = _start_envs(plan, 1)

    def step(episode: object, command: Any) -> tuple[Any, dict[str, Any]]:
        envs.send(0, episode, command)
        return envs.receive(0, episode)

    try:
        yield step
    finally:
        envs.abort()


class EpisodeEnvFactory(VectorEnvFactory):
    def construct_envs(
        self, config: DictConfig, workers_ignore_signals: bool = False, **kwargs: Any
    ) -> habitat.VectorEnv:
        with exit_on_error():
            plan = make_plan(config)
            Run.resume(plan.folder, plan.manifest)
        return _start_envs(
            plan, min(config.habitat_baselines.num_environments, len(plan.episodes.episodes)), workers_ignore_signals
        )
