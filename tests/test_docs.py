import re
import sys
from pathlib import Path

import pytest
from manual import PAGES, ROOT, blocks, commands, run_shrunk, shrink_the_data
from running import command
from stored import write_run

from habitat_heightnav.core.files import SHIPPED
from habitat_heightnav.houses.dataset import default_folder
from habitat_heightnav.plugin.stand_in import has_habitat_sim
from habitat_heightnav.results.sweep_file import read_sweep
from habitat_heightnav.segmentation.named import SHIPPED_FOLDER
from habitat_heightnav.topdown.model import Vpn


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES[1:] if blocks(page, "python")], ids=name_of)
def test_the_python_of_a_page_runs(page):
    """The README's is run by its commands."""
    write_run(Path("runs/heights/a"), [1, 0] * 20)
    assert command("-c", "\n".join(blocks(page, "python")), program=[sys.executable]).stdout


def save_random_weights(**files):
    pytest.importorskip("detectron2")
    import torch
    from models import random_network, save_as_the_zoo_does

    from habitat_heightnav.segmentation.card import METADATA_KEY

    for name, architecture in files.items():
        if architecture == "small":
            network = random_network()
            torch.save({"model": network.model.state_dict(), METADATA_KEY: network.card.to_json()}, f"{name}.pth")
        else:
            save_as_the_zoo_does(random_network(architecture, class_count=80), f"{name}.pkl")


def bring_what_the_reader_has(page, frames, cross_views, monkeypatch):
    """What a page's commands name, and other pages or the reader make."""
    text = " ".join(word for words in commands(page) for word in words)
    links = {
        "my/scenes": default_folder() / "scenes",
        "my/episodes": default_folder() / "episodes",
        "photos": frames / "train/0.28/rgb",
        "labelled/train": frames / "train/0.88",
        "labelled/val": frames / "val/0.88",
        "SIMULATED": cross_views / "train/0.88",
        "REAL": cross_views / "train/0.28",
        "runs/weights/pais-0.38.onnx": SHIPPED_FOLDER / "pais-0.28.onnx",
        "runs/weights/vpn_any_height.onnx": Vpn(SHIPPED).path,
        "data/datasets/objectnav/hm3d/v1": default_folder() / "episodes",
        "data/scene_datasets": default_folder() / "scenes",
    }
    for place, target in links.items():
        Path(place).parent.mkdir(parents=True, exist_ok=True)
        Path(place).symlink_to(target)
    Path("names.csv").write_text("from,to\nstool,chair\n")
    Path("my_module.py").write_text(blocks(ROOT / "docs/extending.md", "python")[0])
    Path("mine.py").write_text(blocks(ROOT / "README.md", "python")[0])
    monkeypatch.syspath_prepend(Path.cwd())
    if page.name == "hm3d.md":
        if not has_habitat_sim():
            pytest.skip("habitat-sim is not installed")
        save_random_weights(start="r101_fpn")
    elif page.name == "training.md":
        save_random_weights(start="small")
    elif page.name == "segmenters.md":
        save_random_weights(semi_model_5k="small", model_final_f10217="r50_fpn")
        run_shrunk(["heightnav", "collect", "--splits", "val", "test", "--heights", "0.28"], monkeypatch)
    if "report runs/heights" in text:
        run_shrunk(["heightnav", "sweep", "examples/sweep.yaml"], monkeypatch)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=name_of)
def test_the_commands_of_a_page_run(page, frames, cross_views, monkeypatch, capfd):
    shrink_the_data(monkeypatch)
    bring_what_the_reader_has(page, frames, cross_views, monkeypatch)
    for words in commands(page):
        before = set(Path().rglob("*"))
        run_shrunk(words, monkeypatch)
        assert capfd.readouterr().out or set(Path().rglob("*")) > before, words


def test_the_sweep_files_are_valid():
    Path("shown.yaml").write_text("\n".join(blocks(ROOT / "docs/comparing.md", "yaml")))
    slurm = (
        (ROOT / "benchmarks/hm3d/grid.yaml").read_text().replace("workers: 2\n", *blocks(ROOT / "docs/hm3d.md", "yaml"))
    )
    Path("slurm.yaml").write_text(slurm)
    assert read_sweep(Path("slurm.yaml")).launcher == "slurm"
    for path in (Path("shown.yaml"), *ROOT.glob("examples/*.yaml"), *ROOT.glob("benchmarks/**/*.yaml")):
        assert {0.28, 0.88} & set(read_sweep(path).heights_m)


@pytest.mark.parametrize(
    "page, script",
    [
        ("benchmarks.md", ["height_tables.py"]),
        ("benchmarks/policies.md", ["policy_tables.py"]),
        ("benchmarks/segmenters.md", ["transfer_tables.py"]),
        ("benchmarks/top-down.md", ["top_down_tables.py", "--stored"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_published_tables_are_those_of_the_stored_results(page, script):
    drawn = command(ROOT / "benchmarks" / script[0], *script[1:], program=[sys.executable]).stdout
    tables = re.findall(r"(?:^\|.*\n)+", drawn, re.MULTILINE)
    assert tables and all(table in (ROOT / "docs" / page).read_text() for table in tables)


def test_links_lead_somewhere():
    for page in PAGES:
        for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / link if link else page
            assert target.exists(), f"{page.name}: {link}"
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in (re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in titles), (page, anchor)
