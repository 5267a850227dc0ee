"""Segmenters: from a frame to detections."""
