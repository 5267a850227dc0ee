"""Go to token from plain arrays, as on a robot: eight photos, one prediction, and the actions to the named object.

    python examples/go_to_token.py sofa 0.28 PHOTO_1 ... PHOTO_8

The photos are square and level, span 90 degrees each, and run clockwise from ahead. One image with all eight below
each other, as `heightnav collect --cross-view` writes, does as well.
"""

import math
import sys

import imageio.v3 as imageio
import numpy as np

from habitat_heightnav.agents.tokens import TokenMap
from habitat_heightnav.core.errors import exit_on_error
from habitat_heightnav.core.frame import Frame, no_depth
from habitat_heightnav.core.geometry import Camera, Pose
from habitat_heightnav.segmentation.named import AnyHeight
from habitat_heightnav.topdown.model import Vpn


def go_to(name, height_m, photos):
    ring = [
        Frame(rgb, no_depth(*rgb.shape[:2]), Camera(height_m, 0, math.pi / 2, rgb.shape[1], rgb.shape[0]), Pose())
        for rgb in photos
    ]
    around = TokenMap(Vpn().predict(ring, AnyHeight().segment_batch(ring)))
    if (point_m := around.locate(name, largest=True)) is None:
        sys.exit(f"No {name} was seen.")
    print(f"The {name} is {point_m[0]:.2f} m ahead and {point_m[1]:.2f} m to the left.")
    for action in around.drive(point_m):
        print(action.name.lower())  # A robot would take it here.


if __name__ == "__main__":
    if len(sys.argv) not in (4, 11):
        sys.exit(__doc__)
    with exit_on_error():
        images = [imageio.imread(path, mode="RGB") for path in sys.argv[3:]]
        go_to(sys.argv[1], float(sys.argv[2]), images if len(images) > 1 else np.split(images[0], 8))
