"""Writes a comparison as one offline HTML page, and as CSV, Markdown and LaTeX."""

import base64
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.results.chart import COLOURS, chart
from habitat_heightnav.results.comparison import Comparison
from habitat_heightnav.results.failures import FAILURES
from habitat_heightnav.results.score_tables import Scoreboard
from habitat_heightnav.results.tables import Table, as_csv, as_latex, as_markdown, as_text, tables_of

_DATA = ("results", "differences", "height_differences", "goals", "failures")
_MOST_PICTURED_RUNS = 24


def _trajectories(comparison: Comparison) -> dict[str, list[dict[str, Any]]]:
    """The stored pictures by episode, so that the methods stand side by side."""
    episodes: dict[str, list[dict[str, Any]]] = {}
    for cell in comparison.cells[:: -(-len(comparison.cells) // _MOST_PICTURED_RUNS)]:
        pictured = {path.stem for path in cell.run.folder.glob("pictures/*.png")}
        for row in (row for row in cell.rows if row["key"] in pictured):
            image = base64.b64encode(cell.run.picture_path(row["key"]).read_bytes()).decode()
            outcome = f"SPL {row['spl']:.2f}" if row["success"] else FAILURES.get(row["failure"], "failed")
            episodes.setdefault("{scene}:{episode_id}, {goal}".format(**row), []).append(
                {**cell.identity, "image": image, "outcome": outcome, "success": row["success"]}
            )
    return episodes


def _page(comparison: Comparison, board: Scoreboard, tables: dict[str, Table]) -> str:
    template = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    manifest = comparison.cells[0].run.manifest
    return (
        jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
        .from_string(template)
        .render(
            tables=tables,
            chart=chart(comparison, board),
            unfinished=sum(not cell.finished for cell in comparison.cells),
            protocol=manifest["protocol"],
            episodes=manifest["episodes"],
            failure_rows=comparison.failures.to_dict("records"),
            failure_kinds=[
                (kind, title, colour) for (kind, title), colour in zip(FAILURES.items(), COLOURS, strict=True)
            ],
            trajectories=_trajectories(comparison),
            excluded=list({row["key"]: row for cell in comparison.cells for row in cell.run.excluded()}.values()),
        )
    )


def _check_same_weights(comparison: Comparison, board: Scoreboard) -> None:
    """A run lists its segmenter's weights first."""
    for cell in comparison.cells:
        scores = board.cells.get((cell.run.manifest["method"]["segmenter"], cell.camera[0]))
        if scores and scores.about["weights"] != cell.run.manifest["weights"][: len(scores.about["weights"])]:
            raise HeightnavError(
                f"{cell.run.folder} ran other weights than were scored as {scores.about['label']}; report them apart"
            )


def _write(contents: dict[str, str], folder: Path) -> None:
    for name, content in contents.items():
        write_atomically(folder / name, content.encode())


def write_score_tables(board: Scoreboard, folder: Path) -> str:
    """Write the CSV files, and return the tables as text."""
    _write(board.csv_files(), folder)
    return "\n".join(map(as_text, board.tables().values()))


def write_report(comparison: Comparison, folder: Path, board: Scoreboard | None = None) -> str:
    """Write the files, and return the main tables as text."""
    _check_same_weights(comparison, board := board or Scoreboard({}))
    tables = tables_of(comparison) | (board.tables() if board.cells else {})
    contents = {
        "report.html": _page(comparison, board, tables),
        "report.md": "\n".join(map(as_markdown, tables.values())),
        "report.tex": "\n".join(map(as_latex, tables.values())),
        **{f"{name}.csv": as_csv(getattr(comparison, name)) for name in _DATA},
    }
    _write(contents | (board.csv_files() if board.cells else {}), folder)
    return "\n".join(as_text(table) for name, table in tables.items() if name not in ("goals", "precision_recall"))
