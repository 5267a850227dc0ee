"""Opens folders of frames: ours and other COCO ones, the height-transfer authors', and plain images."""

import json
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from habitat_heightnav.core.categories import CATEGORIES, category_index
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.data.images import check_size, read_image
from habitat_heightnav.data.layout import ANNOTATIONS, FORMAT_VERSION, named_height_m
from habitat_heightnav.data.masks import Rle, encode_instances, least_area_px, run_lengths
from habitat_heightnav.data.records import FrameSet, Label, Record

_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
_NOT_PHOTOS = {"depth", "semantic", "instance"}
_BACKGROUND = len(CATEGORIES) + 1


def _files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not path.is_dir()
        and not any(part.startswith(".") or part.lower() in _NOT_PHOTOS for part in path.relative_to(folder).parts)
    )


def open_images(folder: Path) -> FrameSet:
    """Every photo in and below a folder. No label or depth file is opened."""
    photos = folder / "rgb" if (folder / "rgb").is_dir() else folder
    if not (paths := _files(photos, _IMAGE_SUFFIXES)):
        raise HeightnavError(f"{photos} is not a folder with images ({', '.join(_IMAGE_SUFFIXES)})")
    return FrameSet(folder, [Record(path) for path in paths])


def _by_stem(paths: Iterable[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in paths:
        if found.setdefault(path.stem, path) != path:
            raise HeightnavError(f"{found[path.stem]} and {path} share a name, and files are paired by their names")
    return found


def _depths(folder: Path, images: Iterable[Path]) -> dict[Path, Path]:
    depths = _by_stem(_files(folder / "depth", (".png", ".npy")))
    return {image: depths[stem] for stem, image in _by_stem(images).items() if stem in depths} if depths else {}


@dataclass(frozen=True, eq=False)
class _PaintedRecord(Record):
    """Labelled by two images, which are read only when they are needed."""

    semantic: Path = Path()
    instance: Path = Path()

    @property
    def files(self) -> list[Path]:
        return [*super().files, self.semantic, self.instance]

    @cached_property
    def labels(self) -> tuple[Label, ...]:  # type: ignore[override]
        classes, ids = read_image(self.semantic), read_image(self.instance)
        if ids.ndim != 2 or classes.shape != ids.shape or classes.max() > _BACKGROUND:
            raise HeightnavError(
                f"{self.semantic} and {self.instance} must be one-channel images of one size, the first from 0 to 22"
            )
        lowest = np.full(int(ids.max()) + 1, _BACKGROUND, np.int16)
        named = (classes > 0) & (ids > 0)
        np.minimum.at(lowest, ids[named], classes[named].astype(np.int16))
        return tuple(Label(*found) for found in encode_instances(ids, np.where(lowest < _BACKGROUND, lowest - 1, -1)))


def _open_painted(folder: Path) -> FrameSet:
    images = _by_stem(record.image for record in open_images(folder).records).values()
    depths, records = _depths(folder, images), list[Record]()
    labels = {kind: _by_stem(_files(folder / kind, (".png",))) for kind in ("semantic", "instance")}
    for image in images:
        for kind, paths in labels.items():
            if image.stem not in paths:
                raise HeightnavError(f"{image} has no {kind}/{image.stem}.png")
        own = {kind: paths[image.stem] for kind, paths in labels.items()}
        records.append(_PaintedRecord(image, depths.get(image), "", (), **own))
    return FrameSet(folder, records)


def _rle(segmentation: Any, rows: int, columns: int) -> Rle:
    if isinstance(segmentation, list):
        polygons = [polygon for polygon in segmentation if len(polygon) >= 6]
        segmentation = {"size": [rows, columns], "counts": [rows * columns]}
        if not all((np.abs(np.array(polygon, float)) < 10 * max(rows, columns)).all() for polygon in polygons):
            raise ValueError("a polygon has a point that is missing or far outside its image")
        if polygons:
            return dict(coco_mask.merge(coco_mask.frPyObjects(polygons, rows, columns)))
    size, counts = segmentation["size"], segmentation["counts"]
    runs = np.array(counts, np.int64) if isinstance(counts, list) else run_lengths(counts.encode())
    if runs.min() < 0 or runs.sum() != math.prod(size):  # pycocotools would never return.
        raise ValueError("a mask's run lengths do not add up to its size")
    if isinstance(counts, list):
        return dict(coco_mask.frPyObjects(segmentation, *size))
    return {"size": size, "counts": counts.encode()}


def _coco_labels(file: Path, content: dict[str, Any]) -> dict[Any, list[Label]]:
    """By image id. Categories are joined by name."""
    names = {category["id"]: category["name"] for category in content["categories"]}
    shapes = {image["id"]: (image["height"], image["width"]) for image in content["images"]}
    if len(shapes) < len(content["images"]):
        raise HeightnavError(f"{file} gives two images the same id, so their labels cannot be told apart")
    for rows, columns in set(shapes.values()):
        check_size(f"an image in {file}", columns, rows)
    labels, strangers = defaultdict(list), Counter[str]()
    for annotation in content["annotations"]:
        name, shape = names[annotation["category_id"]], shapes[annotation["image_id"]]
        if category_index(name) < 0:
            strangers[name] += 1
        elif not annotation.get("segmentation"):
            raise HeightnavError(f"{file} has a {name} with a box but no segmentation; every object needs a mask")
        elif coco_mask.area(rle := _rle(annotation["segmentation"], *shape)) > least_area_px(shape):
            crowd = bool(int(annotation.get("iscrowd") or 0))
            labels[annotation["image_id"]].append(Label(category_index(name), rle, crowd))
    if not labels:
        raise HeightnavError(f"{file} labels no object of these categories: {', '.join(CATEGORIES)}")
    if strangers:
        examples = ", ".join(name for name, _ in strangers.most_common(5))
        print(f"note: {strangers.total()} objects in {file} join no category, such as {examples}", file=sys.stderr)
    return labels


def _open_coco(file: Path) -> FrameSet:
    try:
        content = json.loads(file.read_bytes())
        info = content["info"] if "format_version" in (content.get("info") or {}) else {}
        if (version := info.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
            raise HeightnavError(f"{file} has format version {version}; upgrade habitat_heightnav to read it")
        labels = _coco_labels(file, content)
        names = [image["file_name"].replace("\\", "/") for image in content["images"]]
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        raise HeightnavError(f"{file} is truncated or not a COCO instance file ({error!r})") from error
    # COCO's own files are annotations/instances_NAME.json, for images in NAME/.
    beside = (file.parent / name for name in ("", "images", "data", "rgb"))
    places = [*beside, *(file.parent.parent / name for name in (file.stem.removeprefix("instances_"), "images", ""))]
    photos = next((place for place in places if (place / names[0]).is_file()), file.parent)
    if missing := next((name for name in names if not (photos / name).is_file()), None):
        raise HeightnavError(f"{file} lists {missing}, which is not in {photos}")
    depths = _depths(file.parent, (photos / name for name in names))
    records = [
        Record(photos / name, depths.get(photos / name), str(image.get("scene", "")), tuple(labels[image["id"]]))
        for name, image in zip(names, content["images"], strict=True)
    ]
    return FrameSet(file.parent, records, info)


def open_labelled(path: Path, **defaults: float) -> FrameSet:
    """A COCO file, or a folder with one or in the authors' layout. `defaults` fill in what it does not say."""
    if not path.exists():
        raise HeightnavError(f"{path} does not exist")
    if path.is_file():
        files = [path]
    else:
        files = [*path.glob(ANNOTATIONS)] or [*path.glob("*.json"), *path.glob("annotations/*.json")]
        files = sorted(file for file in files if not file.name.startswith("."))
    if (path / "instance").is_dir() and not (path / ANNOTATIONS).exists():
        frames = _open_painted(path)
    elif len(files) == 1:
        frames = _open_coco(files[0])
    elif files:
        raise HeightnavError(f"{path} has several JSON files; name the COCO one, such as {files[0]}")
    else:
        raise HeightnavError(f"{path} has no labels: neither a COCO .json file, nor semantic/ and instance/ folders")
    if height_m := named_height_m(frames.path):
        defaults["height_m"] = height_m
    return FrameSet(frames.path, frames.records, {**defaults, **frames.info})
