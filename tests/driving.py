"""An agent among boxes, without Habitat."""

import math
from typing import NamedTuple

from scenes import corners_of, look, renderer_of

from habitat_heightnav.agents.agent import Agent
from habitat_heightnav.agents.frontier_greedy import FrontierGreedy
from habitat_heightnav.core.geometry import Action, Body, Pose
from habitat_heightnav.segmentation.ground_truth import GroundTruthSegmenter
from habitat_heightnav.sim.floor import Floor


class Drive(NamedTuple):
    stopped_at: Pose | None
    collisions: int
    least_room_m: float
    actions: list[Action]


def drive(
    boxes, pose, target, height_m, invisible=(), policy=FrontierGreedy, segmenter=None, steps=400, sense=lambda own: own
):
    agent = Agent(segmenter or GroundTruthSegmenter(), policy, max_steps=steps)
    renderer, floor = renderer_of(boxes), Floor(corners_of([*boxes, *invisible]), Body())
    agent.reset(target)
    collisions, room_m, pitch_rad, actions = 0, math.inf, 0.0, []
    for _ in range(steps):
        actions.append(action := agent.act(sense(look(boxes, pose, height_m, pitch_rad, renderer))))
        if action == Action.STOP:
            return Drive(pose, collisions, room_m, actions)
        if action == Action.FORWARD:
            reached = floor.move(pose.xy_m, pose.ahead(0.25).xy_m)
            collisions += math.dist(reached, pose.xy_m) < 0.249
            pose, room_m = Pose(*reached, pose.yaw_rad), min(room_m, floor.room_m(reached))
        elif action in (Action.LEFT, Action.RIGHT):
            pose = pose.turned(math.pi / 6 * (1 if action == Action.LEFT else -1))
        else:
            pitch_rad += math.pi / 6 * (1 if action == Action.LOOK_UP else -1)
    return Drive(None, collisions, room_m, actions)
