"""Our agent: it weighs the evidence for each object, and explores where the target is likeliest for the travel."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from habitat_heightnav.agents.approach import Approach, target_cells
from habitat_heightnav.agents.exploring import Glimpses, Lookouts, open_frontiers, with_margin
from habitat_heightnav.agents.goals import Point, Proposals, Situation, discs, goal_at
from habitat_heightnav.agents.networks.models import find_weights, load_model
from habitat_heightnav.agents.networks.predicting import predict
from habitat_heightnav.agents.scores import ScoreRule
from habitat_heightnav.agents.seeker.prospects import best_gateway
from habitat_heightnav.agents.seeker.tilting import Tilt
from habitat_heightnav.agents.seeker.verifier import Verifier
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import SHIPPED
from habitat_heightnav.mapping.semantic_map import CELL_M
from habitat_heightnav.planning.travel import travel_m

PARTS = ("evidence", "geometry", "misses", "looks", "patience", "tilt", "prediction")
_ANYWHERE = 3e-4  # Added to the chance in every cell, since the predictor can be wrong.
_STEPS_PER_GOAL = (3, 12)  # If its frontier has gone, and if not.
_ARRIVED_M = 0.5
_LOOKOUT_SPACING_M = 3.0
_LOOKOUT_REACH_M, _LOOKOUT_CELLS = 2.5, 60  # With so much frontier so near, a turn on the spot saves a walk.


class Seeker:
    """`weights` are PEANUT's. `without` names one or more of `PARTS` to switch off."""

    def __init__(self, weights: str = SHIPPED, without: str | Sequence[str] | None = None) -> None:
        parts = without if isinstance(without, list | tuple) else [without] * (without is not None)
        self._without = [str(part).lower() for part in parts]
        if strays := [part for part in self._without if part not in PARTS]:
            raise HeightnavError(f"seeker has no part '{strays[0]}'; choose from {', '.join(PARTS)}")
        self.weight_files = [] if "prediction" in self._without else [find_weights("peanut", weights)]
        self._model = load_model("peanut", self.weight_files[0]) if self.weight_files else None
        self._verifier = None if "evidence" in self._without else Verifier(self._without)
        self.score_rule = self._verifier.score_rule if self._verifier else ScoreRule()
        self._approach, self._lookouts, self._glimpses, self._tilt = Approach(), Lookouts(), Glimpses(), Tilt()
        self._goal_m: Point | None = None
        self._chosen_at = 0
        self._done_m: list[Point] = []

    def propose(self, now: Situation) -> Proposals:
        if self._verifier:
            self._verifier.evidence.update(now)
        self._glimpses.note(now)
        if "tilt" not in self._without:
            yield from self._tilt.propose(now, self._verifier.evidence.instances if self._verifier else [])
        if not self._lookouts.places_m:
            self._lookouts.begin(now)
        yield from self._lookouts.turn()
        yield from self._verifier.propose(now) if self._verifier else self._approach.propose(now, target_cells(now))
        yield from self._glimpses.propose(now)
        yield from self._explore(now)
        patient = self._verifier if "patience" not in self._without else None
        yield from patient.settle(now, least=0) if patient else ()
        yield from self._lookouts.search(now)
        yield from patient.settle(now) if patient else ()

    def _explore(self, now: Situation) -> Proposals:
        frontiers, robot_m = open_frontiers(now.map, now.walkable), now.frame.pose.xy_m
        elsewhere = all(math.dist(robot_m, place_m) > _LOOKOUT_SPACING_M for place_m in self._lookouts.places_m)
        if elsewhere and np.count_nonzero(frontiers & discs(now.map, [robot_m], _LOOKOUT_REACH_M)) > _LOOKOUT_CELLS:
            self._lookouts.begin(now)
            yield from self._lookouts.turn()
        if self._goal_m is not None:
            age, still_open = now.step - self._chosen_at, (frontiers & discs(now.map, [self._goal_m], 0.4)).any()
            if arrived := math.dist(self._goal_m, robot_m) < _ARRIVED_M:
                self._done_m.append(self._goal_m)
            if arrived or age >= _STEPS_PER_GOAL[int(still_open)]:
                self._goal_m = None
        if self._goal_m is None:
            self._goal_m, self._chosen_at = self._choose(now), now.step
        if self._goal_m is not None:
            yield goal_at(discs(now.map, [self._goal_m], 0.15))
            self._done_m.append(self._goal_m)
            self._goal_m = None
        yield goal_at(frontiers)

    def _choose(self, now: Situation) -> Point | None:
        on, walkable = with_margin(now)
        chance = np.full(on.shape, _ANYWHERE, np.float32)
        if self._model and now.target in self._model.design.targets:
            chance += predict(self._model, now, on)
        explored = cv2.morphologyEx(on.explored.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3))).view(np.bool_)
        explored |= discs(on, self._done_m, _ARRIVED_M) | discs(on, [now.frame.pose.xy_m], _ARRIVED_M + 0.1)
        away_m = travel_m(walkable, on.to_cell(now.frame.pose.xy_m), CELL_M)
        cell = best_gateway(*(np.ascontiguousarray(layer[::2, ::2]) for layer in (chance, explored, away_m)))
        return None if cell is None else tuple(on.to_metres(2 * np.array(cell)))
