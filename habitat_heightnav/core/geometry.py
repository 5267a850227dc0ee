"""The robot: where it stands, how it moves and what it looks through."""

import math
from dataclasses import dataclass
from enum import IntEnum

HEIGHT_RANGE_M = (0.05, 2.4)


class Action(IntEnum):
    """Numbered as in Habitat's ObjectNav task."""

    STOP = 0
    FORWARD = 1
    LEFT = 2
    RIGHT = 3
    LOOK_UP = 4
    LOOK_DOWN = 5


def wrap_angle(angle_rad: float) -> float:
    """The same direction, in [-pi, pi)."""
    return (angle_rad + math.pi) % math.tau - math.pi


def height_name(height_m: float) -> str:
    """A height as it stands in file names: 0.28, 0.50 or 0.285."""
    return f"{height_m:.3f}".removesuffix("0")


@dataclass(frozen=True)
class Pose:
    """A place on the floor. Yaw turns from x towards y, that is, to the left."""

    x_m: float = 0.0
    y_m: float = 0.0
    yaw_rad: float = 0.0

    @property
    def xy_m(self) -> tuple[float, float]:
        return self.x_m, self.y_m

    @property
    def is_known(self) -> bool:
        """A robot that has lost track of itself may report NaN."""
        return math.isfinite(self.x_m + self.y_m + self.yaw_rad)

    def ahead(self, distance_m: float) -> "Pose":
        return Pose(
            self.x_m + distance_m * math.cos(self.yaw_rad), self.y_m + distance_m * math.sin(self.yaw_rad), self.yaw_rad
        )

    def turned(self, angle_rad: float) -> "Pose":
        return Pose(self.x_m, self.y_m, wrap_angle(self.yaw_rad + angle_rad))

    def bearing_to(self, xy_m: tuple[float, float]) -> float:
        """The left turn that would face a point."""
        return wrap_angle(math.atan2(xy_m[1] - self.y_m, xy_m[0] - self.x_m) - self.yaw_rad)


@dataclass(frozen=True)
class Camera:
    """A pinhole camera, `height_m` above the floor on the robot's axis. Pitch is positive upwards."""

    height_m: float
    pitch_rad: float = 0.0
    hfov_rad: float = math.radians(79)
    width_px: int = 640
    height_px: int = 480
    min_depth_m: float = 0.5
    max_depth_m: float = 5.0

    def __post_init__(self) -> None:
        mounted = math.isfinite(self.height_m + self.pitch_rad)
        if not (mounted and 0 < self.hfov_rad < math.pi and 0 <= self.min_depth_m < self.max_depth_m):
            raise ValueError(f"a camera needs finite metres and radians, and a view of under half a turn: {self}")

    @property
    def focal_px(self) -> float:
        return self.width_px / 2 / math.tan(self.hfov_rad / 2)


@dataclass(frozen=True)
class Body:
    """A cylinder on wheels. The defaults are those of Habitat's `objectnav_hm3d`."""

    height_m: float = 0.88
    radius_m: float = 0.18
    max_climb_m: float = 0.2
    step_m: float = 0.25
    turn_rad: float = math.radians(30)

    @property
    def clearance_m(self) -> float:
        """The least distance kept from obstacles: habitat-sim rounds the radius up to its 5 cm navmesh cells."""
        return math.ceil(self.radius_m / 0.05 - 1e-6) * 0.05

    @property
    def turns(self) -> list[int]:
        """Every heading as a count of left turns (negative for right), nearest first."""
        count = round(math.tau / self.turn_rad)
        return sorted(range(count // 2 - count + 1, count // 2 + 1), key=abs)

    def after(self, pose: Pose, action: Action) -> Pose:
        """Where an action leads if nothing is in the way."""
        if action in (Action.LEFT, Action.RIGHT):
            return pose.turned(self.turn_rad if action == Action.LEFT else -self.turn_rad)
        return pose.ahead(self.step_m) if action == Action.FORWARD else pose


def first_action(left_turns: int) -> Action:
    """What to do now, in order to step forward after that many left turns."""
    if left_turns == 0:
        return Action.FORWARD
    return Action.LEFT if left_turns > 0 else Action.RIGHT
