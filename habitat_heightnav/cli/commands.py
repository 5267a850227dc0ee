"""The commands. A docstring is its command's help."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import file_name
from habitat_heightnav.core.findings import Finding

if TYPE_CHECKING:
    from habitat_heightnav.results.sweep_file import Sweep


def demo(out: Path) -> None:
    """Compare the shipped segmenters at three camera heights on generated houses."""
    from habitat_heightnav.cli.collecting import collect
    from habitat_heightnav.core.files import SHIPPED
    from habitat_heightnav.data.scoreboard import frames_to_score, score_all
    from habitat_heightnav.plugin.config import DEFAULT_CONFIG
    from habitat_heightnav.results.sweep_file import Sweep

    segmenters, heights_m = ["lower_bound", "pais", "guided", "transferred", "any_height"], [0.28, 0.48, 0.68]
    houses = "habitat.dataset.content_scenes=[val000,val001]"
    collect(out / "frames", ["val"], heights_m, 40, 0, DEFAULT_CONFIG, [houses])
    score_all(segmenters, SHIPPED, {}, frames_to_score(None, out / "frames", "val", heights_m), out / "scores")
    overrides = [houses, "habitat.environment.max_episode_steps=150"]
    _sweep_and_report(Sweep(str(out), segmenters=segmenters, heights_m=heights_m, episodes=2, overrides=overrides))
    print("So few episodes and frames rank nothing: they show that it works. docs/benchmarks.md has full results.")


def evaluate(arguments: list[str]) -> None:
    """Evaluate one method; takes the arguments of habitat_baselines.run."""
    from habitat_heightnav.plugin.evaluation.run import run_baselines

    run_baselines(arguments)


def sweep(file: Path) -> None:
    """Evaluate methods at several heights on the same episodes, then report."""
    from habitat_heightnav.results.sweep_file import read_sweep

    _sweep_and_report(read_sweep(file))


def _sweep_and_report(settings: "Sweep") -> None:
    from habitat_heightnav.plugin.evaluation.sweep import run_sweep

    out = Path(settings.out).expanduser()
    _report(run_sweep(settings), [out], None, out / "report")


def report(runs: list[Path], baseline: str | None, out: Path | None) -> None:
    """Compare runs: tables, intervals and an HTML page."""
    from habitat_heightnav.results.scores import SUFFIX

    only_scores = [path for path in runs if any(path.rglob(f"*{SUFFIX}")) and not any(path.rglob("run.json"))]
    navigated = [path for path in runs if path not in only_scores] or runs
    _report(navigated, runs, baseline, out or (navigated[0] if len(navigated) == 1 else Path()) / "report")


def _report(runs: list[Path], scores: list[Path], baseline: str | None, out: Path) -> None:
    from habitat_heightnav.results.comparison import compare, find_runs
    from habitat_heightnav.results.coverage import write_coverage
    from habitat_heightnav.results.report import write_report
    from habitat_heightnav.results.score_tables import Scoreboard

    if (found := find_runs(runs))[0].explores:
        print(f"\n{write_coverage(found, baseline, out)}\nReport: {out / 'report.md'}")
        return
    print(f"\n{write_report(compare(runs, baseline), out, Scoreboard.find(scores))}\nReport: {out / 'report.html'}")


def replay(runs: list[Path], episode: str, out: Path | None, overrides: list[str]) -> None:
    """Make a video of a stored episode."""
    from habitat_heightnav.results.comparison import check_comparable
    from habitat_heightnav.results.store import Run

    stored = [Run(folder) for folder in runs]
    check_comparable(stored)
    first = stored[0].find_row(episode)
    rows = [run.find_row(first["key"]) for run in stored]
    name = file_name(f"{first['scene']}-{first['episode_id']}" + "-compared" * (len(runs) > 1))
    out = out or runs[0] / "replays" / f"{name}.mp4"
    if out.suffix.lower() != ".mp4":
        raise HeightnavError(f"--out must name an .mp4 file, not {out}")

    from habitat_heightnav.plugin.evaluation.replay import write_replay

    write_replay(stored, rows, out, overrides)
    print(f"Video: {out}")


def houses(out: Path | None, episodes: int, seed: int, **counts: int) -> None:
    """Generate houses and episodes in the HM3D-Semantics layout."""
    from habitat_heightnav.houses.dataset import Recipe, default_folder, house_names, make_houses

    if not episodes:
        raise HeightnavError("--episodes must be at least 1")
    if out is None and Recipe(seed, episodes) != Recipe():
        raise HeightnavError("the cache holds only the standard houses; name a folder for others with --out")
    out = out or default_folder()
    for split, count in counts.items():
        make_houses(out, split, house_names(split, count), Recipe(seed, episodes))
    print(f"Houses: {out}")


def doctor(config_name: str, overrides: list[str]) -> None:
    """Check a config's data, renderer and segmenter, and say how to mend faults."""
    from habitat_heightnav.plugin import load_config
    from habitat_heightnav.plugin.evaluation.doctor import examine
    from habitat_heightnav.plugin.overrides import quote_if_needed

    _show(examine(load_config(config_name, [quote_if_needed(override) for override in overrides])))


def check(name: str, config_name: str, overrides: list[str]) -> None:
    """Test a segmenter's shapes, class names, colour order and speed."""
    from habitat_heightnav.plugin.evaluation.check import check as check_by_name
    from habitat_heightnav.plugin.overrides import quote_if_needed

    _show(check_by_name(name, config_name, [quote_if_needed(override) for override in overrides]))


def _show(findings: Iterable[Finding]) -> None:
    faults = 0
    for finding in findings:
        print(finding, flush=True)
        faults += finding.verdict == "FAULT"
    if faults:
        raise SystemExit(1)
