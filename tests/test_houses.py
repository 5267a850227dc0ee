import gzip
import json

import numpy as np
import pytest
from running import command, run

from habitat_heightnav.core.categories import CATEGORIES, category_index
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.houses.dataset import Recipe, default_folder, house_names, make_houses
from habitat_heightnav.houses.designer import CATALOGUE
from habitat_heightnav.houses.house import build_house
from habitat_heightnav.sim.mesh import area_vectors

SIX = house_names("val", 6)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_category_has_several_styles_and_one_kept_from_training():
    for index, name in enumerate(CATEGORIES):
        styles = [style for role in CATALOGUE.values() for style in role if category_index(style.annotation) == index]
        assert sum(not style.held_out for style in styles) >= 2, name
        assert any(style.held_out for style in styles), name


def test_training_houses_hold_all_categories_where_they_belong_and_no_held_out_style():
    houses = [build_house(np.random.default_rng(seed), use_held_out=False) for seed in range(8)]
    held_out = {style.build.__name__ for role in CATALOGUE.values() for style in role if style.held_out}
    rooms_of = {name: set() for name in CATEGORIES}
    for house in houses:
        assert 4 <= sum(room.kind != "corridor" for room in house.rooms) <= 10
        assert all(any(wall.doors_m for wall in room.walls) for room in house.rooms)
        assert not held_out & {piece.style for piece in house.pieces}
        for piece, room in zip(house.pieces, house.room_of_piece, strict=True):
            if (index := category_index(piece.name)) >= 0:
                rooms_of[CATEGORIES[index]].add(house.rooms[room].kind)
            if piece.name == "dining table":
                assert min(area_vectors(part.vertices_m[part.faces])[:, 2].min() for part in piece.parts) < -0.1
    assert all(rooms_of.values())
    assert (rooms_of["toilet"], rooms_of["bed"]) == ({"bathroom"}, {"bedroom"})


def test_a_seed_decides_the_houses_and_splits_differ(tmp_path):
    command("houses", "--out", tmp_path / "a é", "--train", 1, "--val", 1, "--test", 1, "--episodes", 3)
    for split in ("test", "val", "train"):
        make_houses(tmp_path / "b", split, house_names(split, 1), Recipe(episodes_per_house=3))
    assert files_in(tmp_path / "a é") == files_in(tmp_path / "b")
    assert len({path.read_bytes() for path in tmp_path.glob("b/scenes/*/*/*.basis.glb")}) == 3
    with pytest.raises(HeightnavError, match="other settings"):
        make_houses(tmp_path / "b", "val", ["val001"], Recipe(seed=1))


def test_generating_never_writes_into_other_data(flat):
    with pytest.raises(HeightnavError, match="not generated"):
        make_houses(flat, "val", ["val000"])


def test_episodes_are_hard():
    make_houses(default_folder(), "val", SIX)
    files = [default_folder() / f"episodes/val/content/{name}.json.gz" for name in SIX]
    infos = [
        episode["info"] for path in files for episode in json.loads(gzip.decompress(path.read_bytes()))["episodes"]
    ]
    assert np.median([info["geodesic_distance"] for info in infos]) >= 5
    assert np.mean([info["goal_in_sight"] for info in infos]) <= 0.2


@pytest.mark.parametrize(
    ("policy", "low", "high"),
    [
        ("heightnav.policy.name=parts.RandomWalk", 0, 0.09),
        ("heightnav/policy=oracle", 1, 1),
        ("heightnav.camera.height_m=0.28", 0.92, 1),
    ],
)
def test_only_searching_solves_them(policy, low, high):
    rows = run(f"habitat.dataset.content_scenes=[{','.join(SIX)}]", "heightnav.episodes=24", policy)
    assert len(rows) == 24
    assert low <= np.mean([row["success"] for row in rows]) <= high
