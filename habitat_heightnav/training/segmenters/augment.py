"""Random changes to (H, W, 3) uint8 images. An affine is (2, 3) and acts on pixel edges, as boxes do."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from habitat_heightnav.segmentation.scaling import PADDING_RGB

_LUMA = np.array([0.299, 0.587, 0.114])


def move(image: np.ndarray, affine: np.ndarray, size_px: Sequence[int], outside: int = 0) -> np.ndarray:
    """Colour is interpolated. Any other image keeps its values, and has `outside` where nothing lands."""
    on_centres = np.column_stack([affine[:, :2], affine @ (0.5, 0.5, 1) - 0.5])
    flags, border = (cv2.INTER_LINEAR, PADDING_RGB) if image.ndim == 3 else (cv2.INTER_NEAREST, (outside,))
    return cv2.warpAffine(image, on_centres, tuple(size_px), flags=flags, borderValue=border)


def move_boxes(boxes: np.ndarray, affine: np.ndarray, size_px: Sequence[int]) -> np.ndarray:
    corners = boxes[:, [[0, 1], [0, 3], [2, 1], [2, 3]]] @ affine[:, :2].T + affine[:, 2]
    return np.hstack([corners.min(1), corners.max(1)]).clip(0, np.tile(size_px, 2)).astype(np.float32)


def random_framing(
    shape: Sequence[int], size_px: Sequence[int], flip: bool, zoom: float, rng: np.random.Generator
) -> np.ndarray:
    """Mirrors half the images. Three in four are also enlarged by up to 1 + zoom, or shrunk by half as much."""
    scale, shift = np.ones(2), np.zeros(2)
    if zoom and rng.random() < 0.75:
        scale = (1 + zoom) ** (rng.uniform(-0.5, 1) + rng.uniform(-0.25, 0.25, 2))
        shift = (size_px - scale * shape[1::-1]) * rng.random(2)
    if flip and rng.random() < 0.5:
        scale[0], shift[0] = -scale[0], shift[0] + scale[0] * shape[1]
    return np.column_stack([np.diag(scale), shift])


def jitter(rgb: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Four times in five: brightness, contrast and saturation by up to `strength`; hue by a quarter as many turns."""
    if not strength or rng.random() < 0.2:
        return rgb
    brightness, contrast, saturation = rng.uniform(1 - strength, 1 + strength, 3)
    hue = cv2.Rodrigues(np.full(3, math.tau * rng.uniform(-strength, strength) / 4 / math.sqrt(3)))[0]
    matrix = brightness * contrast * hue @ (saturation * np.eye(3) + (1 - saturation) * _LUMA)
    grey = brightness * (1 - contrast) * (cv2.mean(rgb)[:3] @ _LUMA)
    return cv2.transform(rgb, np.column_stack([matrix, np.full(3, grey)]))


def jitter_grey_and_blur(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Guided's set. The blur is in pixels of a frame 640 wide."""
    rgb = jitter(rgb, 0.4, rng)
    if rng.random() < 0.2:
        rgb = cv2.transform(rgb, np.tile(_LUMA, (3, 1)))
    if rng.random() < 0.5:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.1, 2) * rgb.shape[1] / 640)
    return rgb


def one_colour_operation(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """PAIS's set."""
    image, level = Image.fromarray(rgb), rng.random()
    enhancers = ImageEnhance.Color, ImageEnhance.Contrast, ImageEnhance.Brightness, ImageEnhance.Sharpness
    operations = [
        lambda: image,
        lambda: ImageOps.autocontrast(image),
        lambda: ImageOps.equalize(image),
        lambda: ImageOps.solarize(image, round(256 * level)),
        lambda: ImageOps.posterize(image, 8 - round(4 * level)),
        *(lambda enhancer=enhancer: enhancer(image).enhance(0.1 + 1.8 * level) for enhancer in enhancers),
    ]
    return np.array(operations[rng.integers(len(operations))]())


def one_distortion(size_px: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """PAIS's set: a shift of up to a tenth, or a rotation or shear of up to 30 degrees about the middle."""
    kind, axis, amount = rng.integers(3), rng.integers(2), rng.uniform(-1, 1)
    middle, linear, shift = np.divide(size_px, 2), np.eye(2), np.zeros(2)
    if kind == 0:
        shift[axis] = 0.1 * amount * size_px[axis]
    elif kind == 1:
        linear = cv2.getRotationMatrix2D((0, 0), 30 * amount, 1)[:, :2]
    else:
        linear[axis, 1 - axis] = math.tan(math.radians(30 * amount))
    return np.column_stack([linear, middle - linear @ middle + shift])


def erase_squares(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One to five, each up to a fifth of the image's height."""
    rgb = rgb.copy()
    for _ in range(rng.integers(1, 6)):
        side = round(rng.uniform(0, 0.2) * len(rgb))
        top, left = (rng.integers(max(length - side, 0) + 1) for length in rgb.shape[:2])
        rgb[top : top + side, left : left + side] = PADDING_RGB
    return rgb
