"""PEANUT (Zhai and Wang, 2023): predict where the unseen target lies, and go where that is likely and near."""

import math

import cv2
import numpy as np

from habitat_heightnav.agents.approach import target_cells
from habitat_heightnav.agents.exploring import with_margin
from habitat_heightnav.agents.goals import Point, Proposals, Situation, discs
from habitat_heightnav.agents.networks.predicting import predict
from habitat_heightnav.agents.networks.window import category_layers
from habitat_heightnav.agents.published.base import Published
from habitat_heightnav.agents.scores import ScoreRule
from habitat_heightnav.mapping.semantic_map import CELL_M
from habitat_heightnav.planning.travel import travel_m

_DISCOUNT_M = 5.0
_REACHED_M = 0.75
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_BLUR = np.ones((5, 5), np.uint8)  # How far the authors' mapper smears a point, by splatting and resampling.


class Peanut(Published):
    name, published_scores, goal_steps, goal_radius_m = "peanut", ScoreRule(0.985, 0.95), 10, 0.25

    _goals_m: tuple[Point, ...] = ()  # The last two.
    _reached_m: tuple[Point, ...] = ()

    def accept(self, now: Situation) -> np.ndarray:
        """What survives erosion, and is no other goal category as well."""
        if not (target := target_cells(now)).any():
            return target
        if now.target != "tv_monitor":
            core = cv2.erode(cv2.dilate(target.view(np.uint8), _BLUR), _CROSS, iterations=3)
            target &= cv2.dilate(core, _CROSS).view(np.bool_)
        for other in category_layers(now.map, [name for name in self._model.design.targets if name != now.target]):
            target &= other == 0
        return target

    def propose(self, now: Situation) -> Proposals:
        if self._goal_m is not None and math.dist(self._goal_m, now.frame.pose.xy_m) < _REACHED_M:
            self._reached_m += (self._goal_m,)
            self._goal_m = None
        return super().propose(now)

    def choose(self, now: Situation) -> Point:
        on, walkable = with_margin(now)
        away_m = travel_m(walkable, on.to_cell(now.frame.pose.xy_m), CELL_M)
        value = predict(self._model, now, on) * cv2.exp(np.minimum(away_m, 400) * np.float32(-1 / _DISCOUNT_M))
        closed = discs(on, [*self._reached_m, now.frame.pose.xy_m], 0.3) | on.explored
        value[closed | ~walkable] = 0
        best_m = tuple(on.to_metres(np.array(np.unravel_index(value.argmax(), on.shape))))
        if self._goal_m is not None and self._goals_m[:-1] == (best_m,):
            return self._goal_m
        self._goals_m = (*self._goals_m[-1:], best_m)
        return best_m
