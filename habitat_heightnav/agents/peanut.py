"""PEANUT (Zhai and Wang, 2023): predict where the unseen target lies, and go where that is likely and near."""

import math

import cv2
import numpy as np

from habitat_heightnav.agents.approach import target_cells
from habitat_heightnav.agents.exploring import with_margin
from habitat_heightnav.agents.goals import Point, Situation, discs
from habitat_heightnav.agents.networks.models import Design, Model
from habitat_heightnav.agents.networks.window import category_layers, geometry_layers
from habitat_heightnav.agents.published import Published
from habitat_heightnav.agents.scores import ScoreRule
from habitat_heightnav.mapping.semantic_map import CELL_M, SemanticMap
from habitat_heightnav.planning.travel import travel_m

_DISCOUNT_M = 5.0
_REACHED_M = 0.75
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_BLUR = np.ones((5, 5), np.uint8)  # How far the authors' mapper smears a point, by splatting and resampling.


def predictor_input(design: Design, on: SemanticMap, robot_m: Point) -> np.ndarray:
    return design.window(robot_m).draw(on, [*geometry_layers(on, robot_m), *category_layers(on, design.categories)])


def predict(model: Model, now: Situation, on: SemanticMap) -> np.ndarray:
    """The chance that the target covers each cell of `on`, (R, C) float32."""
    robot_m, design = now.frame.pose.xy_m, model.design
    logits = model(predictor_input(design, now.map, robot_m))[0][0, design.target_number(now.target)]
    return design.window(robot_m).spread(on, logits.sigmoid().cpu().numpy())


class Peanut(Published):
    name, published_scores, goal_steps, goal_radius_m = "peanut", ScoreRule(0.985, 0.95), 10, 0.25

    def __init__(self, *arguments, **options) -> None:
        super().__init__(*arguments, **options)
        self._goals_m: list[Point] = []
        self._reached_m: list[Point] = []

    def accept(self, now: Situation) -> np.ndarray:
        """What survives erosion, and is no other goal category as well."""
        if not (target := target_cells(now)).any():
            return target
        for name, other in zip(targets := self._model.design.targets, category_layers(now.map, targets), strict=True):
            if name != now.target:
                target &= other == 0
        if now.target == "tv_monitor":
            return target
        core = cv2.erode(cv2.dilate(target_cells(now).view(np.uint8), _BLUR), _CROSS, iterations=3)
        return target & cv2.dilate(core, _CROSS).view(np.bool_)

    def propose(self, now: Situation):
        if self._goal_m is not None and math.dist(self._goal_m, now.frame.pose.xy_m) < _REACHED_M:
            self._reached_m.append(self._goal_m)
            self._goal_m = None
        return super().propose(now)

    def choose(self, now: Situation) -> Point:
        on, walkable = with_margin(now)
        away_m = travel_m(walkable, on.to_cell(now.frame.pose.xy_m), CELL_M)
        value = predict(self._model, now, on) * cv2.exp(np.minimum(away_m, 400) * np.float32(-1 / _DISCOUNT_M))
        closed = discs(on, [*self._reached_m, now.frame.pose.xy_m], 0.3) | on.explored
        value[closed | ~walkable] = 0
        best_m = tuple(on.to_metres(np.array(np.unravel_index(value.argmax(), on.shape))))
        if self._goal_m is not None and self._goals_m[-2:-1] == [best_m]:
            return self._goal_m
        self._goals_m.append(best_m)
        return best_m
