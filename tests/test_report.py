import csv
import html
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from running import command
from scipy.special import expit
from stored import write_run

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.results.comparison import compare
from habitat_heightnav.results.failures import classify_failure
from habitat_heightnav.results.report import write_report
from habitat_heightnav.results.statistics import mean_interval, rate_difference_interval, rate_interval

ODD = "<b>=1+1_%"


@pytest.mark.parametrize(
    ("scenes", "per_scene", "spread", "level"),
    [(20, 10, 0.8, 0.5), (10, 20, 0.8, 0), (20, 100, 0.4, 1), (36, 5, 1.2, -1)],
)
def test_intervals_cover_the_truth(scenes, per_scene, spread, level):
    rng, labels = np.random.default_rng(1), np.repeat(np.arange(scenes), per_scene)
    effects = spread * rng.standard_normal(400_000)
    rate, better_rate = expit(level + effects).mean(), expit(level + 0.4 + 1.3 * effects).mean()
    covered = []
    for _ in range(1000):
        effect, luck = spread * rng.standard_normal(scenes)[labels], rng.random(len(labels))
        first = (luck < expit(level + effect)) * 1.0
        second = (
            np.where(rng.random(len(labels)) < 0.5, luck, rng.random(len(labels))) < expit(level + 0.4 + 1.3 * effect)
        ) * 1.0
        intervals = (
            rate_interval(first, labels),
            mean_interval(first * rng.beta(3, 2, len(labels)), labels),
            rate_difference_interval(second - first, labels),
        )
        covered.append(
            [
                low <= truth <= high
                for (_, low, high), truth in zip(intervals, (rate, 0.6 * rate, better_rate - rate), strict=True)
            ]
        )
    print(f"coverage of SR, SPL and paired SR: {np.mean(covered, axis=0)}")
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


def test_a_perfect_score_is_not_certain():
    assert rate_interval(np.ones(30), np.arange(30)) == pytest.approx((1, 0.884, 1), abs=1e-3)


def test_one_differing_pair_does_not_rule_out_the_opposite():
    _, low, _ = rate_difference_interval(1.0 * (np.arange(200) == 0), np.arange(200) % 20)
    assert low < -0.01


def test_many_episodes_of_one_scene_get_the_usual_interval():
    assert rate_interval(np.arange(10_000) % 2 * 1.0, np.zeros(10_000)) == pytest.approx(
        (0.5, 0.4902, 0.5098), abs=1e-4
    )


def test_a_goal_on_another_floor_outranks_other_causes():
    assert classify_failure([(0, 0, 0), (1, 0, 0)], [(1, 0, 2.8)], True, False, False) == "other_floor"
    assert classify_failure([(0, 0, 0), (1, 0, 0)], [(1, 0, 2.8), (9, 0, 0)], True, False, False) == "false_stop"


@pytest.fixture
def runs(tmp_path):
    numbers = np.arange(40)
    write_run(tmp_path / "runs/1", numbers % 4 > 0, label="base")
    write_run(tmp_path / "runs/2", numbers % 2 > 0, label="base", height_m=0.28)
    write_run(tmp_path / "runs/3", numbers >= 0, label=ODD)
    write_run(tmp_path / "runs/4", numbers[:10] >= 0, count=40, label="=cmd|$x$ \\", height_m=0.28)
    return tmp_path / "runs"


def test_the_tables_hold_the_right_figures(runs):
    comparison = compare([runs, runs / "1"])
    assert comparison.results[["height_m", "success", "spl", "success_at_1.0m"]].values.tolist()[:2] == [
        [0.28, 0.5, 0.25, 1],
        [0.88, 0.75, 0.375, 1],
    ]
    assert comparison.results.finished.tolist() == [True, True, True, False]
    assert comparison.differences[["episodes", "success", "finished"]].values.tolist() == [
        [40, 0.25, True],
        [10, 0.5, False],
    ]
    assert comparison.height_differences.success.tolist() == [-0.25]
    assert comparison.goals.success.tolist()[:4] == [0, 1, 0.5, 1]
    assert comparison.failures.stopped_short.tolist() == [0.5, 0.25, 0, 0]
    assert len(comparison.episodes) == 130
    assert compare(runs, baseline=ODD).differences.success.tolist() == [-0.25]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"success_distance_m": 0.2, "label": "b"}, r"success_distance_m: 0\.1 vs 0\.2"),
        ({"count": 50, "label": "b"}, "different episodes"),
        ({}, "both labelled"),
    ],
)
def test_unlike_runs_are_never_pooled(tmp_path, settings, message):
    with pytest.raises(HeightnavError, match=message):
        compare([write_run(tmp_path / "a", [1] * 40), write_run(tmp_path / "b", [1] * 40, **settings)])


def test_a_run_without_rows_is_shown_as_unfinished(tmp_path):
    text = write_report(compare(write_run(tmp_path / "a", [], count=40)), tmp_path / "report")
    assert "a (unfinished)" in text and "0 of 40" in text


def test_names_stay_text_in_every_format(runs):
    shown = command("report", runs).stdout
    report = runs / "report"
    assert ODD in shown and "10 of 40" in shown
    assert r"| \<b\>=1+1\_% |" in (report / "report.md").read_text()
    assert r"\textless{}b\textgreater{}=1+1\_\% &" in (report / "report.tex").read_text()
    with (report / "results.csv").open() as file:
        assert [row["method"] for row in csv.DictReader(file)][2:] == [ODD, "'=cmd|$x$ \\"]
    assert "<b>" not in (report / "report.html").read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_renders_offline_in_chromium(runs, tmp_path):
    write_report(compare(runs), tmp_path / "report")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        f"--user-data-dir={tmp_path}/profile",
    ]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    page = subprocess.run(
        ["chromium", *flags, "--dump-dom", (tmp_path / "report/report.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert f"<td>{html.escape(ODD)}</td>" in page and f">{html.escape(ODD)}</text>" in page
    assert "<b>" not in page and "Unfinished runs: 1" in page and page.count("<table") == 5
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
