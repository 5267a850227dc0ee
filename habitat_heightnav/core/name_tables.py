"""Small tables of names that users type or save from a spreadsheet."""

import csv
from pathlib import Path

from habitat_heightnav.core.categories import normalise
from habitat_heightnav.core.errors import HeightnavError

_MAX_BYTES = 1_000_000


def read_rows(path: Path, header: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    """Each row's place in the file, and its cells in the header's order. Whatever precedes the header is a title."""
    if path.stat().st_size > _MAX_BYTES:
        raise HeightnavError(f"{path} is over {_MAX_BYTES:,} bytes, too large for a table of classes")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise HeightnavError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    for separator in ",;\t":
        rows = [next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True)) for line in lines]
        for number, titles in enumerate(([normalise(cell) for cell in row] for row in rows), 1):
            if set(header) <= set(titles):
                columns, found = [titles.index(title) for title in header], []
                for line, row in enumerate(rows[number:], number + 1):
                    if any(cell.strip() for cell in row[len(titles) :]):
                        raise HeightnavError(f"{path}, line {line}: there are more cells than column names")
                    if "".join(row).strip(" `"):
                        found.append((f"{path}, line {line}", [(row + [""] * len(titles))[i].strip() for i in columns]))
                return found
    raise HeightnavError(f"{path} needs a line of column names: {','.join(header)}")
