"""SemExp (Chaplot et al., 2020): a network picks a point on the map every 25 steps."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit

from habitat_heightnav.agents.approach import target_cells
from habitat_heightnav.agents.goals import Point, Situation
from habitat_heightnav.agents.networks.goal_network import HEADINGS
from habitat_heightnav.agents.networks.models import Design
from habitat_heightnav.agents.networks.window import category_layers, geometry_layers
from habitat_heightnav.agents.published.base import Choice, Published
from habitat_heightnav.agents.scores import ScoreRule
from habitat_heightnav.core.geometry import Pose, wrap_angle
from habitat_heightnav.mapping.semantic_map import SemanticMap


def extras(design: Design, pose: Pose, target: str) -> dict[str, np.ndarray]:
    heading = int((wrap_angle(pose.yaw_rad) + math.pi) / math.tau * HEADINGS) % HEADINGS
    return {"heading": np.array([heading]), "target": np.array([design.target_number(target)])}


def point_choice(design: Design, on: SemanticMap, pose: Pose, target: str) -> Choice:
    """The geometry around the robot, the same over twice the width around the start, then the categories."""
    near, geometry = design.window(pose.xy_m), geometry_layers(on, pose.xy_m)
    wide = replace(near, centre_m=(0.0, 0.0), pool=2 * near.pool)
    parts = near.draw(on, geometry), wide.draw(on, geometry), near.draw(on, category_layers(on, design.categories))
    return Choice({"map": np.concatenate(parts), **extras(design, pose, target)}, lambda at: near.point_m(*expit(at)))


class SemExp(Published):
    name, published_scores = "semexp", ScoreRule(0.9, 0.9)

    def accept(self, now: Situation) -> np.ndarray:
        return target_cells(now)

    def choose(self, now: Situation) -> Point:
        choice = point_choice(self._model.design, now.map, now.frame.pose, now.target)
        points, _ = self._model(choice.seen)
        return choice.point_m(now.rng.normal(points.mean[0].tolist(), points.stddev[0].tolist()))
