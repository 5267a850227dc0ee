"""Seeded houses and ObjectNav episodes in the HM3D-Semantics layout."""
