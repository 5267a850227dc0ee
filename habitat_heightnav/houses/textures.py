"""Procedural textures. Patterns are near white and tile, so that one serves any colour; pictures carry their own."""

import colorsys

import cv2
import numpy as np

_SIDE = 256
PICTURES = 6


def _noise(rng: np.random.Generator, rows: int, columns: int | None = None) -> np.ndarray:
    """Smooth values in about [-1, 1] that tile."""
    coarse = np.tile(rng.uniform(-1, 1, (rows, columns or rows)).astype(np.float32), (3, 3))
    return cv2.resize(coarse, (3 * _SIDE, 3 * _SIDE), interpolation=cv2.INTER_CUBIC)[_SIDE:-_SIDE, _SIDE:-_SIDE]


def _courses(
    rng: np.random.Generator, rows: int, columns: int, stagger: float, variation: float, joint: float
) -> np.ndarray:
    """Planks, tiles or bricks, each with a tone of its own."""
    y, x = np.mgrid[:_SIDE, :_SIDE] / _SIDE
    row = (y * rows).astype(int)
    along = x * columns + row * stagger
    tone = 1 - variation * rng.random((rows, columns))[row, along.astype(int) % columns]
    return np.where((y * rows % 1 < 2 * rows / _SIDE) | (along % 1 < 2 * columns / _SIDE), joint, tone)


def _colour(rng: np.random.Generator) -> list[float]:
    return list(colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.15, 0.8), rng.uniform(0.3, 1)))


def _landscape(rng: np.random.Generator) -> np.ndarray:
    y = np.linspace(0, 1, _SIDE)[:, None]
    image = np.array([0.55, 0.72, 0.95]) + (0.45 * y + 0.12 * _noise(rng, 8, 4))[..., None] * np.array([1, 0.6, 0.1])
    for ridge in (0.45, 0.6, 0.78):
        land = np.array([0.25, 0.4, 0.2]) + rng.uniform(-0.1, 0.15, 3) + (0.8 - ridge) * 0.6
        below = y > ridge + 0.08 * _noise(rng, 1, 4) + 0.02 * _noise(rng, 32)
        image[below] = (land * (1 + 0.2 * _noise(rng, 32))[..., None])[below]
    return image


def _abstract(rng: np.random.Generator) -> np.ndarray:
    image = np.full((_SIDE, _SIDE, 3), _colour(rng))
    for _ in range(rng.integers(4, 14)):
        a, b = (tuple(int(v) for v in rng.integers(0, _SIDE, 2)) for _ in range(2))
        if rng.random() < 0.5:
            cv2.circle(image, a, int(rng.integers(15, 70)), _colour(rng), -1)
        else:
            cv2.rectangle(image, a, b, _colour(rng), -1)
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.6, 5)) * (0.95 + 0.05 * _noise(rng, 64))[..., None]


def _rug(rng: np.random.Generator) -> np.ndarray:
    y, x = np.abs(np.mgrid[:_SIDE, :_SIDE] / _SIDE - 0.5)
    border = np.maximum(x, y)
    band = np.where(border > 0.36, border * 40, (x + y) * rng.uniform(8, 30) + np.sin(x * 60) * np.sin(y * 60))
    colours = 0.45 * np.array([_colour(rng) for _ in range(3)]) + 0.55 * np.array(_colour(rng))
    return colours[band.astype(int) % 3] * (0.9 + 0.1 * _noise(rng, 128))[..., None]


def make_textures(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """One house's textures by name, each (256, 256, 3) uint8."""
    y, x = np.mgrid[:_SIDE, :_SIDE] * (2 * np.pi / _SIDE)
    weave = 0.9 + 0.06 * _noise(rng, 128) + 0.04 * _noise(rng, 8)
    grain = 0.85 + 0.08 * _noise(rng, 64, 3) + 0.06 * _noise(rng, 12, 2)
    spines = np.repeat(np.array([_colour(rng) for _ in range(16)]), _SIDE // 16, axis=0)
    images = {
        "plain": 0.97 + 0.012 * _noise(rng, 4) + 0.012 * _noise(rng, 64),
        "wood": grain,
        "planks": grain * _courses(rng, 8, 1, 0.375, 0.22, 0.5) * 1.1,
        "tiles": _courses(rng, 4, 4, 0, 0.07, 0.62) * (0.97 + 0.03 * _noise(rng, 16)),
        "bricks": _courses(rng, 12, 4, 0.5, 0.35, 1.0) * weave,
        "marble": 0.97 - 0.3 * np.exp(-8 * np.abs(_noise(rng, 4) + 0.3 * _noise(rng, 16))),
        "weave": weave,
        "stripes": weave * np.where(np.sin(x * rng.integers(3, 9)) > 0, 1.05, 0.72),
        "plaid": weave * (1.05 - 0.2 * (np.sin(4 * x) > 0.2) - 0.2 * (np.sin(4 * y) > 0.2)),
        "blossom": weave * np.where(_noise(rng, 16) > 0.35, 0.68, 1.05),
        "wallpaper": 0.93 + 0.06 * np.sign(np.sin(4 * x) * np.sin(y * rng.integers(0, 5) + 1) - 0.3),
        "wicker": 0.75 + 0.25 * np.sin(16 * x) * np.sin(24 * y),
        "leaf": 0.8 + 0.2 * _noise(rng, 24),
        "books": spines[None] * (0.55 + 0.45 * np.abs(np.sin(8 * x)) ** 0.3)[..., None],
        "outside": 0.35 + 0.7 * _landscape(rng),
        "rug": _rug(rng),
        **{f"picture{n}": (_landscape, _abstract, _abstract)[n % 3](rng) for n in range(PICTURES)},
    }
    return {
        name: (np.broadcast_to(np.atleast_3d(image), (_SIDE, _SIDE, 3)).clip(0, 1) * 255).astype(np.uint8)
        for name, image in images.items()
    }
