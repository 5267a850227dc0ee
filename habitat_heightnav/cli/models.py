"""The commands that train, score and export, whatever the kind of model. A docstring is its command's help."""

import re
from pathlib import Path
from typing import Any

from habitat_heightnav.cli.policies import TRAINABLE_POLICIES, train_policies
from habitat_heightnav.cli.segmenters import score_segmenters, train_segmenters
from habitat_heightnav.cli.top_down import export_top_down, score_top_down, train_top_down
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.segmentation.methods import TRAINABLE
from habitat_heightnav.topdown.methods import METHODS as TOP_DOWN
from habitat_heightnav.topdown.methods import is_top_down

METHODS = (*TRAINABLE, *TRAINABLE_POLICIES, *TOP_DOWN)


def _only(options: dict[str, Any], kind: str, *taken: str) -> dict[str, Any]:
    for name, value in options.items():
        if name not in taken and value and (name, value) != ("processes", 1):
            raise HeightnavError(f"--{name.replace('_', '-')} is not for {kind}")
    return {name: options[name] for name in taken}


def train(methods: list[str], preset: str, tag: str, out: Path, overrides: list[str], **others: Any) -> None:
    """Train segmenters, goal policies or top-down models. The same command resumes."""
    methods = [method.lower() for method in methods]
    if not set(methods) <= set(METHODS):
        hint = "; seeker uses peanut's network" * ("seeker" in methods)
        raise HeightnavError(f"cannot train '{' '.join(methods)}'; choose from {', '.join(METHODS)}{hint}")
    if not re.fullmatch(r"[\w.-]*", tag):
        raise HeightnavError(f"--tag may have letters, digits, _, . and -, not '{tag}'")
    shared: dict[str, Any] = {"preset": preset, "tag": tag, "out": out, "overrides": overrides}
    if set(methods) <= set(TRAINABLE):
        train_segmenters(methods, **shared, **_only(others, "segmenters", *others.keys() - {"config_name"}))
    elif set(methods) <= set(TRAINABLE_POLICIES):
        train_policies(methods, **shared, **_only(others, "policies", "config_name"))
    elif set(methods) <= set(TOP_DOWN):
        train_top_down(methods, **shared, **_only(others, "top-down models", "heights", "data", "source", "target"))
    else:
        raise HeightnavError(
            "train segmenters, policies and top-down models with separate commands, since their keys differ"
        )


def score(models: list[str], options: list[str], out: Path | None, **others: Any) -> None:
    """Measure segmenters' mask AP, or top-down models' accuracy and mIoU, on labelled samples."""
    if stray := next((option for option in options if "=" not in option), None):
        raise HeightnavError(f"--option takes KEY=VALUE, not '{stray}'")
    if len(kinds := set(map(is_top_down, models))) > 1:
        raise HeightnavError(
            "score segmenters and top-down models with separate commands, and check that each file exists"
        )
    out = out or Path("runs/scores" if others["frames"] else f"runs/scores-{others['split']}")
    (score_top_down if kinds.pop() else score_segmenters)(models, options=options, out=out, **others)


def export(checkpoint: Path, out: Path | None, calibration: Path | None) -> None:
    """Write a checkpoint as ONNX, with its class names, its heights and a segmenter's calibrated thresholds."""
    if (out := out or checkpoint.with_suffix(".onnx")).suffix.lower() != ".onnx":
        raise HeightnavError(f"--out must name an .onnx file, not {out}")
    if out.exists():
        raise HeightnavError(f"{out} exists; delete it, or name another file with --out")
    if is_top_down(checkpoint):
        _only({"calibration": calibration}, "top-down models")
        export_top_down(checkpoint, out)
    else:
        from habitat_heightnav.training.segmenters.export import export_checkpoint

        export_checkpoint(checkpoint, out, calibration)
    print(f"Model: {out}")
