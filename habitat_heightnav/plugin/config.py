"""The typed `heightnav.*` keys, and their place in Hydra's config store."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import habitat
import torch
from habitat.config.default import get_agent_config, patch_config, register_configs
from habitat.config.default_structured_configs import (
    HabitatSimDepthSensorConfig,
    HabitatSimRGBSensorConfig,
    HabitatSimSemanticSensorConfig,
    LabSensorConfig,
)
from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import II, MISSING, DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError
from yaml import YAMLError

from habitat_heightnav.core import registry
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import SHIPPED, file_name
from habitat_heightnav.core.geometry import HEIGHT_RANGE_M, Body
from habitat_heightnav.core.top_down import RING_NAMES
from habitat_heightnav.houses.dataset import default_folder
from habitat_heightnav.plugin.ring import RingConfig, ring_sensors, ring_views
from habitat_heightnav.segmentation.methods import WITH_WEIGHTS

DEFAULT_CONFIG = "heightnav/objectnav"
EXPLORE = "HeightExplore-v0"
RIG_SENSORS = {"rgb": "rgb_sensor", "depth": "depth_sensor", "semantic": "semantic_sensor"}
_WITH_OWN_YAML = {"segmenter": set[str](), "policy": {"oracle", "explore_truth"}}
_WEIGHT_OPTIONS = {"weights": II("heightnav.weights"), "height_m": II("heightnav.camera.height_m"), "threshold": None}
_PUBLISHED_OPTIONS = {
    "weights": II("heightnav.policy_weights"), "threshold": None, "other_threshold": None, "target_rule": "own",
}  # fmt: skip
_OPTIONS: dict[str, dict[str, dict[str, Any]]] = {
    "segmenter": dict.fromkeys(WITH_WEIGHTS, _WEIGHT_OPTIONS),
    "policy": {
        **dict.fromkeys(("semexp", "peanut", "frontier"), _PUBLISHED_OPTIONS),
        "seeker": {"weights": II("heightnav.policy_weights"), "without": None},
        **{name: {"weights": II("heightnav.vpn_weights")} for name in ("explore_vpn", "explore_imitation")},
    },
}
_CAMERA_RANGES = {
    "height_m": HEIGHT_RANGE_M, "pitch_deg": (-90, 90), "hfov_deg": (10, 150),
    "width_px": (16, 4096), "height_px": (16, 4096),
}  # fmt: skip


@dataclass
class CameraConfig:
    height_m: float = 0.88
    pitch_deg: float = 0.0
    hfov_deg: float = 79.0
    above: str = "floor"
    width_px: int = 640
    height_px: int = 480


@dataclass
class PartConfig:
    """A registered name or the path of a class, and the keyword arguments that it is made with."""

    name: str = MISSING
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class HeightnavConfig:
    """docs/configuration.md explains each key."""

    camera: CameraConfig = field(default_factory=CameraConfig)
    ring: RingConfig = field(default_factory=RingConfig)
    policy: PartConfig = field(default_factory=PartConfig)
    segmenter: PartConfig = field(default_factory=PartConfig)
    map: PartConfig = field(default_factory=PartConfig)
    weights: str = SHIPPED
    policy_weights: str = SHIPPED
    vpn_weights: str = SHIPPED
    episodes: int = II("habitat_baselines.test_episode_count")
    shard: str = "1/1"
    label: str = ""
    scene_config: str = ""
    out: str = "runs/${heightnav_run_name:}"


@dataclass
class SemanticMapSensorConfig(LabSensorConfig):
    """Sizes are in 5 cm cells; 0 takes that of the camera's image."""

    type: str = "HeightnavSemanticMapSensor"
    rows: int = 240
    columns: int = 240


@dataclass
class _OnTheRig:
    """Makes a sensor follow the camera keys. Habitat's own schema allows only whole degrees."""

    width: int = II("heightnav.camera.width_px")
    height: int = II("heightnav.camera.height_px")
    hfov: float = II("heightnav.camera.hfov_deg")
    position: list[float] = field(default_factory=lambda: [0.0, II("heightnav.camera.height_m"), 0.0])
    orientation: list[float] = field(
        default_factory=lambda: [II("heightnav_radians:${heightnav.camera.pitch_deg}"), 0.0, 0.0]
    )


@dataclass
class RigRGBSensorConfig(_OnTheRig, HabitatSimRGBSensorConfig):
    pass


@dataclass
class RigDepthSensorConfig(_OnTheRig, HabitatSimDepthSensorConfig):
    min_depth: float = 0.5
    max_depth: float = 5.0


@dataclass
class RigSemanticSensorConfig(_OnTheRig, HabitatSimSemanticSensorConfig):
    pass


def explores(config: DictConfig) -> bool:
    return bool(config.habitat.task.type == EXPLORE)


def default_label(config: DictConfig, variants: Mapping[str, str]) -> str:
    """`variants` holds the policy's or the segmenter's name with its options."""
    policy, segmenter, source = (
        variants.get(kind, config.heightnav[kind].name) for kind in ("policy", "segmenter", "map")
    )
    return policy if explores(config) else f"{policy} + {segmenter}" + f" + {source} map" * (source != "depth")


def run_name(_root_: DictConfig, *variants: str) -> str:
    settings, camera = _root_.heightnav, _root_.heightnav.camera
    kinds = ("policy",) if explores(_root_) else ("policy", "segmenter", "map")
    parts = [*(settings[kind].name for kind in kinds), f"{camera.height_m:g}m"]
    return file_name("-".join([*parts, *[f"{camera.pitch_deg:g}deg"] * (camera.pitch_deg != 0), *variants]))


def _register() -> None:
    OmegaConf.register_new_resolver("heightnav_houses", lambda: str(default_folder()))
    OmegaConf.register_new_resolver("heightnav_gpu", lambda: 0 if torch.cuda.is_available() else -1)
    OmegaConf.register_new_resolver("heightnav_radians", math.radians)
    OmegaConf.register_new_resolver("heightnav_run_name", run_name)
    store = ConfigStore.instance()
    store.store("schema", HeightnavConfig, group="heightnav", package="heightnav")
    rig = {
        "rgb_sensor": RigRGBSensorConfig,
        "depth_sensor": RigDepthSensorConfig,
        "semantic_sensor": RigSemanticSensorConfig,
    }
    sim_sensors = "habitat.simulator.agents.main_agent.sim_sensors"
    store.store("rig", rig, group="heightnav", package=sim_sensors)
    for views, name in RING_NAMES.items():
        store.store(name, ring_sensors(views), group="heightnav/ring", package=sim_sensors)
    for name, sensor in (("true_top_down", "HeightnavTrueTopDownSensor"), ("vpn_top_down", "HeightnavVpnSensor")):
        store.store(f"{name}_sensor", LabSensorConfig(sensor), group="habitat/task/lab_sensors")
    store.store("semantic_map_sensor", SemanticMapSensorConfig, group="habitat/task/lab_sensors")
    # Hydra looks for `+habitat/task/...` overrides beside the primary config, so Habitat's groups are listed there too.
    store.repo["heightnav"]["habitat"] = store.repo["habitat"]
    for kind in ("segmenter", "policy"):
        for name in set(registry.registered_names(kind)) - _WITH_OWN_YAML[kind]:
            node = {"name": name, "options": _OPTIONS[kind].get(name, {})}
            store.store(name, node, group=f"heightnav/{kind}", package=f"heightnav.{kind}")


_register()


def load_config(name: str = DEFAULT_CONFIG, overrides: list[str] | None = None) -> DictConfig:
    """Compose a config by name, or from a YAML file of your own, with overrides as on the command line."""
    try:
        if Path(name).is_file():
            return habitat.get_config(name, overrides)
        register_configs()  # A launcher's worker has lost the search path that importing Habitat set up.
        with initialize_config_module("habitat_baselines.config", version_base=None):
            return patch_config(compose(name, overrides or []))
    except ConfigAttributeError as error:
        raise HeightnavError(f"{name} has no {error.full_key}: list /{DEFAULT_CONFIG} in its defaults") from error
    except (HydraException, YAMLError, UnicodeDecodeError) as error:
        reason = f"{error}\n{error.__cause__ or ''}".split("Config search path")[0]
        raise HeightnavError(" ".join(reason.split())) from error


def settings_of(section: DictConfig) -> DictConfig:
    """The `heightnav` keys, given one of the `habitat.*` sections that Habitat hands to a task or dataset."""
    settings = OmegaConf.select(section, "...heightnav")
    if settings is None:
        raise HeightnavError(f"HeightObjectNav-v0 needs the heightnav.* keys: add /{DEFAULT_CONFIG} to your defaults")
    return settings


def body_of(simulator: DictConfig) -> Body:
    agent = get_agent_config(simulator)
    return Body(
        agent.height, agent.radius, agent.max_climb, simulator.forward_step_size, math.radians(simulator.turn_angle)
    )


def check_robot(config: DictConfig) -> None:
    """Refuse values that only a slip of the unit or the sign gives, with which every episode would fail."""
    simulator, agent = config.habitat.simulator, get_agent_config(config.habitat.simulator)
    depth, success = agent.sim_sensors.depth_sensor, config.habitat.task.measurements.get("success")
    for name, value, low, high in (
        ("turn_angle", simulator.turn_angle, 1, 180),
        ("forward_step_size", simulator.forward_step_size, 0.01, 2),
        ("the agent's radius", agent.radius, 0.01, 1),
        ("the agent's height", agent.height, 0.02, 5),
        ("the depth sensor's min_depth", depth.min_depth, 0, 5),
        ("the depth sensor's max_depth", depth.max_depth, depth.min_depth + 0.1, 100),
        ("success_distance", success.success_distance if success else 1, 0.001, 100),
        ("max_episode_steps", config.habitat.environment.max_episode_steps, 0, 10**7),
        ("habitat.seed", config.habitat.seed, 0, 2**32 - 1),
    ):
        if not low <= value <= high:
            raise HeightnavError(f"{name} must be from {low} to {high}, not {value}")


def check_camera(settings: DictConfig, simulator: DictConfig) -> None:
    """Refuse impossible values, and sensors that do not follow the camera keys."""
    camera = settings.camera
    if ring_views(simulator) and not (16 <= settings.ring.side_px <= 1024 and 10 <= settings.ring.hfov_deg <= 150):
        raise HeightnavError("heightnav.ring.side_px must be from 16 to 1024, and its hfov_deg from 10 to 150")
    for key, (low, high) in _CAMERA_RANGES.items():
        if not low <= camera[key] <= high:
            hint = " (in metres: 28 cm is 0.28)" * (key == "height_m")
            raise HeightnavError(f"heightnav.camera.{key} must be from {low} to {high}{hint}, not {camera[key]:g}")
    if camera.above not in ("floor", "navmesh"):
        raise HeightnavError(f"heightnav.camera.above must be floor or navmesh, not '{camera.above}'")
    sensors = get_agent_config(simulator).sim_sensors
    expected = {
        "width": camera.width_px,
        "height": camera.height_px,
        "hfov": camera.hfov_deg,
        "position": [0, camera.height_m, 0],
        "orientation": [math.radians(camera.pitch_deg), 0, 0],
    }
    for name in RIG_SENSORS.values():
        if name not in sensors:
            raise HeightnavError(f"{name} is missing from sim_sensors; the three cameras work only together")
        for key, value in expected.items():
            if sensors[name][key] != value:
                raise HeightnavError(
                    f"{name}.{key} is {sensors[name][key]} but the camera has {value}; set heightnav.camera.* instead"
                )
