"""Training, calibrating and exporting Mask R-CNN segmenters."""
