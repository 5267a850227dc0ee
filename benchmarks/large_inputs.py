"""Inputs for everything.py that no command makes."""

import gzip
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from trimesh.remesh import subdivide

from habitat_heightnav.houses.dataset import make_houses
from habitat_heightnav.houses.house import build_house, scene_files

SAMPLE = Path(__file__).parent.parent / "tests/data/run-format-1"
GOALS = ("chair", "bed", "plant", "toilet", "tv_monitor", "sofa")


def write_runs(folder, runs, episodes):
    rng, manifest = np.random.default_rng(0), json.loads((SAMPLE / "run.json").read_text())
    template = json.loads((SAMPLE / "episodes.jsonl").read_text().splitlines()[0])
    manifest["episodes"].update(count=episodes, keys=[f"{number:012x}" for number in range(episodes)])
    for run in range(runs):
        manifest["method"]["label"], manifest["camera"]["height_m"] = f"method {run // 10}", 0.28 + run % 10 / 10
        (folder / str(run)).mkdir(parents=True)
        (folder / str(run) / "run.json").write_text(json.dumps(manifest))
        with (folder / str(run) / "episodes.jsonl").open("w") as file:
            for number, key in enumerate(manifest["episodes"]["keys"]):
                success = float(rng.random() < 0.6)
                outcome = {"success": success, "spl": success * rng.random(), "failure": None if success else "stuck"}
                episode = {
                    "key": key,
                    "scene": f"s{number % 20}",
                    "goal": GOALS[number // 20 % 6],
                    "actions": "1" * 200,
                }
                file.write(json.dumps({**template, **episode, **outcome}) + "\n")


def _subdivided(house, chosen):
    names = ("uv", "colours", "instance_ids", "texture_of")
    values = {name: getattr(house, name).astype(float).reshape(len(house.uv), -1) for name in names}
    vertices_m, faces, values = subdivide(house.vertices_m, house.faces, chosen, values)
    values = {name: own.squeeze().astype(getattr(house, name).dtype) for name, own in values.items()}
    return replace(house, vertices_m=vertices_m.astype(np.float32), faces=faces, **values)


def write_house(folder, tenfold=None):
    """The first validation house, with ten times the `triangles`, or stretched to ten times the `area`."""
    shutil.rmtree(folder, ignore_errors=True)
    make_houses(folder, "val", ["val000"])
    house, stretch = build_house(np.random.default_rng([0, 1, 0]), True), 10**0.5 if tenfold == "area" else 1
    if tenfold == "triangles":
        house = _subdivided(house, None)
        house = _subdivided(house, np.arange(0, len(house.faces), 2))
    house = replace(house, vertices_m=house.vertices_m * np.float32([stretch, stretch, 1]))
    for suffix, content in scene_files(house).items():
        (folder / f"scenes/val/00000-val000/val000{suffix}").write_bytes(content)

    def stretched(fields):
        moved = [key for key in ("position", "start_position") if key in fields]
        return fields | {key: np.multiply(fields[key], [stretch, 1, stretch]).tolist() for key in moved}

    file = folder / "episodes/val/content/val000.json.gz"
    episodes = json.loads(gzip.decompress(file.read_bytes()), object_hook=stretched)
    file.write_bytes(gzip.compress(json.dumps(episodes).encode()))
