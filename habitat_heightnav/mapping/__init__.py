"""The semantic map, built from depth and detections."""
