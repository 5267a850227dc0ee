"""Tries a segmenter on frames from a config's own scenes."""

from collections.abc import Iterator
from functools import partial

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.findings import Finding
from habitat_heightnav.core.frame import Frame, segment
from habitat_heightnav.plugin.config import load_config
from habitat_heightnav.plugin.conventions import FrameReader
from habitat_heightnav.plugin.evaluation.envs import single_env
from habitat_heightnav.plugin.evaluation.plan import Plan, check_scenes, make_plan
from habitat_heightnav.plugin.evaluation.worker import Begin, describe_error
from habitat_heightnav.plugin.overrides import choice
from habitat_heightnav.segmentation.checks import check_segmenter

_EPISODES = 8
_STEPS_BEFORE_THE_GOAL = (10, 5)


def _frames_near_goals(plan: Plan) -> Iterator[Frame]:
    read_frame = FrameReader(plan.config.habitat.simulator)
    with single_env(plan) as step:
        for key, episode in list(plan.episodes.episodes.items())[:_EPISODES]:
            walk, name = [], f"episode {key}"
            observations, _ = step(name, Begin(episode, 0))
            while observations is not None:
                walk.append(observations)
                observations, _ = step(name, {"action": int(observations["oracle_action"][0])})
            yield from (read_frame(walk[max(len(walk) - steps, 0)]) for steps in _STEPS_BEFORE_THE_GOAL if walk)


def check(name: str, config_name: str, overrides: list[str]) -> Iterator[Finding]:
    plan = make_plan(load_config(config_name, [*overrides, choice("segmenter", name), "heightnav/policy=oracle"]))
    check_scenes(plan.config, plan.episodes, needs_annotations=True)
    if not (frames := list(_frames_near_goals(plan))):
        raise HeightnavError("no episode could be played; heightnav doctor says why")
    try:
        yield from check_segmenter(partial(segment, plan.segmenter), list(plan.segmenter.categories), frames)
    except Exception as error:
        yield Finding("segment()", "FAULT", describe_error(error))
