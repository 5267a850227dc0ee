"""The command that renders samples. A docstring is its command's help."""

from pathlib import Path

from habitat_heightnav.core.errors import HeightnavError

# The main camera only measures the floor.
_RING = [
    "heightnav/ring=eight",
    "heightnav.ring.side_px=128",
    "heightnav.camera.width_px=64",
    "heightnav.camera.height_px=48",
]


def collect(
    out: Path | None,
    splits: list[str] | None,
    heights: list[float] | None,
    frames: int | None,
    seed: int,
    config_name: str,
    overrides: list[str],
    cross_view: bool = False,
) -> None:
    """Render labelled RGB-D frames, or cross-view samples, from the same poses at several heights."""
    from habitat_heightnav.data import layout
    from habitat_heightnav.data.collect import collect as collect_split
    from habitat_heightnav.data.cross_view import writer as views
    from habitat_heightnav.data.frame_writer import FrameWriter
    from habitat_heightnav.plugin.config import DEFAULT_CONFIG, load_config
    from habitat_heightnav.plugin.overrides import literal, quote_if_needed
    from habitat_heightnav.plugin.viewer import DatasetScenes

    if out is None and (frames, seed, config_name, overrides) != (None, 0, DEFAULT_CONFIG, []):
        raise HeightnavError("the cache holds only the standard frames; name a folder for others with --out")
    for key, option in (("habitat.dataset.split", "--splits"), ("heightnav.camera.height_m", "--heights")):
        if any(override.partition("=")[0] == key for override in overrides):
            raise HeightnavError(f"collect sets {key} itself; use {option}")
    out = out or (views if cross_view else layout).default_root()
    counts = views.SAMPLES_PER_SPLIT if cross_view else layout.FRAMES_PER_SPLIT
    overrides = [*_RING * cross_view, *map(quote_if_needed, overrides)]
    scenes = {
        split: DatasetScenes(load_config(config_name, [*overrides, f"habitat.dataset.split={literal(split)}"]))
        for split in splits or counts
    }
    for split, own in scenes.items():
        if not own.names:
            raise HeightnavError(f"the {split} split has no scenes")
        if cross_view != ("ring" in own.description):
            raise HeightnavError("--cross-view needs a ring of 1, 2, 4, 6 or 8 views, and a ring needs --cross-view")
    for split, own in scenes.items():
        usual_m = (
            views.HEIGHTS_M if cross_view else layout.TRAINING_HEIGHTS_M if split == "train" else layout.ALL_HEIGHTS_M
        )
        writer = views.CrossViewWriter() if cross_view else FrameWriter()
        collect_split(writer, own, out / split, heights or usual_m, frames or counts.get(split, counts["val"]), seed)
    print(f"Frames: {out}")
