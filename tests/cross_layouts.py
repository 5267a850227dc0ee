"""Folders in the layouts of VPN's authors."""

import cv2
import numpy as np

DIRECTIONS = ("FRONT", "FRONT_RIGHT", "BACK_RIGHT", "BACK", "BACK_LEFT", "FRONT_LEFT")
COLOURS = {"ottoman": (0, 0, 0), "floor": (255, 52, 255), "sofa": (0, 137, 65)}


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.uint8(image)[..., ::-1] if image.ndim == 3 else np.uint8(image))


def write_driving(root, classes, count, seed, brightness=1.0):
    """Each view is road or grass, as is its sixth of the label. The corners are sidewalk, if that is a class."""
    rng, names = np.random.default_rng(seed), [name.lower() for name in classes]
    ahead, left = np.mgrid[1:-1:48j, 1:-1:48j]
    sector = np.rint(np.arctan2(-left, ahead) / (np.pi / 3)).astype(int) % 6
    for number in range(count):
        episode, frame, paved = root / f"episode_{number % 2}", f"{number:06d}.png", rng.random(6) < 0.5
        for direction, road in zip(DIRECTIONS, paved, strict=True):
            colour = np.array((90, 90, 100) if road else (40, 160, 50)) * brightness
            save(episode / f"CAM_RGB_{direction}" / frame, colour + rng.uniform(0, 30, (24, 32, 3)))
        label = np.where(paved[sector], names.index("road"), 0)
        label[np.hypot(ahead, left) > 1.2] = names.index("sidewalk") if "sidewalk" in names else 0
        save(episode / "CAM_SemSeg_TOPDOWN_10" / frame, np.dstack([label, 0 * label, 0 * label]))
    (root / "classes.csv").write_text("\n".join(["name", *classes]))
    return root


def write_indoor(root):
    """View k of eight, clockwise from the front, has the grey level 10 (k + 1). The label's top half is sofa."""
    names = ["scene_a/gx_10_gy_20", "scene_b/gx_30_gy_20"]
    for name in names:
        for yaw in (0, 45):
            strip = np.kron([[50, 70, 10, 30]], np.ones((16, 16))) + 10 * (yaw == 45)
            save(root / name / f"mode=rgb_{yaw}.png", np.dstack([strip] * 3))
            save(root / name / f"mode=depth_{yaw}.png", strip)
            save(root / name / f"mode=sem_{yaw}.png", np.ones((16, 64, 1)) * COLOURS["floor"])
        save(root / name / "OverviewMask.png", np.repeat([[COLOURS["sofa"]] * 32, [COLOURS["floor"]] * 32], 16, 0))
    (root / "metadata").mkdir()
    rows = [",".join(map(str, (name, *colour))) for name, colour in COLOURS.items()]
    (root / "metadata/colormap_coarse.csv").write_text("\n".join(["name,r,g,b", *rows]))
    (root / "metadata/train_list.txt").write_text("\n".join(names))
    (root / "metadata/val_list.txt").write_text(f"{names[1]}\r\n\r\ne042c74158a0b1dad5f1b6a689fd056a/gx_1_gy_1\r\n")
    return root
