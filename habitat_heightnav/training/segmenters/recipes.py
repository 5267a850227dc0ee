"""Each method as a chain of stages: a base if the preset has one, a teacher, and a student."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.geometry import height_name
from habitat_heightnav.data import layout
from habitat_heightnav.data.folders import open_images, open_labelled
from habitat_heightnav.data.records import FrameSet
from habitat_heightnav.training.segmenters.any_height import AnyHeight
from habitat_heightnav.training.segmenters.feed import Stream
from habitat_heightnav.training.segmenters.guided import Guided
from habitat_heightnav.training.segmenters.pais import Pais, WithMaskQuality
from habitat_heightnav.training.segmenters.settings import MaskQuality, Settings
from habitat_heightnav.training.segmenters.stages import Stage, Start
from habitat_heightnav.training.segmenters.transferred import Transferred


@dataclass(frozen=True)
class Data:
    """Frames under `root`, unless other folders are named. Only `labelled_target` opens a target height's labels."""

    root: Path
    source_path: Path | None = None
    target_paths: tuple[Path, ...] = ()
    calibration_path: Path | None = None
    source_height_m: float | None = None
    hfov_deg: float | None = None

    def _at_source(self, path: Path | None, split: str, height_m: float | None) -> FrameSet:
        usual_m = height_m or layout.SOURCE_HEIGHT_M
        frames = open_labelled(
            path or layout.folder_of(self.root, split, usual_m), height_m=usual_m, hfov_deg=self.hfov_deg or 79
        )
        for key, given in (("height_m", height_m), ("hfov_deg", self.hfov_deg)):
            if given not in (None, frames.info[key]):
                raise HeightnavError(f"{frames.path} has {key} {frames.info[key]:g}, but the source has {given:g}")
        return frames

    @cached_property
    def source(self) -> FrameSet:
        return self._at_source(self.source_path, "train", self.source_height_m)

    @cached_property
    def calibration(self) -> FrameSet:
        if self.source_path and not self.calibration_path and self.root == layout.default_root():
            raise HeightnavError("with --source, name held-out labelled frames from that camera with --calibration")
        return self._at_source(self.calibration_path, "val", self.source.info["height_m"])

    def _target_path(self, height_m: float) -> Path:
        if len(self.target_paths) > 1:
            raise HeightnavError("only any_height takes several --target folders")
        return self.target_paths[0] if self.target_paths else layout.folder_of(self.root, "train", height_m)

    def photos(self, height_m: float) -> FrameSet:
        return open_images(self._target_path(height_m))

    def labelled_target(self, height_m: float) -> FrameSet:
        return open_labelled(self._target_path(height_m))

    def all_photos(self) -> tuple[FrameSet, ...]:
        others = [
            path for at, path in layout.heights_in(self.root, "train").items() if at != self.source.info["height_m"]
        ]
        if not (paths := self.target_paths or others):
            raise HeightnavError("any_height needs images from other heights: collect some, or name them with --target")
        return tuple(map(open_images, paths))


class Recipes:
    """A method for each segmenter, which returns its last stage."""

    def __init__(self, settings: Settings, data: Data) -> None:
        self._settings, self._data, self._source = settings, data, Stream(data.source)
        start = Start.of(settings)
        self._base = Stage("base", start, settings.base, [self._source]) if settings.base.steps else start

    def _warped(self, lowest_m: float, highest_m: float, unwarped_share: float = 0.0, advance: float = 0.0) -> Stream:
        for record in self._data.source.records:
            record.require_depth()
        return Stream(self._data.source, (lowest_m, highest_m), unwarped_share, advance)

    def _teacher(self, title: str, *streams: Stream) -> Stage:
        return Stage(title, self._base, self._settings.teacher, list(streams))

    def _source_teacher(self) -> Stage:
        schedule = replace(self._settings.teacher, steps=self._settings.source_only_steps)
        return Stage("source", self._base, schedule, [self._source])

    def _projection_teacher(self, height_m: float) -> Stage:
        return self._teacher(f"projection-{height_name(height_m)}", self._source, self._warped(height_m, height_m))

    def _continued(self, teacher: Stage) -> Stage:
        """A supervised method spends the student's budget on more of the same."""
        if not self._settings.equal_budgets:
            return teacher
        schedule = replace(
            self._settings.teacher, steps=self._settings.student.steps, batch=self._settings.student.batch
        )
        return Stage(f"{teacher.title}-continued", teacher, schedule, teacher.streams)

    def _student(self, name: str, method: type, teacher: Stage, streams: list[Stream], height_m: float) -> Stage:
        title, options = f"{name}-{height_name(height_m)}", getattr(self._settings, name)
        photos = self._data.photos(height_m)
        return Stage(title, teacher, self._settings.student, streams, method, options, (photos,))

    def lower_bound(self) -> Stage:
        return self._continued(self._source_teacher())

    def upper_bound(self, height_m: float) -> Stage:
        target = Stream(self._data.labelled_target(height_m))
        return self._continued(self._teacher(f"upper_bound-{height_name(height_m)}", self._source, target))

    def pais(self, height_m: float) -> Stage:
        options = self._settings.pais
        plain = self._projection_teacher(height_m) if options.projection else self._source_teacher()
        quality = MaskQuality(options.quality_width)
        teacher = replace(plain, title=f"{plain.title}-mask_quality", method=WithMaskQuality, options=quality)
        return self._student("pais", Pais, teacher, teacher.streams, height_m)

    def guided(self, height_m: float) -> Stage:
        teacher = self._projection_teacher(height_m) if self._settings.guided.projection else self._source_teacher()
        return self._student("guided", Guided, teacher, teacher.streams, height_m)

    def transferred(self, height_m: float) -> Stage:
        teacher = self._projection_teacher(height_m)
        if not self._settings.transferred.self_training:
            return self._continued(teacher)
        return self._student("transferred", Transferred, teacher, teacher.streams[1:], height_m)

    def any_height(self) -> Stage:
        options = self._settings.any_height
        teacher = self._teacher(
            "any_projection", self._warped(options.lowest_m, options.highest_m, options.unwarped_share, options.advance)
        )
        if not options.self_training:
            return self._continued(teacher)
        photos = self._data.all_photos()
        return Stage("any_height", teacher, self._settings.student, teacher.streams, AnyHeight, options, photos)
