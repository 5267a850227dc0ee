"""The measure that says why an episode failed."""

from typing import Any

import numpy as np
from habitat.core.embodied_task import Measure
from habitat.core.registry import registry

from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.frame import Detections
from habitat_heightnav.plugin.conventions import from_habitat
from habitat_heightnav.plugin.environment.sensors import goal_index
from habitat_heightnav.plugin.environment.task import goal_positions
from habitat_heightnav.results.failures import classify_failure

_SAMPLES = np.s_[2::4, 2::4]
_IN_VIEW_SHARE = 200 / (640 * 480)


def report_detections(detections: Detections, target: str) -> dict[str, np.ndarray]:
    """What an agent adds to its action so that the measure can tell a missed goal from one that was not reached."""
    wanted = [category_index(name) == category_index(target) for name in detections.categories]
    return {"detected_target": detections.masks[(slice(None), *_SAMPLES)][wanted].any(0)}


@registry.register_measure
class HeightnavFailure(Measure):
    """A key of `FAILURES` once the episode has failed, and "" otherwise."""

    def __init__(self, *, sim: Any, **kwargs: Any) -> None:
        self._sim = sim
        super().__init__()

    def _get_uuid(self, *args: Any, **kwargs: Any) -> str:
        return "failure"

    def reset_metric(self, *, episode: Any, task: Any, observations: Any, **kwargs: Any) -> None:
        task.measurements.check_measure_dependencies(self.uuid, ["success"])
        self._path: list[tuple[float, float, float]] = []
        self._in_view = self._detected = False
        self._observe(episode, observations)

    def _observe(self, episode: Any, observations: Any) -> None:
        self._path.append(from_habitat(self._sim.get_agent_state().position))
        categories = observations["instance_categories"].take(observations["semantic"][..., 0][_SAMPLES], mode="clip")
        self._goal_pixels = categories == goal_index(episode)
        self._metric = ""

    def update_metric(self, *, episode: Any, task: Any, observations: Any, action: Any, **kwargs: Any) -> None:
        # The action answers the frame before this one.
        visible = self._goal_pixels.mean() >= _IN_VIEW_SHARE
        self._in_view |= visible
        self._detected |= (
            (self._goal_pixels & action["detected_target"]).any() if "detected_target" in action else visible
        )
        self._observe(episode, observations)
        ended = task.is_stop_called or len(self._path) > task.max_steps > 0
        if ended and not task.measurements.measures["success"].get_metric():
            view_points = [from_habitat(position) for position in goal_positions(episode, "VIEW_POINTS")]
            in_view = self._in_view if task.is_annotated else None
            self._metric = classify_failure(self._path, view_points, task.is_stop_called, in_view, self._detected)
