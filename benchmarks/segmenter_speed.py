"""Inference and training beside plain Detectron2, on the same model and frames. Needs `heightnav collect`'s frames.

python benchmarks/segmenter_speed.py inference runs/weights/lower_bound.pth [FRAMES]
python benchmarks/segmenter_speed.py training runs/weights/lower_bound.pth [KEY=VALUE ...]
"""

import dataclasses
import itertools
import sys
import time
from pathlib import Path

import numpy as np
import torch
from detectron2.data import DatasetMapper, build_detection_train_loader
from detectron2.data.datasets import load_coco_json
from detectron2.engine import DefaultPredictor
from detectron2.solver import build_optimizer
from detectron2.utils.events import EventStorage

from habitat_heightnav.core.frame import Detections
from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.data.layout import default_root
from habitat_heightnav.data.scoring import frame_of, match_frames
from habitat_heightnav.segmentation.mask_rcnn import MaskRcnn
from habitat_heightnav.segmentation.rcnn.architectures import detectron2_config
from habitat_heightnav.segmentation.rcnn.checkpoints import load_network, read_checkpoint
from habitat_heightnav.training.processes import tune_process
from habitat_heightnav.training.segmenters.feed import Stream
from habitat_heightnav.training.segmenters.loop import Trainer
from habitat_heightnav.training.segmenters.settings import load_settings
from habitat_heightnav.training.segmenters.stages import Stage, Start

STEPS = 20


class Eager:
    uses_depth = False

    def __init__(self, checkpoint, threshold):
        card, state = read_checkpoint(checkpoint)
        config = detectron2_config(card)
        config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = threshold
        self.categories, self.predictor = card.categories, DefaultPredictor(config)
        self.predictor.model.load_state_dict(state)

    def segment(self, frame):
        found = self.predictor(frame.rgb[..., ::-1])["instances"]
        names = [self.categories[index] for index in found.pred_classes]
        return Detections(found.pred_masks.numpy(), names, found.scores.numpy())


def in_turn(functions, items):
    """Mean milliseconds of each function. They take turns, so that both meet the same load."""
    seconds = np.zeros((len(items), len(functions)))
    for (row, item), (column, function) in itertools.product(enumerate(items), enumerate(functions)):
        start = time.perf_counter()
        function(item)
        seconds[row, column] = time.perf_counter() - start
    return 1000 * seconds[2:].mean(0)


def inference(checkpoint, count="200"):
    """From a 640x480 frame to full-size masks."""
    frames, exported = open_labelled(default_root() / "test/0.88"), checkpoint.with_suffix(".onnx")
    frames = dataclasses.replace(frames, records=frames.records[:: max(len(frames.records) // int(count), 1)])
    views = [frame_of(frames, record, False, False) for record in frames.records]
    ours, peer = in_turn([MaskRcnn(exported, 0.5).segment, Eager(checkpoint, 0.5).segment], views)
    print(f"ours {ours:.1f} ms, eager {peer:.1f} ms, ratio {peer / ours:.2f}")
    for name, segmenter in (("ours", MaskRcnn(exported, 0)), ("eager", Eager(checkpoint, 0))):
        print(f"{name}: AP {100 * np.nanmean(match_frames(segmenter, frames).average_precisions[0]):.2f}")


def plain_step(checkpoint, schedule, folder):
    network = load_network(checkpoint)
    model, config = network.model.train(), detectron2_config(network.card)
    config.INPUT.MIN_SIZE_TRAIN, config.INPUT.MAX_SIZE_TRAIN = (config.INPUT.MIN_SIZE_TEST,), config.INPUT.MAX_SIZE_TEST
    model.roi_heads.batch_size_per_image = schedule.regions_per_image
    model.roi_heads.positive_fraction = schedule.foreground_share
    for name in schedule.frozen:
        model.backbone.get_submodule(name).requires_grad_(False).eval()
    dataset, optimiser = load_coco_json(folder / "annotations.json", folder), build_optimizer(config, model)
    loader = build_detection_train_loader(dataset, mapper=DatasetMapper(config), total_batch_size=schedule.batch)
    batches = iter(loader)

    def step(_):
        with EventStorage():
            optimiser.zero_grad()
            sum(model(next(batches)).values()).backward()
            optimiser.step()

    return step


def training(checkpoint, *overrides):
    """Supervised steps, with the loading of frames that have not been seen before. Both have the same allocator."""
    tune_process()
    card, folder = read_checkpoint(checkpoint)[0], default_root() / "train/0.88"
    schedule = load_settings("small" if card.architecture == "small" else "paper", overrides).teacher
    stage = Stage("speed", Start(card, checkpoint, 0), schedule, [Stream(open_labelled(folder))])
    method, feed, seed = stage.set_up(Path())
    trainer = Trainer(method, seed)
    steps = [lambda step: trainer.step(step, feed[step]), plain_step(checkpoint, schedule, folder)]
    for name in ("first epoch", "later epochs"):
        ours, peer = 1000 * schedule.batch / in_turn(steps, range(STEPS))
        print(f"{name}: ours {ours:.1f} images/s, plain {peer:.1f}, ratio {ours / peer:.2f}")


if __name__ == "__main__":
    print(f"{torch.get_num_threads()} thread(s)")
    {"inference": inference, "training": training}[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
