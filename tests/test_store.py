import multiprocessing
import resource
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stored import manifest, row

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.results.store import Run


def fill(folder, numbers):
    run = Run.start(folder, manifest())
    for number in numbers:
        run.add(row(number), {"total": 0.1})
    return run


@given(st.integers(1, 500))
def test_a_file_cut_anywhere_keeps_its_whole_rows_and_resumes(tmp_path_factory, cut):
    folder = tmp_path_factory.mktemp("run")
    whole = (fill(folder, range(4)).folder / "episodes.jsonl").read_bytes()
    (folder / "episodes.jsonl").write_bytes(whole[:-cut])
    assert len(Run(folder).rows()) == whole[:-cut].count(b"}")
    fill(folder, range(4))
    assert (folder / "episodes.jsonl").read_bytes().strip() == whole.strip()


def _fill_a_small_disk(folder):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
    with pytest.raises(OSError, match="too large"):
        fill(folder, range(40))


def test_a_full_disk_loses_no_finished_episode(tmp_path):
    Run.start(tmp_path, manifest())
    child = multiprocessing.get_context("spawn").Process(target=_fill_a_small_disk, args=(tmp_path,))
    child.start()
    child.join()
    assert child.exitcode == 0
    kept = Run(tmp_path).rows()
    assert kept == [row(number) for number in range(len(kept))] and len(kept) > 10
    assert fill(tmp_path, range(40)).summarise()["episodes"] == 40


def test_racing_processes_store_each_episode_once(tmp_path):
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        pool.starmap(fill, [(tmp_path, range(40)), (tmp_path, range(39, -1, -1))])
    Run(tmp_path).summarise()
    assert (tmp_path / "episodes.jsonl").read_text().count("\n") == 40
    assert Run(tmp_path).rows() == [row(number) for number in range(40)]


def test_a_shard_in_use_is_refused_and_its_settings_stay(tmp_path):
    with Run.working_on(tmp_path, manifest(), (1, 2)):
        with pytest.raises(HeightnavError, match="another process"), Run.working_on(tmp_path, manifest(), (1, 2)):
            pass
        with pytest.raises(HeightnavError, match="other settings"):
            Run.start(tmp_path, manifest(height_m=0.28))
        with Run.working_on(tmp_path, manifest(), (2, 2)) as other:
            assert other.manifest == manifest()


def test_damage_in_the_middle_is_named_and_not_dropped(tmp_path):
    path = fill(tmp_path, range(3)).folder / "episodes.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"k1"', b"k1"))
    with pytest.raises(HeightnavError, match="line 2"):
        Run(tmp_path).rows()


def test_other_peoples_results_and_newer_formats_are_left_alone(tmp_path):
    (tmp_path / "episodes.jsonl").write_text("theirs")
    with pytest.raises(HeightnavError, match="not a run"):
        Run.start(tmp_path, manifest())
    (tmp_path / "run.json").write_text('{"format_version": 2}')
    with pytest.raises(HeightnavError, match="upgrade"):
        Run(tmp_path)
