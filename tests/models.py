"""Networks with random weights that still detect things."""

import pickle

import numpy as np
import torch

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.segmentation.card import Card
from habitat_heightnav.segmentation.rcnn.network import Network
from habitat_heightnav.training.segmenters.samples import labelled_sample


def random_network(architecture="small", input_px=(96, 64), class_count=21, proposals=None):
    torch.manual_seed(0)
    network = Network(Card(architecture, [*CATEGORIES, *map(str, range(59))][:class_count], list(input_px)))
    state = network.model.state_dict()
    for name, value in state.items():
        if name.endswith(("cls_score.weight", "predictor.weight", "objectness_logits.weight")):
            value.normal_(std=0.1)
        elif name.endswith(("stem.conv1.norm.weight", "conv3.norm.weight")):  # Or a ResNet's outputs overflow.
            value.fill_(0.02)
    if architecture == "small":  # Its normalisation layers learn the scale of their inputs.
        with torch.no_grad():
            for _ in range(30):
                network.features(torch.from_numpy(noise(input_px, 2)))
    if proposals:
        network.model.proposal_generator.post_nms_topk = {True: proposals, False: proposals}
    return network.eval()


def noise(input_px, count, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (count, input_px[1] // 8, input_px[0] // 8, 3), np.uint8)
    fine = np.random.default_rng(seed).integers(0, 32, (count, input_px[1], input_px[0], 3), np.uint8)
    return coarse.repeat(8, 1).repeat(8, 2) // 2 + fine


def two_objects(rgb):
    ids = np.zeros(rgb.shape[:2], np.int16)
    ids[10:40, 8:30], ids[20:30, 8:20], ids[5:60, 50:90] = 1, 0, 2
    return labelled_sample(rgb, ids, np.array([3, 6]))


def save_as_the_zoo_does(network, path):
    arrays = {name: value.numpy() for name, value in network.model.state_dict().items()}
    arrays["proposal_generator.anchor_generator.cell_anchors.0"] = np.zeros((3, 4), np.float32)
    with open(path, "wb") as file:
        pickle.dump({"model": arrays, "__author__": "Detectron2 Model Zoo"}, file, protocol=2)
