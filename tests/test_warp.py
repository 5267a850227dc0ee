import imageio.v3 as imageio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import renderer_of
from scipy.ndimage import binary_dilation, binary_erosion

from habitat_heightnav.core.geometry import Camera
from habitat_heightnav.data.warp import warp
from habitat_heightnav.sim.renderer import Lens

ROOM = [("floor", (-1, -9, -0.1), (5, 9, 0)), ("wall", (5, -9, 0), (5.1, 9, 9))]


def small(height_m, pitch_rad=0.0):
    return Camera(height_m, pitch_rad, width_px=160, height_px=120)


def view(boxes, camera):
    renderer = renderer_of(boxes)
    lens = Lens((0, 0, camera.height_m), 0, camera.pitch_rad, camera.hfov_rad, camera.width_px, camera.height_px)
    return renderer.colour(lens), renderer.depth_m(lens), renderer.instance_ids(lens)


cameras = st.builds(small, st.floats(0.28, 1.18), st.floats(-0.25, 0.25))


@given(cameras, cameras)
def test_a_warped_room_is_the_room_from_the_other_camera_without_cracks(source, target):
    warped, (_, depth_m, ids) = warp(*view(ROOM, source), source, target), view(ROOM, target)
    error, agreed = np.abs(warped.depth_m / depth_m - 1), warped.valid & (warped.instance_ids == ids)
    floor_row = depth_m / (source.focal_px * min(source.height_m, target.height_m))  # The share of depth that it spans.
    assert (error < np.where(ids == 1, floor_row, 0.003))[agreed].all()
    assert np.mean((warped.instance_ids == ids)[warped.valid]) > 0.96
    assert np.abs(warped.rgb[..., 2].astype(int) - warped.instance_ids).max() <= 1  # These boxes are coloured by id.
    valid = warped.valid
    assert (~valid[1:-1, 1:-1] & valid[1:-1, :-2] & valid[1:-1, 2:] & valid[:-2, 1:-1] & valid[2:, 1:-1]).sum() < 10
    assert np.mean(valid[:, 80][np.argmax(valid[:, 80]) : len(valid) - np.argmax(valid[::-1, 80])]) > 0.9


@given(cameras)
def test_the_same_camera_changes_nothing(camera):
    rgb, depth_m, ids = view(ROOM, camera)
    warped = warp(rgb, depth_m, ids, camera, camera)
    assert (warped.rgb == rgb).all() and (warped.instance_ids == ids).all()
    np.testing.assert_allclose(warped.depth_m, depth_m, rtol=1e-6)


def test_lowering_leaves_the_bottom_third_empty():
    warped = warp(*view(ROOM, small(0.88)), small(0.88), small(0.28))
    assert np.mean(~warped.valid[:, 80]) == pytest.approx((1 - 0.28 / 0.88) / 2, abs=0.01)
    assert not warped.depth_m[~warped.valid].any() and not warped.rgb[~warped.valid].any()


def test_near_things_hide_far_ones_when_the_camera_rises():
    boxes = [*ROOM, ("shelf", (2, -1, 0.8), (2.02, 1, 1.2))]
    warped, (_, _, ids) = warp(*view(boxes, small(0.88)), small(0.88), small(1.18)), view(boxes, small(1.18))
    assert np.mean(warped.instance_ids[ids == 3] == 3) > 0.94
    assert not warped.valid[52:57, 80].any()  # The wall that the shelf hid.


def test_unknown_depth_lands_nowhere_and_millimetres_are_refused():
    rgb, depth_m, ids = view(ROOM, small(0.88))
    for value in (0, np.inf, np.nan, -1):
        assert not warp(rgb, np.full_like(depth_m, value), ids, small(0.88), small(0.28)).valid.any()
    with pytest.raises(ValueError, match="metres"):
        warp(rgb, depth_m.astype(np.uint16), ids, small(0.88), small(0.28))


@pytest.mark.parametrize("height_m", [0.28, 1.18])
def test_it_matches_frames_recorded_at_other_heights(reference_house, height_m):
    valid, close = [], []
    for pose in range(8):
        rgb, depth, ids, truth = (
            imageio.imread(reference_house / f"truth/frames/{pose}_{name}")
            for name in ("0.88_rgb.jpg", "0.88_depth.png", "0.88_instance.png", f"{height_m}_depth.png")
        )
        warped = warp(rgb, depth / 1000, ids, Camera(0.88), Camera(height_m))
        valid.append(warped.valid)
        close.append(np.abs(warped.depth_m - truth / 1000)[warped.valid] < 0.05)
    print(f"valid {np.mean(valid):.3f}, within 5 cm {np.concatenate(close).mean():.3f}")
    assert np.mean(valid) >= 0.55 and np.concatenate(close).mean() >= 0.95


@given(cameras, st.floats(0, 1.5), st.floats(-0.5, 0.5))
def test_a_step_brings_the_room_nearer_without_cracks(target, ahead_m, left_m):
    boxes = [*ROOM, ("picture", (4.99, 0.3, 0.4), (5, 1.2, 1.2))]
    moved = [(name, *(np.subtract(corner, (ahead_m, left_m, 0)) for corner in box)) for name, *box in boxes]
    warped, (_, depth_m, ids) = (
        warp(*view(boxes, small(0.88)), small(0.88), target, (ahead_m, left_m)),
        view(moved, target),
    )
    assert np.mean(np.abs(warped.depth_m / depth_m - 1)[warped.valid] < 0.08) > 0.9
    picture, square = warped.instance_ids == 3, np.ones((3, 3))  # Its outline may be off by a pixel.
    assert picture[binary_erosion(ids == 3, square)].all() and binary_dilation(ids == 3, square)[picture].all()
