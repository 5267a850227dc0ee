import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # The test workers fill the cores already.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """Houses go to a cache of the test run's own, and child processes can import the helpers."""
    shared = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "HEIGHTNAV_CACHE", str((shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "cache")
        )
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def reference_house():
    if "HEIGHTNAV_REFERENCE_HOUSE" not in os.environ:
        pytest.skip("HEIGHTNAV_REFERENCE_HOUSE is not set")
    return Path(os.environ["HEIGHTNAV_REFERENCE_HOUSE"]).absolute()


@pytest.fixture(scope="session")
def frames(environment):
    """A few small frames of two houses for each of train and val, at 0.28 and 0.88 m."""
    from running import SMALL

    from habitat_heightnav.cli.collecting import collect

    root = Path(os.environ["HEIGHTNAV_CACHE"]) / "test frames"
    for split in ("train", "val"):
        houses = f"habitat.dataset.content_scenes=[{split}000,{split}001]"
        collect(root, [split], [0.28, 0.88], 12, 0, "heightnav/objectnav", [*SMALL, houses])
    return root


@pytest.fixture(scope="session")
def cross_views(environment):
    """A few rings of eight small views from one house, for each of train and val, at 0.28 and 0.88 m."""
    from habitat_heightnav.cli.collecting import collect

    root = Path(os.environ["HEIGHTNAV_CACHE"]) / "test cross views"
    for split in ("train", "val"):
        overrides = [f"habitat.dataset.content_scenes=[{split}000]", "heightnav.ring.side_px=64"]
        collect(root, [split], [0.28, 0.88], 16, 0, "heightnav/objectnav", overrides, cross_view=True)
    return root


@pytest.fixture
def flat(tmp_path):
    from scenes import write_flat

    return write_flat(tmp_path / "flat")
