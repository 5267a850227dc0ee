"""A ring of level cameras at the main camera's height. View k is `ringK_rgb`, `ringK_depth` and `ringK_semantic`."""

from dataclasses import dataclass, field
from typing import Any

from habitat.config.default import get_agent_config
from habitat.config.default_structured_configs import (
    HabitatSimDepthSensorConfig,
    HabitatSimRGBSensorConfig,
    HabitatSimSemanticSensorConfig,
)
from omegaconf import II, MISSING, DictConfig

from habitat_heightnav.core.top_down import ring_yaws_rad

KINDS = ("rgb", "depth", "semantic")
RANGE_M = 10.0


@dataclass
class RingConfig:
    side_px: int = 192
    hfov_deg: float = 90.0


@dataclass
class _OnTheRing:
    uuid: str = MISSING
    width: int = II("heightnav.ring.side_px")
    height: int = II("heightnav.ring.side_px")
    hfov: float = II("heightnav.ring.hfov_deg")
    position: list[float] = field(default_factory=lambda: [0.0, II("heightnav.camera.height_m"), 0.0])


@dataclass
class RingRGBSensorConfig(_OnTheRing, HabitatSimRGBSensorConfig):
    pass


@dataclass
class RingDepthSensorConfig(_OnTheRing, HabitatSimDepthSensorConfig):
    max_depth: float = RANGE_M
    normalize_depth: bool = False


@dataclass
class RingSemanticSensorConfig(_OnTheRing, HabitatSimSemanticSensorConfig):
    pass


def uuid_of(view: int, kind: str) -> str:
    return f"ring{view}_{kind}"


def ring_sensors(views: int) -> dict[str, Any]:
    """Entries for an agent's `sim_sensors`."""
    schemas: list[Any] = [RingRGBSensorConfig, RingDepthSensorConfig, RingSemanticSensorConfig]
    return {
        uuid_of(view, kind): schema(uuid=uuid_of(view, kind), orientation=[0.0, yaw_rad + 0.0, 0.0])
        for view, yaw_rad in enumerate(ring_yaws_rad(views).tolist())
        for kind, schema in zip(KINDS, schemas, strict=True)
    }


def ring_views(simulator: DictConfig) -> int:
    sensors = get_agent_config(simulator).sim_sensors
    return sum(uuid_of(view, "rgb") in sensors for view in range(len(sensors)))
