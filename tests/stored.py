"""Runs written without an evaluation."""

import json

import numpy as np

from habitat_heightnav.results.store import Run


def manifest(label="a", height_m=0.88, count=40, **protocol):
    return {
        "format_version": 1,
        "method": {"label": label, "policy": "p", "segmenter": "s", "map": "depth"},
        "camera": {"height_m": height_m, "pitch_deg": 0.0, "hfov_deg": 79.0},
        "protocol": {"simulator": "embedded", "split": "val", "success_distance_m": 0.1, **protocol},
        "episodes": {"count": count, "hash": f"list of {count}", "keys": [f"k{n}" for n in range(count)]},
    }


def row(number, success=1.0, **fields):
    return {
        "key": f"k{number}",
        "scene": f"s{number % 20}",
        "episode_id": str(number // 20),
        "goal": ("bed", "chair")[number % 2],
        "success": float(success),
        "spl": 0.5 * success,
        "soft_spl": 0.5,
        "distance_to_goal": 0.05 if success else 0.6,
        "stopped": True,
        "steps": 10,
        "failure": None if success else "stopped_short",
        **fields,
    }


def write_run(folder, successes, count=None, **settings):
    Run.start(folder, manifest(count=count or len(successes), **settings))
    lines = (
        json.dumps(row(number, success)) + "\n" for number, success in enumerate(np.array(successes, float).tolist())
    )
    (folder / "episodes.jsonl").write_text("".join(lines))
    return folder
