"""Scores a fixed list of episodes, each exactly once, and stores each row as its episode ends."""

from collections import defaultdict
from typing import Any

import imageio.v3 as imageio
import numpy as np
from habitat import logger
from habitat_baselines.rl.ddppo.ddp_utils import EXIT
from habitat_baselines.rl.ppo.evaluator import Evaluator
from habitat_baselines.utils.common import generate_video
from omegaconf import DictConfig
from tabulate import tabulate
from tqdm import tqdm

from habitat_heightnav.agents.drawing import captioned
from habitat_heightnav.core.errors import HeightnavError, exit_on_error
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.plugin.evaluation.envs import RESUME
from habitat_heightnav.plugin.evaluation.plan import Plan, parse_shard
from habitat_heightnav.plugin.evaluation.playing import Play, begin_play
from habitat_heightnav.plugin.evaluation.worker import describe_error
from habitat_heightnav.plugin.policy import HeightnavPolicy
from habitat_heightnav.results.store import Run

_PICTURED_EPISODES = 4
_LENS_TOLERANCE_M = 0.005


class _Evaluation:
    """Takes the envs in turn, or together if the segmenter can batch. Each renders while the later agents think."""

    def __init__(
        self, plan: Plan, run: Run, envs: Any, policy: HeightnavPolicy, asked: DictConfig, writer: Any
    ) -> None:
        self._plan, self._run, self._envs, self._policy, self._writer = plan, run, envs, policy, writer
        self._asked_camera, self._baselines = asked.heightnav.camera, asked.habitat_baselines
        self._makes_videos = bool(self._baselines.eval.video_option)
        self._plays: dict[int, Play] = {}
        self._frames: dict[int, list[np.ndarray]] = defaultdict(list)
        self._pictured, self._scored, self._sums = run.keys[:_PICTURED_EPISODES], 0, defaultdict[str, float](float)
        for row in run.rows():
            self._count(row)

    def play(self, keys: list[str]) -> None:
        done = self._run.done()
        self._waiting: dict[str, list[str]] = defaultdict(list)
        for key in keys:
            if key not in done:
                self._waiting[self._plan.episodes.episodes[key].scene_id].append(key)
        with tqdm(total=len(keys), initial=len(done.intersection(keys)), unit="episode", smoothing=0) as self._progress:
            for env_id in range(self._envs.num_envs):
                self._start_next(env_id)
            while self._plays:
                env_ids = list(self._plays)
                for group in [env_ids] if self._policy.takes_batches() else [[env_id] for env_id in env_ids]:
                    if EXIT.is_set():  # Under SLURM, Habitat turns signals into this flag.
                        raise HeightnavError(f"stopped by a signal. {RESUME}")
                    self._advance(group)

    def _start_next(self, env_id: int) -> None:
        """An env keeps its scene while it can, then takes one that no other has loaded."""
        last = self._plays.pop(env_id, None)
        own, busy = last and last.begin.episode.scene_id, {play.begin.episode.scene_id for play in self._plays.values()}
        if scenes := [scene for scene, keys in self._waiting.items() if keys]:
            key = self._waiting[min(scenes, key=lambda scene: (scene != own, scene in busy))].pop(0)
            play = self._plays[env_id] = begin_play(self._plan, key, self._policy.agent(env_id))
            self._envs.send(env_id, play, play.begin)

    def _advance(self, env_ids: list[int]) -> None:
        arrived = {}
        for env_id in env_ids:
            observations, info = self._envs.receive(env_id, play := self._plays[env_id])
            play.add_simulator_time(info.get("seconds", 0.0))
            if observations is None:
                self._finish(env_id, play, info)
                self._start_next(env_id)
            else:
                arrived[env_id] = observations
        try:
            sights = self._policy.sights(list(arrived.values()))
        except Exception as error:
            raise HeightnavError(f"the segmenter failed on a batch. {RESUME} {describe_error(error)}") from error
        for (env_id, observations), sight in zip(arrived.items(), sights, strict=True):
            self._envs.send(env_id, play := self._plays[env_id], play.act(observations, sight))
            if self._makes_videos:
                self._frames[env_id].append(captioned(play.picture(), [play.title, play.progress]))

    def _finish(self, env_id: int, play: Play, info: dict[str, Any]) -> None:
        if "excluded" in info:
            self._run.exclude({**play.identity, "reason": info["excluded"]})
        else:
            row = {**play.identity, **info["outcome"], "steps": len(play.actions), "actions": play.actions}
            row["extra_cameras"] = self._plan.manifest["method"].get("extra_cameras", 0)
            self._check_lens(play, row)
            if row["key"] in self._pictured:
                write_atomically(
                    self._run.picture_path(row["key"]), imageio.imwrite("<bytes>", play.map_picture(), extension=".png")
                )
            self._save_video(self._frames.pop(env_id, []), row)
            self._run.add(row, play.seconds())
            self._count(row)
            means = {name: f"{total / self._scored:.3f}" for name, total in self._sums.items()}
            self._progress.set_postfix(means, refresh=False)
        self._progress.update()

    def _count(self, row: dict[str, Any]) -> None:
        self._scored += 1
        for name, key in self._run.figures.items():
            self._sums[name] += row[key]

    def _check_lens(self, play: Play, row: dict[str, Any]) -> None:
        """A checkpoint's config can replace the user's, so compare what the simulator reports with what was asked."""
        asked = self._asked_camera
        height_m = row["lens_height_m" if asked.above == "floor" else "lens_above_navmesh_m"]
        if abs(height_m - asked.height_m) > _LENS_TOLERANCE_M or abs(row["pitch_deg"] - asked.pitch_deg) > 0.1:
            raise HeightnavError(
                f"in {play} the lens was {height_m} m above the {asked.above} at {row['pitch_deg']} degrees, not "
                f"{asked.height_m} m at {asked.pitch_deg}; set habitat_baselines.load_resume_state_config=false"
            )

    def _save_video(self, frames: list[np.ndarray], row: dict[str, Any]) -> None:
        baselines = self._baselines
        generate_video(
            baselines.eval.video_option, baselines.video_dir, frames, f"{row['scene']}_{row['episode_id']}", 0,
            {name: row[name] for name in self._run.measures}, self._writer, baselines.video_fps, False,
            baselines.eval_keys_to_include_in_name,
        )  # fmt: skip


def _announce(run: Run, writer: Any, step_id: int) -> None:
    """Habitat's usual log lines and scalars, then the closing table."""
    summary, rows = run.summarise(), run.rows()
    for row in summary["excluded_episodes"]:
        logger.warning("Excluded episode {scene}:{episode_id} ({goal}): {reason}".format(**row))
    if not run.is_finished():
        logger.info(f"This shard is done; {len(run.keys) - len(run.done())} episodes of other shards are not.")
        return
    if not rows:
        raise HeightnavError(f"none of the episodes could be scored; {run.folder / 'excluded.jsonl'} says why")
    for name in rows[0]:
        if values := [row[name] for row in rows if type(row[name]) in (int, float)]:
            logger.info(f"Average episode {name}: {np.mean(values):.4f}")
            writer.add_scalar(f"eval_metrics/{name}", np.mean(values), step_id)
    table = {
        "method": summary["method"]["label"],
        "height (m)": f"{summary['camera']['height_m']:g}",
        "episodes": summary["episodes"],
        "excluded": summary["excluded"],
        **{title: f"{summary[key]:.3f}" for title, key in run.figures.items()},
        **({"extra cameras": views} if (views := summary["method"].get("extra_cameras")) else {}),
        "ms/step": f"{summary['ms_per_step']['total']:.1f}",
    }
    print(f"\n{tabulate([table], 'keys', disable_numparse=True)}\n\nResults: {run.folder}")


class HeightnavEvaluator(Evaluator):
    def evaluate_agent(
        self, agent: Any, envs: Any, config: DictConfig, checkpoint_index: int, step_id: int, writer: Any, *unused: Any
    ) -> None:
        with exit_on_error():
            if not hasattr(envs, "plan") or not isinstance(agent.actor_critic, HeightnavPolicy):
                raise HeightnavError(
                    "HeightnavEvaluator needs the vector_env_factory and rl.agent of heightnav/objectnav"
                )
            plan, shard = envs.plan, parse_shard(config.heightnav.shard)
            agent.actor_critic.use_segmenter(plan.segmenter)
            try:
                with Run.working_on(plan.folder, plan.manifest, shard) as run:
                    _Evaluation(plan, run, envs, agent.actor_critic, config, writer).play(plan.episodes.shard(*shard))
                    _announce(run, writer, step_id)
            except BaseException:
                envs.abort()
                raise
