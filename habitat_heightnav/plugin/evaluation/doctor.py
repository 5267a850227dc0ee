"""Checks a config the way that a run would use it, before hours are spent on the run."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from omegaconf import DictConfig

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.findings import Finding
from habitat_heightnav.core.frame import Segmenter, uses_ground_truth, weight_hashes
from habitat_heightnav.plugin.evaluation import plan as plans
from habitat_heightnav.plugin.evaluation.envs import single_env
from habitat_heightnav.plugin.evaluation.episodes import EpisodeList
from habitat_heightnav.plugin.evaluation.playing import begin_play
from habitat_heightnav.plugin.evaluation.worker import describe_error
from habitat_heightnav.plugin.policy import make_agent, make_segmenter, part_maker
from habitat_heightnav.segmentation.mask_rcnn import MaskRcnn

_EPISODES_PER_SCENE = 5


def _check(topic: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(topic, "ok", check())
    except Exception as error:
        return Finding(topic, "FAULT", describe_error(error))


def _annotations(config: DictConfig, episodes: EpisodeList, needed: bool) -> str:
    agreements = plans.check_scenes(config, episodes, needed)
    tally = f"{sum(agreements)} of {len(agreements)} annotated goal objects are named for their category"
    if len(agreements) >= 10 and np.mean(agreements) < 0.5:  # HM3D's own names miss about one in seven.
        raise HeightnavError(f"only {tally}; use the version of the annotations that the episodes were made from")
    return f"{len(episodes.goals_by_scene())} scenes are whole; {tally}"


def _try_episodes(plan: plans.Plan, seconds: float) -> Iterator[Finding]:
    """Start a few episodes of each scene, for as long as time allows, and let the agent take its first step."""
    by_scene: dict[str, list[str]] = {}
    for key, episode in plan.episodes.episodes.items():
        by_scene.setdefault(episode.scene_id, []).append(key)
    agent, deadline = make_agent(plan.config, plan.segmenter), time.monotonic() + seconds
    seen: list[tuple[bool, bool, bool]] = []
    excluded: list[str] = []
    with single_env(plan) as step:
        for key in (key for keys in by_scene.values() for key in keys[:_EPISODES_PER_SCENE]):
            if seen and time.monotonic() > deadline:
                break
            play = begin_play(plan, key, agent)
            observations, info = step(play, play.begin)
            if "excluded" in info:
                excluded.append(f"{play}: {info['excluded']}")
                continue
            seen.append(
                (np.ptp(observations["rgb"]) > 0, np.ptp(observations["depth"]) > 0, observations["semantic"].any())
            )
            play.act(observations)
    if not seen:
        yield Finding(
            "reachability", "FAULT", f"{excluded[0]}, like all tried; check that the episodes belong to these scenes"
        )
        return
    colour, depth, instances = np.any(seen, axis=0)
    if not (colour and depth):
        yield Finding(
            "renderer", "FAULT", "every image is blank; check the GPU driver, and the scene config's `up` axis"
        )
    elif not instances and uses_ground_truth(plan.segmenter):
        yield Finding(
            "renderer",
            "FAULT",
            "every semantic image is zero; the colours in .semantic.glb must be those of .semantic.txt",
        )
    else:
        yield Finding(
            "renderer", "ok", f"colour and depth at {plan.config.heightnav.camera.height_m:g} m; the agent acts on them"
        )
    tried = f"{len(seen)} of {len(seen) + len(excluded)} episodes tried can be scored"
    yield (
        Finding("reachability", "note", f"{tried}; a run will exclude {excluded[0]}")
        if excluded
        else Finding("reachability", "ok", tried)
    )


def try_episodes(plan: plans.Plan, seconds: float) -> Iterator[Finding]:
    try:
        yield from _try_episodes(plan, seconds)
    except HeightnavError as error:
        yield Finding("renderer and agent", "FAULT", str(error))


def _idle_gpu(segmenter: Segmenter) -> Iterator[Finding]:
    if isinstance(segmenter, MaskRcnn) and torch.cuda.is_available() and not segmenter.on_gpu:
        fix = "pip uninstall -y onnxruntime && pip install onnxruntime-gpu"
        yield Finding("GPU", "note", f"this build of ONNX Runtime cannot use it; to mend that: {fix}")


def examine(config: DictConfig, seconds: float = 15.0, known: plans.Plan | None = None) -> Iterator[Finding]:
    """A check is left out once one that it depends on has failed."""
    name, loaded = config.heightnav.segmenter.name, dict[str, Any]()

    def settings() -> str:
        plans.check_settings(config)
        part_maker(config.heightnav, "policy")()
        return f"{config.heightnav.policy.name} with {name} on {config.habitat.simulator.type}"

    def episodes() -> str:
        loaded["episodes"] = known.episodes if known else EpisodeList.load(config)
        return f"{len(loaded['episodes'].episodes)} from the {config.habitat.dataset.split} split"

    def weights() -> str:
        loaded["segmenter"] = known.segmenter if known else make_segmenter(config.heightnav)
        hashes = weight_hashes(loaded["segmenter"])
        return f"{name} loads" + (
            f", from {', '.join(digest[:12] for digest in hashes)}" if hashes else " and names no files"
        )

    def categories() -> str:
        plans.check_categories(loaded["episodes"], loaded["segmenter"], name)
        return f"{name} knows every goal"

    def annotations() -> str:
        return _annotations(config, loaded["episodes"], uses_ground_truth(loaded["segmenter"]))

    for stage in (
        {"settings": settings},
        {"episodes": episodes, "weights": weights},
        {"category names": categories, "scenes and annotations": annotations},
    ):
        findings = [_check(topic, check) for topic, check in stage.items()]
        yield from findings
        if any(finding.verdict == "FAULT" for finding in findings):
            return
    yield from _idle_gpu(loaded["segmenter"])
    yield from try_episodes(known or plans.make_plan(config, loaded["episodes"], loaded["segmenter"]), seconds)
