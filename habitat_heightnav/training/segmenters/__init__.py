"""Training, calibrating and exporting Mask R-CNN segmenters."""

import habitat_heightnav.segmentation.rcnn  # noqa: F401 (It names the fix if Detectron2 is missing.)
