"""The scenes of a config's dataset, for collecting frames with either simulator."""

import logging
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import habitat
import numpy as np
from habitat.sims import make_sim
from omegaconf import DictConfig

from habitat_heightnav.core.errors import HeightnavError, UnscorableEpisode
from habitat_heightnav.core.frame import Frame, GroundTruth
from habitat_heightnav.core.geometry import Camera, Pose
from habitat_heightnav.core.top_down import CrossView
from habitat_heightnav.plugin.conventions import from_habitat, turn, yaw_and_pitch
from habitat_heightnav.plugin.environment.embedded import EmbeddedSim
from habitat_heightnav.plugin.environment.rig import CameraRig
from habitat_heightnav.plugin.environment.sensors import instance_categories, instance_classes
from habitat_heightnav.plugin.evaluation.episodes import generator_version
from habitat_heightnav.plugin.evaluation.plan import check_settings, simulator_name
from habitat_heightnav.plugin.ring import KINDS, ring_views, uuid_of
from habitat_heightnav.sim.overhead import classes_from_above, colours_from_above
from habitat_heightnav.sim.scene_files import missing_annotations


class _SimViewer:
    def __init__(self, sim: Any, camera: DictConfig, episode: Any) -> None:
        self._sim, self._rig, self._categories = sim, CameraRig(sim, camera), instance_categories(sim)
        self._classes, self._files = instance_classes(sim), (Path(episode.scene_id), Path(episode.scene_dataset_config))

    def move_at_random(self, rng: np.random.Generator) -> bool:
        self._sim.seed(int(rng.integers(2**31)))
        position, rotation = self._sim.sample_navigable_point(), turn(rng.uniform(0, math.tau))
        self._sim.set_agent_state(position, rotation)
        x_m, y_m, self.elevation_m = from_habitat(position)
        self._pose = Pose(x_m, y_m, yaw_and_pitch(rotation)[0])
        try:
            self._rig.reset()
        except UnscorableEpisode:
            return False
        return True

    def look(self, height_m: float) -> Frame:
        self._rig.raise_to(height_m)
        images = self._sim.get_sensor_observations()
        # habitat-sim draws the next view into the same buffers.
        rgb, depth_m, ids = (np.array(image) for image in (images["rgb"][..., :3], images["depth"], images["semantic"]))
        camera = Camera(*self._rig.read_pose(), rgb.shape[1], rgb.shape[0], 0.0, math.inf)
        return Frame(rgb, depth_m, camera, self._pose, GroundTruth(ids, self._categories))

    def look_around(self, height_m: float) -> CrossView:
        self._rig.raise_to(height_m)
        images, (pose, floor_m) = self._sim.get_sensor_observations(), self._rig.stance()
        rgb, depth_m, ids = (np.stack([images[uuid_of(k, kind)] for k in range(self._rig.views)]) for kind in KINDS)
        label = classes_from_above(*self._files, floor_m).around(pose)
        # Only habitat-sim can read a scan's compressed textures.
        top = colours_from_above(self._files[0], floor_m).around(pose) if isinstance(self._sim, EmbeddedSim) else None
        return CrossView(rgb[..., :3], depth_m, self._classes.take(ids, mode="clip"), label, top, pose)


class DatasetScenes:
    def __init__(self, config: DictConfig) -> None:
        check_settings(config)
        self._config = config

    @cached_property
    def names(self) -> list[str]:
        dataset = self._config.habitat.dataset
        if "*" not in dataset.content_scenes:
            return sorted(dataset.content_scenes)
        return sorted(habitat.registry.get_dataset(dataset.type).get_scenes_to_load(dataset))

    @property
    def description(self) -> dict[str, Any]:
        camera, views = self._config.heightnav.camera, ring_views(self._config.habitat.simulator)
        return {
            "simulator": simulator_name(self._config),
            "house_generator": generator_version(self._first_episode(self.names[0])),
            **{key: camera[key] for key in ("above", "pitch_deg", "hfov_deg", "width_px", "height_px")},
            **({"ring": {"views": views, **self._config.heightnav.ring}} if views else {}),
        }

    def _first_episode(self, name: str) -> Any:
        """Only that scene's episodes are read: HM3D's training split has millions."""
        habitat.logger.setLevel(logging.WARNING)
        with habitat.read_write(config := self._config.copy()):
            config.habitat.dataset.content_scenes = [name]
        if not (episodes := habitat.make_dataset(config.habitat.dataset.type, config=config.habitat.dataset).episodes):
            raise HeightnavError(f"no episode names the scene {name}; check habitat.dataset.content_scenes")
        return episodes[0]

    @contextmanager
    def visit(self, name: str) -> Iterator[_SimViewer]:
        episode, config = self._first_episode(name), self._config.copy()
        with habitat.read_write(config):
            simulator = config.habitat.simulator
            simulator.scene, simulator.scene_dataset = episode.scene_id, episode.scene_dataset_config
        with closing(make_sim(simulator.type, config=simulator)) as sim:
            if not sim.semantic_annotations().objects:
                raise missing_annotations(Path(episode.scene_id), Path(episode.scene_dataset_config))
            yield _SimViewer(sim, config.heightnav.camera, episode)
