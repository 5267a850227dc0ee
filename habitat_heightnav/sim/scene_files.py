"""Finding and checking the files of a scene in the HM3D-Semantics layout."""

import csv
import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from habitat_heightnav.core.errors import HeightnavError

ANNOTATION_HEADER = "HM3D Semantic Annotations"
STEM_PLACEHOLDER = "%%CONFIG_NAME_AS_ASSET_FILENAME%%"
MAX_INSTANCE_ID = 16_383


@dataclass(frozen=True)
class Instance:
    id: int
    colour: int  # 0xRRGGBB
    name: str


def scene_name(scene: str | Path) -> str:
    return Path(scene).name.removesuffix(".glb").removesuffix(".basis")


def read_gltf_header(path: Path) -> dict[str, Any]:
    """The JSON chunk of a .glb file, once the file is known to be whole."""
    if not path.is_file():
        raise HeightnavError(f"the scene file {path} is missing; check habitat.dataset.scenes_dir")
    with path.open("rb") as file:
        try:
            magic, _, length, json_length, _ = struct.unpack("<4s4I", file.read(20))
            if magic != b"glTF" or path.stat().st_size < length:
                raise ValueError("wrong signature or length")
            return dict(json.loads(file.read(json_length)))
        except (struct.error, ValueError) as error:
            raise HeightnavError(f"the scene file {path} is truncated or not a .glb file; copy it again") from error


def stage_attributes(scene: Path, scene_config: Path) -> dict[str, Any]:
    """What a scene dataset config says about a scene. As in habitat-sim, it says nothing about unlisted ones."""
    if str(scene_config) == "default":
        return {}
    try:
        stages, path = json.loads(scene_config.read_text(encoding="utf-8-sig")).get("stages", {}), scene.resolve()
        patterns = stages.get("paths", {}).get(".glb", [])
        listed = any(own.match(pattern) for pattern in patterns for own in (path, path.parent, scene))
        return dict(stages.get("default_attributes", {})) if listed else {}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise HeightnavError(
            f"cannot read the scene config {scene_config} ({error}); name one with heightnav.scene_config"
        ) from error


def annotation_files(scene: Path, scene_config: Path) -> tuple[Path, Path] | None:
    """The semantic mesh and the instance list, if the scene config names them and both exist."""
    attributes = stage_attributes(scene, scene_config)
    mesh, text = (
        scene.parent / attributes.get(key, "").replace(STEM_PLACEHOLDER, scene_name(scene))
        for key in ("semantic_asset", "semantic_descriptor_filename")
    )
    return (mesh, text) if mesh.is_file() and text.is_file() else None


def missing_annotations(scene: Path, scene_config: Path) -> HeightnavError:
    stem = scene.parent / scene_name(scene)
    return HeightnavError(
        f"{scene.name} has no annotations, which ground truth needs: {stem}.semantic.glb and {stem}.semantic.txt must "
        f"exist, and the scene config {scene_config} must name them (choose another with heightnav.scene_config)"
    )


def read_instances(path: Path) -> list[Instance]:
    """Parse a `.semantic.txt` file: a title, then lines of `id,RRGGBB,"name",region`."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise HeightnavError(f"{path} is not UTF-8 text") from error
    instances: dict[int, Instance] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip(", \t") or ANNOTATION_HEADER.lower() in line.lower():
            continue
        try:
            identifier, colour, name, region = (
                field.strip() for field in next(csv.reader([line.strip()], skipinitialspace=True))
            )
            int(region)
            if len(colour) != 6 or not 0 < int(identifier) <= MAX_INSTANCE_ID or int(identifier) in instances:
                raise ValueError(line)
            instances[int(identifier)] = Instance(int(identifier), int(colour, 16), name)
        except (ValueError, csv.Error) as error:
            raise HeightnavError(
                f'{path}, line {number}: expected id,RRGGBB,"name",region with a new id from 1 to {MAX_INSTANCE_ID}, '
                f"found {line[:60]!r}"
            ) from error
    if not instances:
        raise HeightnavError(f"{path} lists no instances")
    return list(instances.values())
