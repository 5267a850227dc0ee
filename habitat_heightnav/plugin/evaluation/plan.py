"""What a run will do, worked out and checked before any episode starts."""

import platform
import re
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from habitat.config.default import get_agent_config
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from habitat_heightnav import __version__
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.frame import Segmenter, uses_ground_truth, weight_hashes
from habitat_heightnav.plugin.config import DEFAULT_CONFIG, body_of, check_camera, check_robot, default_label, explores
from habitat_heightnav.plugin.environment.embedded import EMBEDDED, check_supported
from habitat_heightnav.plugin.environment.sensors import goal_index
from habitat_heightnav.plugin.evaluation.episodes import EpisodeList, generator_version
from habitat_heightnav.plugin.policy import make_map_source, make_segmenter, part_maker
from habitat_heightnav.plugin.ring import ring_views
from habitat_heightnav.plugin.stand_in import NOT_INSTALLED, has_habitat_sim
from habitat_heightnav.results.store import FORMAT_VERSION
from habitat_heightnav.sim import scene_files
from habitat_heightnav.sim.mesh import check_loadable


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise HeightnavError(f"heightnav.shard must be like 2/4, for the second of four parts, not '{text}'")
    return int(match[1]), int(match[2])


def check_settings(config: DictConfig) -> None:
    """Everything that needs no data."""
    settings, simulator, baselines = config.heightnav, config.habitat.simulator, config.habitat_baselines
    try:
        OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise HeightnavError(" ".join(str(error).split())) from error
    check_camera(settings, simulator)
    check_robot(config)
    parse_shard(settings.shard)
    if not hasattr(part_maker(settings, "policy").func, "explore" if explores(config) else "propose"):
        other = DEFAULT_CONFIG if explores(config) else "heightnav/explore"
        raise HeightnavError(f"the policy '{settings.policy.name}' is for another task; use --config-name={other}")
    if explores(config) and settings.map.name != "depth":
        raise HeightnavError("heightnav/explore takes no heightnav/map; its policy brings the map")
    if model := make_map_source(settings).model:
        model.check_ring(ring_views(simulator), settings.ring.hfov_deg)
    if baselines.num_environments < 1 or baselines.eval.evals_per_ep != 1:
        raise HeightnavError("habitat_baselines.num_environments must be at least 1, and eval.evals_per_ep must be 1")
    if not baselines.evaluate:
        raise HeightnavError("this config only evaluates; heightnav/ppo is the one that habitat-baselines can train")
    if simulator.type == EMBEDDED:
        check_supported(simulator)
    elif not has_habitat_sim():
        raise HeightnavError(NOT_INSTALLED)


def check_scenes(config: DictConfig, episodes: EpisodeList, needs_annotations: bool) -> list[bool]:
    """From file headers alone, so that a fault in the last scene shows before the first one runs.

    Returns, for each goal object that has an annotation, whether that maps to the goal's category.
    """
    embedded, agreements = config.habitat.simulator.type == EMBEDDED, []
    check_file = check_loadable if embedded else scene_files.read_gltf_header
    for (scene, scene_config), goals in episodes.goals_by_scene().items():
        check_file(scene)
        if not (annotations := scene_files.annotation_files(scene, scene_config)):
            # Other datasets keep their annotations in other forms; the task checks those as habitat-sim loads them.
            if needs_annotations and (embedded or scene.name.endswith(".basis.glb")):
                raise scene_files.missing_annotations(scene, scene_config)
            continue
        check_file(annotations[0])
        try:
            names = {instance.id: instance.name for instance in scene_files.read_instances(annotations[1])}
        except HeightnavError:
            if embedded:
                raise
            continue  # habitat-sim has a more lenient reader of its own, and stops on what that cannot read.
        if unlisted := goals.keys() - names.keys():
            raise HeightnavError(
                f"goal object {min(unlisted)} is not in {annotations[1]}, which is truncated or for other episodes"
            )
        agreements += [category_index(names[number]) == category for number, category in goals.items()]
    return agreements


def check_categories(episodes: EpisodeList, segmenter: Segmenter, name: str) -> None:
    if not hasattr(segmenter, "categories"):
        raise HeightnavError(f"the segmenter '{name}' needs a `categories` attribute that lists the names it returns")
    known = {category_index(category) for category in segmenter.categories}
    if missing := {e.object_category for e in episodes.episodes.values() if goal_index(e) not in known}:
        raise HeightnavError(f"the segmenter '{name}' has no category for the goals {', '.join(sorted(missing))}")


def simulator_name(config: DictConfig) -> str:
    return "embedded" if config.habitat.simulator.type == EMBEDDED else "habitat_sim"


def _protocol(config: DictConfig, episodes: EpisodeList) -> dict[str, Any]:
    """What two runs must share before their figures are compared."""
    simulator, task, camera = config.habitat.simulator, config.habitat.task, config.heightnav.camera
    depth, body = get_agent_config(simulator).sim_sensors.depth_sensor, body_of(simulator)
    if explores(config):
        rules = {"task": "explore"}
    else:
        rules = {
            "success_distance_m": task.measurements.success.success_distance,
            "distance_to": task.measurements.distance_to_goal.distance_to,
            "turn_deg": simulator.turn_angle,
            "tilt_deg": task.actions.look_down.tilt_angle,
        }
    return {
        "simulator": simulator_name(config),
        "split": config.habitat.dataset.split,
        "house_generator": generator_version(next(iter(episodes.episodes.values()))),
        **rules,
        "max_steps": config.habitat.environment.max_episode_steps,
        "sliding": simulator.habitat_sim_v0.allow_sliding,
        "step_m": body.step_m,
        "body_height_m": body.height_m,
        "body_radius_m": body.radius_m,
        "max_climb_m": body.max_climb_m,
        "height_above": camera.above,
        "image_px": [camera.width_px, camera.height_px],
        "depth_range_m": [depth.min_depth, depth.max_depth],
        "sensor_noise": sorted({sensor.noise_model for sensor in get_agent_config(simulator).sim_sensors.values()}),
    }


def _manifest(config: DictConfig, episodes: EpisodeList, segmenter: Segmenter, policy: object) -> dict[str, Any]:
    settings = config.heightnav
    names = {kind: settings[kind].name for kind in ("policy", "segmenter", "map")}
    if views := ring_views(config.habitat.simulator):
        names["extra_cameras"] = views
    versions = {"habitat_heightnav": __version__, "habitat-lab": metadata.version("habitat-lab")}
    if config.habitat.simulator.type != EMBEDDED:
        versions["habitat-sim"] = sys.modules["habitat_sim"].__version__
    stored: Any = OmegaConf.to_container(config, resolve=True)
    for key in ("scenes_dir", "data_path"):  # A replay may start from another folder.
        stored["habitat"]["dataset"][key] = str(Path(config.habitat.dataset[key]).absolute())
    return {
        "format_version": FORMAT_VERSION,
        "method": {"label": settings.label or default_label(config, {}), **names},
        "camera": {key: settings.camera[key] for key in ("height_m", "pitch_deg", "hfov_deg")},
        "protocol": _protocol(config, episodes),
        "episodes": {"count": len(episodes.episodes), "hash": episodes.digest, "keys": list(episodes.episodes)},
        "weights": weight_hashes(segmenter, policy, make_map_source(settings).model),
        "thresholds": {name: float(value) for name, value in getattr(segmenter, "thresholds", {}).items()},
        "versions": versions,
        "environment": {
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in ("numpy", "numba", "torch")},
        },
        "config": stored,
    }


@dataclass(frozen=True)
class Plan:
    config: DictConfig
    episodes: EpisodeList
    segmenter: Segmenter
    manifest: dict[str, Any]

    @property
    def folder(self) -> Path:
        return Path(self.config.heightnav.out).expanduser()


def make_plan(config: DictConfig, episodes: EpisodeList | None = None, segmenter: Segmenter | None = None) -> Plan:
    """`episodes` and `segmenter` save loading what the config names once more."""
    check_settings(config)
    policy = part_maker(config.heightnav, "policy")()
    segmenter = make_segmenter(config.heightnav) if segmenter is None else segmenter
    episodes = episodes or EpisodeList.load(config)
    check_categories(episodes, segmenter, config.heightnav.segmenter.name)
    make_map_source(config.heightnav).check(segmenter)
    check_scenes(config, episodes, uses_ground_truth(policy if explores(config) else segmenter))
    return Plan(config, episodes, segmenter, _manifest(config, episodes, segmenter, policy))
