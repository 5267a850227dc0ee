"""Frames for training segmenters."""
