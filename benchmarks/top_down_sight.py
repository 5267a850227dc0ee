"""Top-down models' scores on the cells that no wall hides from the robot, and on the rest. Test houses, at 0.88 m.

python benchmarks/top_down_sight.py MODEL.onnx ...
"""

import sys

import cv2
import numpy as np
from showing import show

from habitat_heightnav.core.files import SHIPPED
from habitat_heightnav.data.cross_view.folders import views_in
from habitat_heightnav.data.cross_view.samples import Samples
from habitat_heightnav.data.cross_view.writer import default_root
from habitat_heightnav.topdown.model import Vpn

WALL_CELLS = 3  # The first wall itself is in sight.


def in_sight(walls):
    centre, radius = (np.array(walls.shape) - 1) / 2, len(walls)
    thick = cv2.dilate(walls.view(np.uint8), np.ones((2, 2)))
    rays = cv2.warpPolar(thick, (radius, 720), centre, radius, cv2.WARP_FILL_OUTLIERS)
    clear = np.pad(rays.cumsum(1) == 0, [(0, 0), (WALL_CELLS, 0)], constant_values=True)[:, :radius]
    return cv2.warpPolar(clear.astype(np.uint8), walls.shape, centre, radius, cv2.WARP_INVERSE_MAP)


rows, (views,) = [], views_in(default_root(), "test", [0.88])
for model in map(Vpn, sys.argv[1:]):
    samples, count = Samples(views, model.card, SHIPPED), len(views.classes)
    assert model.card.classes == views.classes
    confusions = np.zeros((2, count, count))
    for number in range(len(samples.names)):
        (logits,), (label,) = model.logits(samples.inputs([number])), samples.read([number], "label")
        places = in_sight(label == views.classes.index("wall")), label, cv2.resize(logits, label.shape).argmax(2)
        confusions.flat += np.bincount(np.ravel_multi_index(places, confusions.shape).ravel(), None, confusions.size)
    for name, own in zip(("In sight", "Behind a wall"), confusions[::-1], strict=True):
        right, true = own.diagonal(), own.sum(1)
        iou = right[true > 0] / (true + own.sum(0) - right)[true > 0]
        figures = own.sum() / confusions.sum(), right.sum() / own.sum(), iou.mean()
        rows.append([model.path.stem, name, *(f"{100 * figure:.1f}" for figure in figures)])
show("By sight", ["Model", "Cells", "Share (%)", "Pixel accuracy", "mIoU"], rows)
