"""The 21 categories. Datasets, maps and segmenters each have their own order, so they are joined by name."""

import json
from functools import cache
from importlib.resources import files

CATEGORIES = (
    "chair", "table", "picture", "cabinet", "cushion", "sofa", "bed", "chest_of_drawers", "plant", "sink", "toilet",
    "stool", "towel", "tv_monitor", "shower", "bathtub", "counter", "fireplace", "gym_equipment", "seating", "clothes",
)  # fmt: skip

# In the order of HM3D's goal ids.
GOAL_CATEGORIES = ("chair", "bed", "plant", "toilet", "tv_monitor", "sofa")


def _normalise(name: str) -> str:
    return " ".join(name.replace("_", " ").lower().split())


@cache
def _index_of_name() -> dict[str, int]:
    table = json.loads(files(__package__).joinpath("category_names.json").read_text(encoding="utf-8"))["names"]
    table["plant"] += ["potted plant"]  # COCO's name, which the HM3D table lacks.
    return {_normalise(name): i for i, category in enumerate(CATEGORIES) for name in (category, *table[category])}


@cache
def category_index(name: str) -> int:
    """The place in `CATEGORIES` of a category or an annotation name such as "Couch ", or -1 if it has none."""
    return _index_of_name().get(_normalise(name), -1)
