"""Image files."""

import io
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from habitat_heightnav.core.errors import HeightnavError

MAX_PIXELS = 80_000_000


def check_size(source: object, width_px: int, height_px: int) -> None:
    if not 0 < width_px * height_px <= MAX_PIXELS:
        raise HeightnavError(f"{source} is {width_px}x{height_px}; an image may have 1 to {MAX_PIXELS:,} pixels")


def read_image(path: Path, flags: int = cv2.IMREAD_UNCHANGED) -> np.ndarray:
    """Its size is checked from the header, before it is unpacked."""
    content = path.read_bytes()
    try:
        with suppress(OSError):  # OpenCV knows more kinds of TIFF, and judges the rest.
            check_size(path, *Image.open(io.BytesIO(content)).size)
    except Image.DecompressionBombError as error:
        raise HeightnavError(f"{path} is too large; an image may have 1 to {MAX_PIXELS:,} pixels") from error
    if not content or (image := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is None:
        raise HeightnavError(f"{path} is damaged or not an image")
    return image


def read_rgb(path: Path) -> np.ndarray:
    """(H, W, 3) uint8, from grey or colour of 8 or 16 bits, with or without alpha."""
    image = read_image(path, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if image.dtype.kind != "u" or image.itemsize > 2:
        raise HeightnavError(f"{path} holds {image.dtype} values, whose range is unknown; save it with 8 or 16 bits")
    return cv2.cvtColor((image >> 8).astype(np.uint8) if image.itemsize == 2 else image, cv2.COLOR_BGR2RGB)


def write_image(path: Path, image: np.ndarray) -> None:
    """RGB, or one channel."""
    stored = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    path.write_bytes(cv2.imencode(path.suffix, stored)[1].data)
