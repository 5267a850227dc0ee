"""What speaks for and against each object that might be the target."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from habitat_heightnav.agents.goals import Point, Situation
from habitat_heightnav.agents.seeker.sightings import SHAPES, Shape, Sighting, sightings_of
from habitat_heightnav.core.frame import Frame
from habitat_heightnav.mapping.points import project

GOOD_RANGE_M = (1.8, 4.5)  # Nearer, a low camera sees too little of an object to tell what it is.
VIEW_SPACING_M = 0.6  # Views from closer together repeat each other's mistakes, so they count as one.

# In log-odds.
_MOST_PER_VIEW = 5.0
_PER_METRE_TOO_NEAR = 2.0
_WRONG_SHAPE = 3.0
_WRONG_LENGTH, _SPILL = 2.0, 1.3  # For the longest that it has ever looked.
_ALL_FLOOR, _USUAL_FLOOR_SHARE = 10.0, 0.2
_RIVAL = 3.0
_SUPPORT_FROM, _SUPPORT_SHARE, _SUPPORTERS = 1.0, 0.5, 3
_MISSES = 3.0

_MOSTLY_FLOOR = 0.6
_PROBES = 24
_OCCLUDED_M = 0.15
_KEPT_SIGHTINGS = 3


@dataclass
class View:
    """The weightiest sighting from one place; None if the object was in view there and not detected."""

    from_m: Point
    weight: float = -math.inf
    sighting: Sighting | None = None


class Instance:
    """`without` names the parts of the rule that are switched off."""

    def __init__(self, shape: Shape, without: Collection[str]) -> None:
        self._shape, self._without = shape, without
        self.views: list[View] = []
        self.best: list[Sighting] = []
        self.belief = -math.inf
        self._length_m = 0.0

    @property
    def centre_m(self) -> Point:
        return self.best[0].centre_m

    def _view_from(self, place_m: Point) -> View:
        view = next((view for view in self.views if math.dist(view.from_m, place_m) < VIEW_SPACING_M), None)
        if view is None:
            self.views.append(view := View(place_m))
        return view

    def _weight(self, seen: Sighting) -> float:
        if seen.odds == math.inf:
            return math.inf
        weight = min(seen.odds, _MOST_PER_VIEW) - _RIVAL * seen.rival
        if "geometry" not in self._without:
            shape = self._shape
            faults = seen.length_m > shape.most_m, seen.lowest_m < shape.lowest_m, seen.highest_m < shape.highest_m
            weight -= _WRONG_SHAPE * sum(faults) + _PER_METRE_TOO_NEAR * max(GOOD_RANGE_M[0] - seen.range_m, 0)
            weight -= _ALL_FLOOR * max(seen.floor_share - _USUAL_FLOOR_SHARE, 0)
        return weight

    def add(self, seen: Sighting) -> None:
        view, weight = self._view_from(seen.from_m), self._weight(seen)
        if weight >= view.weight:
            view.weight, view.sighting = weight, seen
        self._length_m = max(self._length_m, seen.length_m)
        self._weigh()

    def note_if_missed(self, frame: Frame) -> None:
        """For a frame without a sighting of it."""
        if not GOOD_RANGE_M[0] < math.dist(self.centre_m, frame.pose.xy_m) < GOOD_RANGE_M[1]:
            return
        if abs(frame.pose.bearing_to(self.centre_m)) < 0.47 * frame.camera.hfov_rad:
            probes_m = self.best[0].points_m[:: len(self.best[0].points_m) // _PROBES + 1]
            pixels, depth_m, _ = project(frame, probes_m)
            if (frame.depth_m[pixels] > depth_m - _OCCLUDED_M).sum() > len(probes_m) / 2:
                self._view_from(frame.pose.xy_m)
                self._weigh()

    def _weigh(self) -> None:
        """The best view, plus a share of the next few, less for the share of views that missed it."""
        hits = sorted((view for view in self.views if view.sighting), key=lambda view: -view.weight)
        self.best = [view.sighting for view in hits[:_KEPT_SIGHTINGS] if view.sighting]
        support = sum(max(view.weight - _SUPPORT_FROM, 0) for view in hits[1 : 1 + _SUPPORTERS])
        self.belief = hits[0].weight + _SUPPORT_SHARE * support
        if "misses" not in self._without:
            self.belief += _MISSES * math.log((len(hits) + 1) / (len(self.views) + 1))
        if "geometry" not in self._without and not self._shape.least_m <= self._length_m <= _SPILL * self._shape.most_m:
            self.belief -= _WRONG_LENGTH


class Evidence:
    def __init__(self, without: Collection[str] = ()) -> None:
        self.instances: list[Instance] = []
        self._without = without

    def update(self, now: Situation) -> None:
        shape, unseen = SHAPES.get(now.target, Shape()), list(self.instances)
        for seen in sightings_of(now.target, now.frame, now.sightings):
            if seen.floor_share > _MOSTLY_FLOOR and seen.odds < math.inf and "geometry" not in self._without:
                continue
            apart_m = [math.dist(seen.centre_m, instance.centre_m) for instance in self.instances]
            if apart_m and min(apart_m) < shape.most_m / 2:
                instance = self.instances[np.argmin(apart_m)]
            else:
                self.instances.append(instance := Instance(shape, self._without))
            instance.add(seen)
            unseen = [other for other in unseen if other is not instance]
        for instance in unseen:
            instance.note_if_missed(now.frame)
