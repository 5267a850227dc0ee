"""The height warp at 640x480, beside that of a checkout of FreeformRobotics/TransferKnowledge.

python benchmarks/warp_speed.py CHECKOUT
"""

import runpy
import sys
import time

import numpy as np

from habitat_heightnav.core.geometry import Body, Camera
from habitat_heightnav.data.warp import warp
from habitat_heightnav.houses.dataset import default_folder, make_houses
from habitat_heightnav.sim.renderer import Lens
from habitat_heightnav.sim.scene import load_scene


def frames(count):
    make_houses(default_folder(), "test", ["test000"])
    scenes = default_folder() / "scenes"
    scene = load_scene(next(scenes.glob("test/00000-*/*.basis.glb")), next(scenes.glob("*.json")), Body())
    rng, renderer = np.random.default_rng(0), scene.renderer
    for x, y in scene.floor.to_metres(rng.choice(np.argwhere(scene.floor.navigable), count)):
        lens = Lens((x, y, 0.88), rng.uniform(0, 6.28), 0, Camera(0.88).hfov_rad, 640, 480)
        yield renderer.colour(lens), renderer.depth_m(lens), renderer.instance_ids(lens).astype(np.uint16)


if __name__ == "__main__":
    peer = runpy.run_path(f"{sys.argv[1]}/projection.py")["Projection"]()
    for height_m in (0.28, 1.18):
        seconds = []
        for rgb, depth_m, ids in frames(101):
            classes = ids.astype(np.uint8)
            start = time.perf_counter()
            warp(rgb, depth_m, ids, Camera(0.88), Camera(height_m))
            middle = time.perf_counter()
            peer.projection(rgb, depth_m, classes, height_m - 0.88, ids)
            seconds.append((middle - start, time.perf_counter() - middle))
        ours, theirs = 1000 * np.mean(seconds[1:], axis=0)
        print(f"0.88 m to {height_m} m: ours {ours:.2f} ms, peer {theirs:.1f} ms, ratio {theirs / ours:.1f}")
