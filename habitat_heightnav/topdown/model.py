"""A trained top-down model, from its file."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
from scipy.special import softmax

from habitat_heightnav.core.categories import SCENE_CLASSES
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import SHIPPED
from habitat_heightnav.core.frame import Detections, Frame
from habitat_heightnav.core.top_down import RING_NAMES, TopDown
from habitat_heightnav.topdown.card import Card
from habitat_heightnav.topdown.methods import CARD_KEY
from habitat_heightnav.topdown.views import Painter, class_number, fitted

SHIPPED_FOLDER = Path(__file__).parent / "weights"
_SUFFIXES = (".onnx", ".pth")
Runner = Callable[[dict[str, np.ndarray]], np.ndarray]


def find_model(weights: str | Path, method: str) -> Path:
    """`weights` is `shipped`, a file, or a folder that `heightnav train` wrote."""
    place = SHIPPED_FOLDER if weights == SHIPPED else Path(weights).expanduser()
    for path in (place, *(place / (method + suffix) for suffix in _SUFFIXES)):
        if path.is_file():
            return path
    lack = f"{place} is missing" if place.suffix.lower() in _SUFFIXES else f"there is no {method}.onnx in {weights}"
    raise HeightnavError(f"{lack}. Train one with: heightnav collect --cross-view && heightnav train {method}")


@lru_cache(maxsize=4)
def _open(path: Path, changed_ns: int) -> tuple[Runner, Card]:
    if path.suffix.lower() != ".onnx":
        from habitat_heightnav.topdown.networks.checkpoints import load_network, run_network

        network, card = load_network(path)
        return partial(run_network, network), card
    from habitat_heightnav.core.onnx_files import open_session

    session = open_session(path)
    if (text := session.get_modelmeta().custom_metadata_map.get(CARD_KEY)) is None:
        raise HeightnavError(f"{path} is not a top-down model from heightnav train")
    return lambda inputs: session.run(None, inputs)[0], Card.from_json(text, path)


class Vpn:
    """`logits` maps a batch of the card's inputs to (B, L, L, K). `method` chooses among a folder's files."""

    def __init__(self, weights: str | Path = SHIPPED, method: str = "vpn_any_height") -> None:
        self.path = find_model(weights, method)
        self.weight_files = [self.path]
        self.logits, self.card = _open(self.path.absolute(), self.path.stat().st_mtime_ns)
        self._paint = Painter(self.card.mask_classes, self.card.class_table)

    def check_ring(self, views: int, hfov_deg: float) -> None:
        card = self.card
        if "top" in card.modalities:
            raise HeightnavError(f"{self.path} reads the view from above, which no robot has")
        if not views or views % card.views:
            fix = f"heightnav/ring={RING_NAMES.get(card.views)}"
            raise HeightnavError(f"{self.path} takes {card.views} views or a multiple, not {views}; set {fix}")
        if card.hfov_deg is not None and abs(hfov_deg - card.hfov_deg) > 0.5:
            raise HeightnavError(f"{self.path} takes views of {card.hfov_deg:g} degrees, not {hfov_deg:g}")

    def check_segmenter(self, categories: Sequence[str]) -> None:
        """Missing objects only leave gaps in the map, but a model that has learnt to rely on floor masks is lost."""
        card = self.card
        given = {class_number(name, card.mask_classes, card.class_table) for name in categories}
        if "semantic" in card.modalities and class_number(SCENE_CLASSES[1], card.mask_classes, {}) not in {-1, *given}:
            raise HeightnavError(
                f"{self.path} needs masks of the floor, which this segmenter lacks; train one with masks=ground_truth"
            )

    def views_of(self, ring: Sequence[Frame], found: Sequence[Detections] = ()) -> dict[str, np.ndarray]:
        """The model's inputs. A ring with more views than it takes is a batch of interleaved rings."""
        card, camera = self.card, ring[0].camera if ring else None
        self.check_ring(len(ring), math.degrees(camera.hfov_rad) if camera else 0)
        if any(view.camera.width_px != view.camera.height_px or abs(view.camera.pitch_rad) > 0.02 for view in ring):
            raise HeightnavError("a ring's views must be square and level")
        if "semantic" in card.modalities and len(found) != len(ring):
            raise HeightnavError(f"{self.path} needs the detections of each of the {len(ring)} views")
        images = {
            "rgb": (fitted(view.rgb, card.input_px) for view in ring),
            "depth": (
                np.nan_to_num(fitted(np.asarray(view.depth_m, np.float32), card.input_px), posinf=1e3) for view in ring
            ),
            "semantic": (self._paint(own, card.input_px) for own in found),
        }
        inputs, rings = {}, len(ring) // card.views
        for name in card.modalities:
            views = list(images[name])
            inputs[name] = np.array([views[first::rings] for first in range(rings)])
        return inputs | ({"height_m": np.full(rings, ring[0].camera.height_m, np.float32)} if card.takes_height else {})

    def predict(self, ring: Sequence[Frame], found: Sequence[Detections] = ()) -> TopDown:
        """`ring` holds level views, clockwise from ahead, and `found` their detections if the model takes masks."""
        if self.card.network == "imitation":
            raise HeightnavError(f"{self.path} chooses moves, and makes no map")
        chances, *turned = softmax(self.logits(self.views_of(ring, found)), axis=-1)
        side = len(chances)
        for number, own in enumerate(turned, 1):
            back = cv2.getRotationMatrix2D(((side - 1) / 2,) * 2, -360 * number / len(ring), 1)
            chances += cv2.warpAffine(own, back, (side, side))
        return TopDown(
            chances / chances.sum(-1, keepdims=True) if turned else chances, self.card.classes, self.card.extent_m
        )
