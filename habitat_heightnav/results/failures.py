"""Why an episode failed."""

import math
from collections.abc import Sequence

# In the order in which they are tested and shown.
FAILURES = {
    "other_floor": "goal on another floor",
    "stopped_short": "stopped short of the right object",
    "false_stop": "false stop",
    "stuck": "stuck",
    "never_in_view": "goal never in view",
    "never_detected": "goal in view but never detected",
    "not_reached": "goal detected but not reached",
    "unknown": "out of steps, scene not annotated",
}
_OTHER_FLOOR_M = 1.2
_NEAR_M = 1.0
_STUCK_STEPS = 50
_STUCK_RADIUS_M = 0.5

Position = Sequence[float]  # x, y and height


def classify_failure(
    path: Sequence[Position], view_points: Sequence[Position], stopped: bool, in_view: bool | None, detected: bool
) -> str:
    """A key of `FAILURES`, for an episode that has ended without success. `in_view` is None without annotations."""
    start, end = path[0], path[-1]
    if all(min(abs(point[2] - start[2]), abs(point[2] - end[2])) > _OTHER_FLOOR_M for point in view_points):
        return "other_floor"
    if stopped:
        near = any(math.dist(point, end) <= _NEAR_M for point in view_points)
        return "stopped_short" if near and (detected or in_view is None) else "false_stop"
    if len(path) > _STUCK_STEPS and all(math.dist(place, end) < _STUCK_RADIUS_M for place in path[-_STUCK_STEPS:]):
        return "stuck"
    if in_view is None:
        return "unknown"
    return "not_reached" if detected else "never_detected" if in_view else "never_in_view"
