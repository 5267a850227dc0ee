"""DETR's COCO boxes, cut to masks by depth."""

import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image
from transformers import pipeline

from habitat_heightnav.core.frame import Detections, Frame

MODEL = "facebook/detr-resnet-50"


class DetrSegmenter:
    def __init__(self, score: float = 0.9, thickness_m: float = 0.3) -> None:
        self._detect = pipeline("object-detection", MODEL)
        self._detect.image_processor.size = {"shortest_edge": 480, "longest_edge": 640}  # Not enlarged to 800.
        self.categories = list(self._detect.model.config.id2label.values())
        self.weights = [hf_hub_download(MODEL, "model.safetensors")]
        self.thresholds = {"score": score, "thickness_m": thickness_m}

    def segment(self, frame: Frame) -> Detections:
        found = self._detect(Image.fromarray(frame.rgb), threshold=self.thresholds["score"])
        masks = np.zeros((len(found), *frame.depth_m.shape), bool)
        for mask, box in zip(masks, (item["box"] for item in found), strict=True):
            window = np.s_[max(box["ymin"], 0) : box["ymax"], max(box["xmin"], 0) : box["xmax"]]
            depth_m = frame.depth_m[window].clip(max=99)
            if depth_m.any():  # The object is taken to be the nearer part of its box.
                object_m = np.percentile(depth_m[depth_m > 0], 30)
                mask[window] = np.abs(depth_m - object_m) < self.thresholds["thickness_m"]
        return Detections(masks, [item["label"] for item in found], np.array([item["score"] for item in found]))
