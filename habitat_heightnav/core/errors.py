"""Faults that the user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class HeightnavError(Exception):
    """The message names the cause and, where there is one, the fix."""


class UnscorableEpisode(HeightnavError):
    """The episode has no defined score, so an evaluation leaves it out and names it."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the program with the message alone; `SystemExit` also passes through Hydra untouched."""
    try:
        yield
    except (HeightnavError, OSError) as error:
        raise SystemExit(f"error: {error}") from error
