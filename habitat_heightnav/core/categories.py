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

# What a top-down label or a semantic view can show.
SCENE_CLASSES = ("nothing", "floor", "wall", "ceiling", "other", *CATEGORIES)
NOTHING, FLOOR, WALL, _, OTHER, FIRST_CATEGORY = range(6)


def normalise(name: str) -> str:
    return " ".join(name.replace("_", " ").lower().split())


@cache
def _class_of_name() -> dict[str, int]:
    content = json.loads(files(__package__).joinpath("category_names.json").read_text(encoding="utf-8"))
    table = content["structure"] | content["names"]
    table["plant"] += ["potted plant"]  # COCO's name, which the HM3D table lacks.
    return {normalise(name): SCENE_CLASSES.index(own) for own, names in table.items() for name in (own, *names)}


def scene_class(name: str) -> int:
    """The place in `SCENE_CLASSES` of an annotation name."""
    return _class_of_name().get(normalise(name), OTHER)


@cache
def category_index(name: str) -> int:
    """The place in `CATEGORIES` of a category or an annotation name such as "Couch ", or -1 if it has none."""
    return max(scene_class(name) - FIRST_CATEGORY, -1)
