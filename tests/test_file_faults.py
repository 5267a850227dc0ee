"""Damaged and oversized files, and processes that race or are killed."""

import gzip
import json
import math
import struct
import subprocess
import time
import zlib
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from running import HEIGHTNAV, SMALL, data_in, heightnav, run
from test_formats import WEIGHTS

from habitat_heightnav.agents.networks.models import load_model
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.data.folders import open_images
from habitat_heightnav.data.images import read_rgb
from habitat_heightnav.data.masks import encode_mask, run_lengths
from habitat_heightnav.plugin import load_config
from habitat_heightnav.plugin.evaluation.episodes import MAX_EPISODES, choose_episodes
from habitat_heightnav.segmentation.mask_rcnn import MaskRcnn
from habitat_heightnav.topdown.model import Vpn

SOFA = ("goals_by_category", "flat.basis.glb_sofa", 0)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("episodes", 0, "start_position"), [math.nan, 0, 0], "flat:0 is damaged: start_position"),
        (("episodes", 1, "start_rotation"), [0, 90, 0], "flat:1 is damaged: .* quaternion"),
        ((*SOFA, "object_id"), "sofa_9", "is damaged: .*sofa_9"),
        ((*SOFA, "view_points", 0, "agent_state", "position"), [1, 2], "view point's position"),
        (("category_to_task_category_id",), {}, "not ObjectNav-v1"),
    ],
)
def test_a_damaged_episode_is_named_before_any_is_played(flat, place, value, message):
    file = flat / "episodes/val/val.json.gz"
    part = content = json.loads(gzip.decompress(file.read_bytes()))
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    file.write_bytes(gzip.compress(json.dumps(content).encode()))
    with pytest.raises(SystemExit, match=message):
        run(*data_in(flat))
    assert not Path("run/run.json").exists()


def test_too_many_episodes_are_refused_before_they_are_read():
    with pytest.raises(HeightnavError, match="a run may have"):
        choose_episodes([None] * (MAX_EPISODES + 1), -1)


def test_a_scene_config_of_another_shape_is_named(flat):
    (flat / "scenes/flat.scene_dataset_config.json").write_text('{"stages": []}')
    with pytest.raises(SystemExit, match="cannot read the scene config"):
        run(*data_in(flat))


@pytest.mark.parametrize(
    ("text", "message"),
    [("My config\ndefaults:\n  - /heightnav/objectnav\n", "line 2"), ("heightnav: {episodes: 3}", "in its defaults")],
)
def test_a_faulty_config_of_your_own_is_named(text, message):
    Path("mine.yaml").write_text(text)
    with pytest.raises(HeightnavError, match=message):
        load_config("mine.yaml")


@pytest.mark.parametrize("card", ["", "[]", '{"format_version": 1}'])
def test_a_damaged_card_names_its_file(card):
    for name, key, load in (("lower_bound.onnx", "heightnav", MaskRcnn), ("vpn.onnx", "heightnav_top_down", Vpn)):
        onnx.helper.set_model_props(model := onnx.load(WEIGHTS / name), {key: card})
        onnx.save(model, name)
        with pytest.raises(HeightnavError, match=f"{name} is damaged"):
            load(name)


@pytest.mark.parametrize(("name", "load"), [("semexp.pth", lambda path: load_model("semexp", path)), ("vpn.pth", Vpn)])
def test_weights_that_have_diverged_are_refused(name, load):
    stored = torch.load(WEIGHTS / name)
    next(iter(stored["state_dict"].values())).fill_(math.nan)
    torch.save(stored, name)
    with pytest.raises(HeightnavError, match="not numbers"):
        load(Path(name))


@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_huge_image_is_refused_from_its_header(side):
    chunks = [b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0), b"IDAT"]
    content = b"".join(struct.pack(">I", len(own) - 4) + own + struct.pack(">I", zlib.crc32(own)) for own in chunks)
    Path("huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + content)
    with pytest.raises(HeightnavError, match="80,000,000 pixels"):
        read_rgb(Path("huge.png"))


def test_a_photo_of_floats_is_refused_and_a_folder_is_no_photo():
    Path("photos/album.jpg").mkdir(parents=True)
    cv2.imwrite("photos/linear.tif", np.full((6, 8, 3), 0.5, np.float32))
    (record,) = open_images(Path("photos")).records
    with pytest.raises(HeightnavError, match="8 or 16 bits"):
        record.read_rgb()


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=30))
def test_run_lengths_are_read_as_pycocotools_wrote_them(runs):
    mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs)[:, None]
    assert run_lengths(encode_mask(mask)["counts"]).tolist() == runs


@pytest.mark.parametrize("kind", ["houses", "collect"])
def test_two_processes_fill_one_folder_although_one_is_killed(flat, kind):
    arguments, written = {
        "houses": (["houses", "--train", 0, "--val", 2, "--test", 0], "*.glb"),
        "collect": (["collect", "--splits", "val", "--heights", 0.28, "--frames", 60, *SMALL, *data_in(flat)], "*.png"),
    }[kind]
    heightnav(*arguments, "--out", "alone")
    killed, other = (subprocess.Popen([HEIGHTNAV, *map(str, arguments), "--out", "raced"]) for _ in range(2))
    while killed.poll() is None and not any(Path("raced").rglob(written)):
        time.sleep(0.01)
    killed.kill()
    killed.wait()
    assert other.wait(600) == 0
    alone, raced = (
        {path.relative_to(root): path.read_bytes() for path in Path(root).rglob("[!.]*") if path.is_file()}
        for root in ("alone", "raced")
    )
    assert alone and raced == alone
