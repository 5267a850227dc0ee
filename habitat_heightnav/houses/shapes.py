"""A small modelling kit. A piece stands on z = 0 around the origin, with its front towards +y."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise

import numpy as np

Vector = Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Finish:
    """A texture times a colour. The texture repeats every `repeat_m`, or covers each face once if that is 0."""

    texture: str
    colour: tuple[float, ...]
    repeat_m: float = 0.6
    glows: bool = False

    def darker(self, factor: float = 0.8) -> "Finish":
        return replace(self, colour=tuple(factor * value for value in self.colour))


@dataclass(frozen=True)
class Part:
    """`vertices_m` and `normals` are (N, 3), `uv` is (N, 2) and `faces` (M, 3)."""

    finish: Finish
    vertices_m: np.ndarray
    normals: np.ndarray
    uv: np.ndarray
    faces: np.ndarray

    def moved(self, turn: np.ndarray, offset_m: Vector) -> "Part":
        return Part(self.finish, self.vertices_m @ turn.T + offset_m, self.normals @ turn.T, self.uv, self.faces)


def rotation(yaw_rad: float = 0.0, lean_rad: float = 0.0) -> np.ndarray:
    """Lean the top backwards, then turn to the left."""
    cy, sy, cl, sl = math.cos(yaw_rad), math.sin(yaw_rad), math.cos(lean_rad), math.sin(lean_rad)
    return np.array([[cy, -sy * cl, sy * sl], [sy, cy * cl, -cy * sl], [0, sl, cl]])


@cache
def _grid_faces(rows: int, columns: int) -> np.ndarray:
    at = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


@cache
def _cube(side: int) -> tuple[np.ndarray, ...]:
    """Six grids of `side` x `side` vertices: the tick of each vertex on each axis, its face's axes, and the faces."""
    up, across = (grid.reshape(-1, 1) for grid in np.mgrid[:side, :side] * 2 - (side - 1))
    x, y, z = np.eye(3, dtype=int)
    frames = [(y, z), (-y, z), (x, z), (-x, z), (x, y), (-x, y)]
    ticks = np.concatenate([across * u + up * v + (side - 1) * np.cross(u, v) for u, v in frames])
    axes = np.repeat(np.array([(u, v, np.cross(u, v)) for u, v in frames]), side * side, axis=0)
    return ticks, axes, np.concatenate([_grid_faces(side, side) + face * side * side for face in range(6)])


@dataclass
class Piece:
    """One annotated instance. `top_m` is the height at which other things rest on it."""

    name: str
    style: str = ""
    parts: list[Part] = field(default_factory=list)
    top_m: float = 0.0

    def bounds_m(self) -> np.ndarray:
        """(2, 3): the lowest and the highest corner."""
        vertices_m = np.concatenate([part.vertices_m for part in self.parts])
        return np.array([vertices_m.min(0), vertices_m.max(0)])

    def box(
        self,
        finish: Finish,
        size_m: Vector,
        at_m: Vector = (0, 0, 0),
        r: float = 0.0,
        lean: float = 0.0,
        yaw: float = 0.0,
    ) -> None:
        """A box whose base is centred at `at_m`, with its edges rounded to radius `r`."""
        half = np.array(size_m) / 2
        r = min(r, half.min() * 0.98)
        ticks, axes, faces = _cube(4 if r else 2)
        if r:
            outward = np.sign(ticks) * (np.abs(ticks) == 3)
            normals = outward / np.sqrt(np.abs(outward).sum(1, keepdims=True))
            vertices = np.sign(ticks) * (half - r) + r * normals
        else:
            normals, vertices = axes[:, 2].astype(float), ticks * half
        uv = (axes[:, :2] * (vertices / (finish.repeat_m or 2 * half))[:, None]).sum(2) + 0.5
        vertices[:, 2] += half[2]
        self.parts.append(Part(finish, vertices, normals, uv, faces).moved(rotation(yaw, lean), at_m))

    def sheet(self, finish: Finish, points_m: np.ndarray, both_sides: bool = False) -> None:
        """A smooth surface through a grid of points, (R, C, 3). From the front, columns run right and rows up."""
        up, across = np.gradient(points_m, axis=(0, 1))
        normals = np.cross(across, up).reshape(-1, 3)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
        u, v = (
            np.append(0, np.linalg.norm(np.diff(points_m, axis=axis), axis=2).max(1 - axis).cumsum()) for axis in (1, 0)
        )
        uv = np.stack(np.meshgrid(u / (finish.repeat_m or u[-1]), v / (finish.repeat_m or v[-1])), axis=-1)
        part = Part(finish, points_m.reshape(-1, 3), normals, uv.reshape(-1, 2), _grid_faces(*points_m.shape[:2]))
        self.parts.append(part)
        if both_sides:
            self.parts.append(replace(part, normals=-normals, faces=part.faces[:, ::-1]))

    def panel(self, finish: Finish, corner_m: Vector, across_m: Vector, up_m: Vector, spacing_m: float = 0.45) -> None:
        """A flat rectangle, with enough vertices to carry baked light. Its texture lines up with its neighbours'."""
        across, up = np.array(across_m, float), np.array(up_m, float)
        s, t = (np.linspace(0, 1, math.ceil(np.linalg.norm(side) / spacing_m) + 1) for side in (across, up))
        self.sheet(finish, np.array(corner_m) + s[None, :, None] * across + t[:, None, None] * up)
        part = self.parts[-1]
        axes = np.array([across / np.linalg.norm(across), up / np.linalg.norm(up)])
        self.parts[-1] = replace(part, uv=part.vertices_m @ axes.T / finish.repeat_m)

    def lathe(
        self, finish: Finish, profile_m: Sequence[Vector], at_m: Vector = (0, 0, 0), stretch: float = 1.0,
        sides: int = 14, square: float = 1.0,
    ) -> None:  # fmt: skip
        """Spin (radius, z) points, outside first and upwards. `stretch` scales y; `square` below 1 squares it off."""
        angle = np.linspace(0, math.tau, sides + 1)
        x, y = (np.sign(wave) * np.abs(wave.round(9)) ** square for wave in (np.cos(angle), np.sin(angle)))
        radius, z = np.array(profile_m, float).T[:, :, None]
        self.sheet(finish, np.stack([radius * x, radius * y * stretch, z + 0 * x], axis=-1) + at_m)

    def drum(
        self, finish: Finish, radius_m: float, height_m: float, at_m: Vector = (0, 0, 0), stretch: float = 1.0
    ) -> None:
        bevel = min(0.012, height_m / 3, radius_m / 3)
        side = [(radius_m - bevel, 0), (radius_m, bevel), (radius_m, height_m - bevel), (radius_m - bevel, height_m)]
        self.lathe(finish, [(0, 0), *side, (0, height_m)], at_m, stretch, 20 if radius_m > 0.2 else 12)

    def ball(self, finish: Finish, radius_m: float, centre_m: Vector, squash: float = 1.0) -> None:
        angles = np.linspace(-math.pi / 2, math.pi / 2, 8)
        self.lathe(
            finish, [(radius_m * math.cos(a), squash * radius_m * math.sin(a)) for a in angles], centre_m, sides=10
        )

    def rod(self, finish: Finish, radius_m: float, *points_m: Vector, taper: float = 1.0, capped: bool = False) -> None:
        """Straight tubes from each point to the next."""
        for start, end in pairwise(points_m):
            dx, dy, dz = (b - a for a, b in zip(start, end, strict=True))
            length_m = math.hypot(dx, dy, dz)
            if capped:
                self.drum(finish, radius_m, length_m)
            else:
                self.lathe(finish, [(radius_m, 0), (radius_m * taper, length_m)], sides=6)
            turn = rotation(math.atan2(dx, -dy), math.atan2(math.hypot(dx, dy), dz))
            self.parts[-1] = self.parts[-1].moved(turn, start)

    def legs(
        self,
        finish: Finish,
        width_m: float,
        depth_m: float,
        height_m: float,
        thick_m: float = 0.04,
        splay_m: float = 0.0,
    ) -> None:
        """Four legs inside the corners of a rectangle: square, or round and tapering if they splay."""
        for sx, sy in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            x, y = sx * (width_m - thick_m) / 2, sy * (depth_m - thick_m) / 2
            if splay_m:
                self.rod(finish, thick_m / 3, (x, y, 0), (x - sx * splay_m, y - sy * splay_m, height_m), taper=1.7)
            else:
                self.box(finish, (thick_m, thick_m, height_m), (x, y, 0))

    def drape(self, finish: Finish, width_m: float, height_m: float, at_m: Vector, fold_m: float = 0.02) -> None:
        """Cloth that hangs from `at_m` in folds."""
        across = np.linspace(-0.5, 0.5, max(round(width_m / 0.035), 7))[None, :]
        drop = np.linspace(1, 0, 4)[:, None]
        x, y = -across * width_m * (0.92 + 0.08 * drop), fold_m * np.sin(across * width_m * 38) * (0.4 + 0.6 * drop)
        self.sheet(finish, np.stack([x, y, -drop * height_m + 0 * x], axis=-1) + at_m, both_sides=True)
