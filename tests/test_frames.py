import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from running import SMALL, TWO_HOUSES, data_in, heightnav

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.data import frame_writer
from habitat_heightnav.data.folders import open_images, open_labelled
from habitat_heightnav.data.masks import encode_instances, encode_mask, paint

COLLECT = ["collect", "--splits", "val", "--frames", "12", *SMALL, TWO_HOUSES]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.[a-z]*") if path.name != ".lock"}


def test_every_height_has_the_same_poses_and_opens_in_pycocotools(frames):
    low, high = (COCO(frames / "val" / height / "annotations.json") for height in ("0.28", "0.88"))
    assert [image["pose"] for image in low.imgs.values()] == [image["pose"] for image in high.imgs.values()]
    assert len({tuple(image["pose"]) for image in low.imgs.values()}) == 12
    assert {image["lens_height_m"] for image in low.imgs.values()} == {0.28}
    assert [category["name"] for category in low.cats.values()] == list(CATEGORIES)
    assert low.dataset["info"]["house_generator"] == 1
    for annotation in high.anns.values():
        mask = high.annToMask(annotation)
        assert mask.sum() == annotation["area"] > 200 / 16
        assert list(cv2.boundingRect(np.ascontiguousarray(mask))) == annotation["bbox"]


def test_the_floor_lies_as_far_below_the_lens_as_was_asked(flat):
    heightnav(
        "collect", "--out", "out", "--splits", "val", "--frames", 6, "--heights", 0.3, 0.5, *SMALL, *data_in(flat)
    )
    for height_m, name in ((0.3, "0.30"), (0.5, "0.50")):
        found = open_labelled(Path("out/val", name))
        assert cv2.imread(str(found.records[0].depth), cv2.IMREAD_UNCHANGED).dtype == np.uint16
        bottom_m = np.array([record.read_depth_m((120, 160))[-1] for record in found.records])
        assert bottom_m.max() * 59.5 / found.camera((120, 160)).focal_px == pytest.approx(height_m, abs=0.003)


def test_an_interrupted_collection_is_hidden_and_resumes_to_the_same_bytes(frames, monkeypatch):
    write = frame_writer._write_frame

    def fail_in_the_second_house(folder, number, *others):
        if number == 8:
            raise KeyboardInterrupt
        return write(folder, number, *others)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(frame_writer, "_write_frame", fail_in_the_second_house)
        heightnav(*COLLECT, "--out", "out", "--heights", 0.28)
    assert not Path("out/val/0.28").exists()
    written_at = Path("out/val/.0.28.partial/rgb/0000000.jpg").stat().st_mtime_ns
    heightnav(*COLLECT, "--out", "out", "--heights", 0.88, 0.28)
    assert Path("out/val/0.28/rgb/0000000.jpg").stat().st_mtime_ns == written_at
    assert contents(Path("out/val")) == contents(frames / "val")


def test_a_folder_is_never_mixed_with_other_frames(frames):
    with pytest.raises(SystemExit, match="seed: 0 vs 1"):
        heightnav(*COLLECT, "--out", frames, "--seed", 1)
    Path("mine/val/0.88").mkdir(parents=True)
    with pytest.raises(SystemExit, match="not collected"):
        heightnav(*COLLECT, "--out", "mine")
    with pytest.raises(SystemExit, match="--out"):
        heightnav(*COLLECT)


@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(1, 30))
def test_masks_survive_the_run_length_code(seed, rows, columns):
    ids = np.random.default_rng(seed).integers(0, 4, (rows, columns))
    found = dict(encode_instances(ids, np.array([-1, 5, 6, 7])))
    assert set(found) == {4 + number for number in np.unique(ids) if number}
    for category, rle in found.items():
        assert rle == encode_mask(ids == category - 4)
    painted = paint(list(found.values()), (columns, rows))
    assert (np.array([4, *found])[painted] - 4 == ids).all()


def write_authors_frame(folder, stem, depth=0.25):
    classes, ids = np.full((480, 640), 22, np.uint8), np.zeros((480, 640), np.uint16)
    classes[:100, :50], classes[:2, :2], classes[2, 2], ids[:100, :50] = 6, 5, 0, 300
    classes[200:210, :20], ids[200:210, :20] = 1, 2  # Exactly 200 pixels.
    ids[300:, 300:] = 7
    for kind, image in (
        ("rgb", np.full((480, 640, 3), (255, 0, 0), np.uint8)),
        ("semantic", classes),
        ("instance", ids),
    ):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / kind / f"{stem}.{'jpg' if kind == 'rgb' else 'png'}"), image)
    (folder / "depth").mkdir(exist_ok=True)
    np.save(folder / "depth" / f"{stem}.npy", np.full((480, 640, 1), depth, np.float32))


def test_the_authors_layout_is_read_by_their_rules_and_paired_by_name():
    for stem, depth in (("0000000", 0.25), ("0000001", 2.5)):
        write_authors_frame(Path("a"), stem, depth)
    np.save("a/depth/00.npy", np.zeros(1))
    first, second = open_labelled(Path("a")).records
    ((category, rle, _),) = first.labels
    assert (CATEGORIES[category], coco_mask.area(rle)) == ("cushion", 5000)
    assert first.read_depth_m((480, 640)) == pytest.approx(np.full((480, 640), 2.5))
    assert first.read_rgb()[0, 0].argmax() == 2
    with pytest.raises(HeightnavError, match="divided by 10"):
        second.read_depth_m((480, 640))
    Path("a/instance/0000001.png").unlink()
    with pytest.raises(HeightnavError, match=r"no instance/0000001\.png"):
        open_labelled(Path("a"))


def write_coco(file, photos, **changes):
    square = [[10, 10, 40, 10, 40, 40, 10, 40]]
    content = {
        "info": {"year": 2017},
        "images": [{"id": 9, "file_name": "é 1.JPG", "width": 64, "height": 48}],
        "categories": [{"id": 63, "name": "Couch "}, {"id": 1, "name": "person"}, {"id": 64, "name": "potted plant"}],
        "annotations": [
            {"image_id": 9, "category_id": 63, "segmentation": square},
            {"image_id": 9, "category_id": 1, "segmentation": square},
            {
                "image_id": 9,
                "category_id": 64,
                "iscrowd": 1,
                "segmentation": {"size": [48, 64], "counts": [0, 96, 2976]},
            },
        ],
        **changes,
    }
    for folder in (Path(file).parent, Path(photos)):
        folder.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(json.dumps(content, indent=1), encoding="utf-8-sig", newline="\r\n")
    Image.new("RGB", (64, 48)).save(Path(photos) / "é 1.JPG")


@pytest.mark.parametrize(
    "file, photos",
    [
        ("c/_annotations.coco.json", "c"),
        ("c/labels.json", "c/data"),
        ("c/annotations/instances_train2017.json", "c/train2017"),
        ("c/annotations/instances_default.json", "c/images"),
    ],
)
def test_coco_folders_as_tools_save_them_are_joined_by_name(file, photos):
    write_coco(file, photos)
    for path in (Path("c"), Path(file)):
        (record,) = open_labelled(path).records
        labels = [(CATEGORIES[label.category], coco_mask.area(label.rle), label.crowd) for label in record.labels]
        assert labels == [("sofa", 900, False), ("plant", 96, True)]
        assert record.read_rgb().shape == (48, 64, 3)


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"annotations": [{"image_id": 9, "category_id": 63, "bbox": [0, 0, 9, 9]}]}, "no segmentation"),
        ({"annotations": [{"image_id": 8, "category_id": 63}]}, "not a COCO instance file"),
        ({"annotations": [{"image_id": 9, "category_id": 63, "segmentation": [[1, 1, 9, 1, 9, None]]}]}, "polygon"),
        *(
            ({"annotations": [{"image_id": 9, "category_id": 63, "segmentation": runs}]}, "do not add up")
            for runs in ({"size": [48, 64], "counts": counts} for counts in ([5, 900], [3080, -8], "5Tl0"))
        ),
        ({"images": [{"id": 9, "file_name": "é 1.JPG", "width": 64, "height": 48}] * 2}, "the same id"),
        ({"images": [{"id": 9, "file_name": "é 1.JPG", "width": 10**6, "height": 10**6}]}, "pixels"),
        ({"annotations": []}, "labels no object"),
        ({"images": [{"id": 9, "file_name": "gone.jpg", "width": 64, "height": 48}]}, "lists gone.jpg"),
        ({"info": {"format_version": 2}}, "upgrade"),
    ],
)
def test_a_faulty_coco_file_is_named(changes, message):
    write_coco("c/labels.json", "c", **changes)
    with pytest.raises(HeightnavError, match=message):
        open_labelled(Path("c"))


def test_labels_of_another_size_than_their_image_are_refused():
    write_coco("c/labels.json", "c")
    Image.new("RGB", (48, 64)).save("c/é 1.JPG")
    with pytest.raises(HeightnavError, match="its labels have"):
        open_labelled(Path("c")).records[0].read_rgb()


def test_any_folder_of_photos_is_unlabelled_data():
    (folder := Path("my photos/día 2")).mkdir(parents=True)
    Image.new("L", (8, 6), 200).save(folder / "grey.PNG")
    Image.new("RGBA", (8, 6), (200, 200, 200, 255)).save(folder / "alpha.png")
    Image.fromarray(np.full((6, 8), 200 * 257, np.uint16)).save(folder / "deep.tiff")
    Image.new("RGB", (8, 6), (200, 200, 200)).save("my photos/a.JPEG")
    for stray in ("notes.txt", "._a.JPEG", ".DS_Store"):
        Path("my photos", stray).write_text("not an image")
    shutil.copytree(folder, "my photos/depth")
    records = open_images(Path("my photos")).records
    assert len(records) == 4
    assert all((record.read_rgb() == np.full((6, 8, 3), 200)).all() for record in records)
    with pytest.raises(HeightnavError, match="not a folder with images"):
        open_images(Path("nowhere"))


def test_a_folders_name_gives_its_height_and_namesakes_are_not_paired():
    write_authors_frame(Path("train/0.48"), "0000000")
    assert open_labelled(Path("train/0.48"), height_m=0.88).info["height_m"] == 0.48
    cv2.imwrite("train/0.48/depth/0000000.png", np.zeros((480, 640), np.uint16))
    with pytest.raises(HeightnavError, match="share a name"):
        open_labelled(Path("train/0.48"))
