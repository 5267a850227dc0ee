"""What the scripts that draw tables share."""

import numpy as np

from habitat_heightnav.results.statistics import drawn_interval, resampling_weights


def show(title, header, rows):
    """A table that has no rows is left out."""
    if rows:
        text = "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, *rows])
        print(f"\n{title}\n\n{text}".replace("|\n", "|\n" + "|---" * len(header) + "|\n", 1), flush=True)


def shown(row, form=".3f"):
    """SR and SPL with their intervals."""
    ends = ("", "_low", "_high")
    return ["{} [{}, {}]".format(*(f"{row[name + end]:{form}}" for end in ends)) for name in ("success", "spl")]


def shown_ap(board, figures, form=".1f"):
    """An AP and its resampled values, or a figure made of such, with its interval."""
    units = next(iter(board.cells.values())).matches.unit_count
    return "{:{form}} [{:{form}}, {:{form}}]".format(*drawn_interval(figures, units), form=form)


def failure_ratio(cell, other):
    """Scenes are resampled, the same ones for both."""
    unit_of, weights = resampling_weights(cell.scenes)
    own, theirs = (weights @ np.bincount(unit_of, 1 - one.success) for one in (cell, other))
    return "{:.2f} [{:.2f}, {:.2f}]".format(*drawn_interval(own / theirs, unit_of.max() + 1))
