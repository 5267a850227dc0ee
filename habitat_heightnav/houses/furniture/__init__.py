"""Furniture styles. Importing this fills the catalogue. In each builder `m` is the piece and `d` its designer."""

from habitat_heightnav.houses.furniture import clutter, decor, plumbing, seats, storage, tables

__all__ = ["clutter", "decor", "plumbing", "seats", "storage", "tables"]
