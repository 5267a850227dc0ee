"""Opens cross-view folders: ours, and the indoor and driving layouts of VPN's authors."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import digest
from habitat_heightnav.core.geometry import height_name
from habitat_heightnav.core.name_tables import read_rows
from habitat_heightnav.core.top_down import EXTENT_M
from habitat_heightnav.data.cross_view.writer import INDEX, SUFFIXES
from habitat_heightnav.data.images import read_image, read_rgb
from habitat_heightnav.data.layout import DEPTH_UNIT_M, FORMAT_VERSION, heights_in

MAX_CLASSES = 254
_DIRECTIONS = ("FRONT", "FRONT_RIGHT", "BACK_RIGHT", "BACK", "BACK_LEFT", "FRONT_LEFT")
_TOP_CAMERA = "CAM_SemSeg_TOPDOWN_"
_CLASS_FILES = ("classes.csv", "colormap_coarse.csv")
_DROPPED_SCENE = "e042c74158a0b1dad5f1b6a689fd056a"  # The authors' loader leaves it out of their list.
_INDOOR_DEPTH_UNIT_M = 10 / 255  # The true scale is unknown. This keeps the stored grey levels.


@dataclass(frozen=True, eq=False)
class ViewSet(ABC):
    """`samples` gives each one's scene by its name. Only our own folders know their cameras."""

    path: Path
    samples: dict[str, str]
    views: int
    extent_m: float = EXTENT_M
    height_m: float | None = None
    hfov_deg: float | None = None
    about: dict = field(default_factory=dict)

    @abstractmethod
    def read(self, name: str, kind: str) -> Sequence[np.ndarray]:
        """The `rgb`, `depth` (metres) or `semantic` views, clockwise from ahead; or one `top` view or `label`."""

    def _class_rows(self, *columns: str) -> list[tuple[str, list[str]]]:
        places = [folder / name for folder in (self.path, self.path / "metadata") for name in _CLASS_FILES]
        if (path := next(filter(Path.is_file, places), None)) is None:
            raise HeightnavError(f"{places[0]} is missing: it has the column name, and one row for each class in order")
        rows = read_rows(path, columns)
        names = [cells[0].lower() for _, cells in rows]
        if not 2 <= len(rows) <= MAX_CLASSES or not all(names) or len(set(names)) < len(names):
            raise HeightnavError(f"{path} must list from 2 to {MAX_CLASSES} classes, each with a name of its own")
        return rows

    @cached_property
    def classes(self) -> list[str]:
        return self.about.get("classes") or [name.lower() for _, (name,) in self._class_rows("name")]

    @property
    def digest(self) -> str:
        """The same wherever the folder lies."""
        names = list(self.samples)
        ends = [self.read(name, "rgb")[0].sum().item() for name in (names[0], names[-1])]
        return digest(self.about, names, ends)

    def _lacks(self, kind: str) -> HeightnavError:
        hint = "; name a segmenter with masks=NAME" * (kind == "semantic")
        return HeightnavError(f"{self.path} has no {kind} images{hint}")

    def _checked(self, ids: np.ndarray, path: Path) -> np.ndarray:
        if ids.max() >= len(self.classes):
            raise HeightnavError(f"{path} holds class {ids.max()}, but only {len(self.classes)} classes are listed")
        return ids


class _Collected(ViewSet):
    def read(self, name: str, kind: str) -> Sequence[np.ndarray]:
        if not (path := self.path / kind / (name + SUFFIXES[kind])).exists() and kind == "top":
            raise self._lacks(kind)
        image = read_rgb(path) if path.suffix == ".jpg" else read_image(path)
        if kind == "depth":
            image = np.multiply(image, DEPTH_UNIT_M, dtype=np.float32)
        return np.split(image, len(image) // image.shape[1])


class _Indoor(ViewSet):
    @cached_property
    def _class_of_colour(self) -> np.ndarray:
        table = np.full(1 << 24, 255, np.uint8)
        for number, (place, (_, *colour)) in enumerate(self._class_rows("name", "r", "g", "b")):
            if not all(value.isdecimal() and int(value) < 256 for value in colour):
                raise HeightnavError(f"{place}: r, g and b must be whole numbers from 0 to 255")
            table[int.from_bytes(bytes(map(int, colour)), "big")] = number
        return table

    def _image(self, path: Path, kind: str) -> np.ndarray:
        if kind == "depth":
            return read_image(path, cv2.IMREAD_GRAYSCALE) * np.float32(_INDOOR_DEPTH_UNIT_M)
        image = read_rgb(path)
        if kind == "rgb":
            return image
        ids = self._class_of_colour[image @ np.array([1 << 16, 1 << 8, 1], np.int32)]
        if ids.max() == 255:
            raise HeightnavError(f"{path} has the colour {image[ids == 255][0].tolist()}, which no class has")
        return ids

    def read(self, name: str, kind: str) -> Sequence[np.ndarray]:
        if kind == "top":
            raise self._lacks(kind)
        if kind == "label":
            return [self._image(self.path / name / "OverviewMask.png", kind)]
        files = [f"mode={kind.replace('semantic', 'sem')}_{yaw}.png" for yaw in (0, 45)[: self.views // 4]]
        strips = [np.array_split(self._image(self.path / name / file, kind), 4, axis=1) for file in files]
        return [strip[tile] for tile in (2, 3, 0, 1) for strip in strips]


class _Driving(ViewSet):
    def read(self, name: str, kind: str) -> Sequence[np.ndarray]:
        episode, frame = self.path / Path(name).parent.parent, Path(name).name
        if kind == "rgb":
            return [read_rgb(episode / f"CAM_RGB_{direction}" / frame) for direction in _DIRECTIONS]
        if kind != "label":
            raise self._lacks(kind)
        path = episode / f"{_TOP_CAMERA}{self.extent_m / 2:g}" / frame
        return [self._checked(read_rgb(path)[..., 0], path)]


def _collected(folder: Path) -> ViewSet:
    try:
        about = json.loads((folder / INDEX).read_bytes())
        if about["format_version"] != FORMAT_VERSION:
            raise HeightnavError(f"{folder} has format version {about['format_version']}; upgrade habitat_heightnav")
        samples, ring = {own["name"]: own["scene"] for own in about.pop("samples")}, about["ring"]
        return _Collected(folder, samples, ring["views"], about["extent_m"], about["height_m"], ring["hfov_deg"], about)
    except (ValueError, KeyError, TypeError) as error:
        raise HeightnavError(f"{folder / INDEX} is damaged ({error!r}); collect it again") from error


def _authors(root: Path, names: list[str]) -> ViewSet:
    samples = {name: name.split("/")[0] for name in names if not name.startswith(_DROPPED_SCENE)}
    if not samples:
        raise HeightnavError(f"{root} holds no cross-view samples; heightnav collect --cross-view makes some")
    if missing := next((name for name in samples if not (root / name).exists()), None):
        raise HeightnavError(f"the listed sample {root / missing} is missing")
    first = root / next(iter(samples))
    if first.is_dir():
        return _Indoor(root, samples, 8 if any(first.glob("mode=*_45.png")) else 4)
    heights = [path.name.removeprefix(_TOP_CAMERA) for path in first.parent.parent.glob(f"{_TOP_CAMERA}[0-9]*")]
    # A camera of 90 degrees sees twice its height across.
    return _Driving(root, samples, len(_DIRECTIONS), 2 * float(heights[0] if len(heights) == 1 else 10))


def open_views(path: Path) -> ViewSet:
    """One height's folder of ours, a whole folder of the authors', or a list of their samples."""
    if (path / INDEX).is_file():
        return _collected(path)
    if path.is_dir():
        found = [*path.glob("*/gx_*_gy_*"), *path.glob("*/CAM_RGB_FRONT/[!.]*.[pPjJ][nNpP]*[gG]")]
        return _authors(path, sorted(own.relative_to(path).as_posix() for own in found))
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise HeightnavError(f"{path} is not a list of samples in UTF-8") from error
    root = path.parent.parent if path.parent.name == "metadata" else path.parent
    return _authors(root, [line.strip().replace("\\", "/") for line in lines if line.strip()])


def views_in(root: Path, split: str, heights_m: Sequence[float] = ()) -> list[ViewSet]:
    """`ROOT/SPLIT_list.txt`, or else `ROOT/SPLIT/HEIGHT` at those heights; by default, at all that it has."""
    for folder in (root, root / "metadata"):
        if (listed := folder / f"{split}_list.txt").is_file():
            return [open_views(listed)]
    folders = heights_in(root, split)
    if (missing := [height_name(at) for at in heights_m if at not in folders]) or not folders:
        heights = f" --heights {' '.join(missing)}" * bool(missing)
        raise HeightnavError(
            f"{root / split} lacks samples. Make them with: heightnav collect --cross-view --splits {split}{heights}"
        )
    return [open_views(folders[at]) for at in dict.fromkeys(heights_m or folders)]
