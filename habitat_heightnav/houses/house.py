"""One whole house, and its files."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from habitat_heightnav.houses.designer import Designer
from habitat_heightnav.houses.furnishing import DoesNotFit, furnish
from habitat_heightnav.houses.layout import Room, plan_rooms
from habitat_heightnav.houses.lighting import light_room
from habitat_heightnav.houses.shapes import Piece
from habitat_heightnav.houses.shell import build_shell
from habitat_heightnav.houses.textures import make_textures
from habitat_heightnav.sim.scene_files import ANNOTATION_HEADER

_PALETTE_SIDE = 32
_SWATCH_PX = 8


@dataclass(frozen=True)
class House:
    """Piece i is instance i + 1 and stands in `rooms[room_of_piece[i]]`.

    Per vertex: `vertices_m` (N, 3), `uv` (N, 2), `colours` (N, 3) uint8, `instance_ids` (N,) and `texture_of` (N,),
    which indexes `textures`. `faces` is (M, 3).
    """

    rooms: list[Room]
    pieces: list[Piece]
    room_of_piece: list[int]
    vertices_m: np.ndarray
    uv: np.ndarray
    colours: np.ndarray
    instance_ids: np.ndarray
    texture_of: np.ndarray
    faces: np.ndarray
    textures: list[np.ndarray]


def build_house(rng: np.random.Generator, use_held_out: bool) -> House:
    d = Designer(rng, use_held_out)
    room_count, ceiling_m, boards = d.count(4, 10), d.size(2.45, 2.8), d.wood("planks", d.size(1.0, 1.5))
    while True:
        if rooms := plan_rooms(d, room_count):
            try:
                furniture = [furnish(d, room, ceiling_m) for room in rooms]
                break
            except DoesNotFit:
                continue
    textures = make_textures(rng)
    pieces, room_of_piece, lights = [], [], []
    for number, (room, placed) in enumerate(zip(rooms, furniture, strict=True)):
        own = build_shell(d, room, boards, ceiling_m) + [item.in_house() for item in placed]
        parts = [part for piece in own for part in piece.parts]
        vertices_m, normals = np.concatenate([p.vertices_m for p in parts]), np.concatenate([p.normals for p in parts])
        lights.append(light_room(d, room, placed, vertices_m, normals))
        pieces += own
        room_of_piece += [number] * len(own)

    parts = [part for piece in pieces for part in piece.parts]
    sizes = [len(part.vertices_m) for part in parts]
    light = np.where(np.repeat([part.finish.glows for part in parts], sizes)[:, None], 1, np.concatenate(lights))
    colours = light * np.repeat([part.finish.colour for part in parts], sizes, axis=0)
    texture_number = {name: number for number, name in enumerate(textures)}
    return House(
        rooms,
        pieces,
        room_of_piece,
        vertices_m=np.concatenate([part.vertices_m for part in parts]).astype(np.float32),
        uv=np.concatenate([part.uv for part in parts]),
        colours=(255 * colours.clip(0, 1)).astype(np.uint8),
        instance_ids=np.repeat([number for number, piece in enumerate(pieces, 1) for _ in piece.parts], sizes),
        texture_of=np.repeat([texture_number[part.finish.texture] for part in parts], sizes),
        faces=np.concatenate([part.faces + start for part, start in zip(parts, np.cumsum([0, *sizes]), strict=False)]),
        textures=list(textures.values()),
    )


def _glb(house: House, uv: np.ndarray, colours: np.ndarray, images: list[Image.Image]) -> bytes:
    """One mesh per texture. The two files keep the same triangles in the same order, so they render in one pass."""
    import trimesh

    scene = trimesh.Scene()
    for texture in np.unique(house.texture_of):
        used = house.texture_of == texture
        faces = (used.cumsum() - 1)[house.faces[used[house.faces[:, 0]]]]
        material = trimesh.visual.material.PBRMaterial(baseColorTexture=images[texture], metallicFactor=0.0)
        visual = trimesh.visual.TextureVisuals(uv=uv[used], material=material)
        visual.vertex_attributes["color"] = np.insert(colours[used], 3, 255, axis=1)
        scene.add_geometry(
            trimesh.Trimesh(house.vertices_m[used], faces, visual=visual, process=False), geom_name=f"part{texture}"
        )
    return bytes(scene.export(file_type="glb", include_normals=False))


def _as_jpeg(pixels: np.ndarray) -> Image.Image:
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=95)
    return Image.open(encoded)


def scene_files(house: House) -> dict[str, bytes]:
    """The content of each file of the scene, by suffix."""
    packed = np.arange(_PALETTE_SIDE**2) * 0x9E3779 % (1 << 24)  # An odd factor gives each id a colour of its own.
    palette = (packed[:, None] >> np.array([16, 8, 0]) & 0xFF).astype(np.uint8)
    swatches = palette.reshape(_PALETTE_SIDE, _PALETTE_SIDE, 3).repeat(_SWATCH_PX, 0).repeat(_SWATCH_PX, 1)
    row, column = np.divmod(house.instance_ids, _PALETTE_SIDE)
    swatch_uv = np.column_stack([column + 0.5, _PALETTE_SIDE - row - 0.5]) / _PALETTE_SIDE
    lines = [
        f'{number},{packed[number]:06X},"{piece.name}",{room + 1}'
        for number, (piece, room) in enumerate(zip(house.pieces, house.room_of_piece, strict=True), 1)
    ]
    return {
        ".basis.glb": _glb(house, house.uv, house.colours, [_as_jpeg(pixels) for pixels in house.textures]),
        ".semantic.glb": _glb(
            house, swatch_uv, palette[house.instance_ids], [Image.fromarray(swatches)] * len(house.textures)
        ),
        ".semantic.txt": "\n".join([ANNOTATION_HEADER, *lines, ""]).encode(),
    }
