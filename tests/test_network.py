"""Our batched passes and CPU kernels, against stock Detectron2, torchvision and torch."""

import copy
import dataclasses
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("detectron2")

import torch
from detectron2.layers import paste_masks_in_image
from detectron2.structures import BitMasks, Boxes, Instances
from detectron2.utils.events import EventStorage
from models import noise, random_network, save_as_the_zoo_does, two_objects
from torchvision.ops import roi_align

from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.segmentation.named import Checkpoint, Coco, Transferred
from habitat_heightnav.segmentation.rcnn.checkpoints import load_network
from habitat_heightnav.segmentation.scaling import paste
from habitat_heightnav.training.cpu_layers import use_cpu_layers
from habitat_heightnav.training.muon import Muon
from habitat_heightnav.training.segmenters.forward import forward
from habitat_heightnav.training.segmenters.losses import mask_rcnn_losses
from habitat_heightnav.training.segmenters.region_pooling import align
from habitat_heightnav.training.segmenters.settings import load_settings


def stock_input(network, rgb):
    return torch.from_numpy(rgb if network.card.architecture == "small" else rgb[..., ::-1].copy()).permute(2, 0, 1)


@pytest.mark.parametrize("architecture, input_px", [("small", (96, 64)), ("r50_fpn", (264, 200))])
@torch.no_grad()
def test_a_batch_gives_what_detectron2_gives_for_each_image(architecture, input_px):
    network, images = random_network(architecture, input_px, proposals=30), noise(input_px, 2)
    network.model.roi_heads.box_predictor.test_topk_per_image = 8
    regions, classes, scores, masks = network(torch.from_numpy(images), torch.full((21,), 0.05))
    for number, rgb in enumerate(images):
        (stock,) = network.model.inference([{"image": stock_input(network, rgb)}], do_postprocess=False)
        own = regions[:, 0] == number
        assert len(stock) == 8 and classes[own].tolist() == stock.pred_classes.tolist()
        torch.testing.assert_close(regions[own, 1:], stock.pred_boxes.tensor, atol=0.01, rtol=0)
        torch.testing.assert_close(scores[own], stock.scores, atol=1e-4, rtol=0)
        torch.testing.assert_close(masks[own], stock.pred_masks[:, 0], atol=1e-3, rtol=0)


@pytest.mark.parametrize("architecture", ["small", "r50_fpn"])
def test_the_supervised_losses_are_detectron2s_when_every_box_is_sampled(architecture):
    network = random_network(architecture, proposals=40)
    network.model.proposal_generator.batch_size_per_image = network.model.roi_heads.batch_size_per_image = 10_000
    samples = [two_objects(rgb) for rgb in noise((96, 64), 2)]
    inputs = [
        {
            "image": stock_input(network, own.rgb),
            "instances": Instances(
                (64, 96),
                gt_boxes=BitMasks(own.masks).get_bounding_boxes(),
                gt_classes=torch.from_numpy(own.classes),
                gt_masks=BitMasks(own.masks),
            ),
        }
        for own in samples
    ]
    network.model.train().backbone.eval()
    with EventStorage():
        stock = {name: loss.item() for name, loss in network.model(inputs).items()}
    schedule = dataclasses.replace(load_settings("paper").teacher, regions_per_image=10_000)
    ours = mask_rcnn_losses(*forward(network, [samples], schedule, np.random.default_rng(0)))
    expected = {
        "class": stock["loss_cls"],
        "box": stock["loss_box_reg"],
        "mask": stock["loss_mask"],
        "rpn": stock["loss_rpn_cls"] + stock["loss_rpn_loc"],
    }
    assert {name: loss.item() for name, loss in ours.items()} == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("training", [True, False])
def test_the_cpu_layers_give_torchs_outputs_gradients_and_statistics(training):
    plain = random_network().train(training)
    quick = copy.deepcopy(plain).to(memory_format=torch.channels_last)
    use_cpu_layers(quick)
    outputs = [network.features(torch.from_numpy(noise((96, 64), 4, seed=1)))["p2"] for network in (plain, quick)]
    direction = torch.randn_like(outputs[0])
    for output in outputs:
        (output * direction).sum().backward()
    torch.testing.assert_close(*outputs, atol=2e-3, rtol=1e-3)
    ours, torchs = (torch.cat([p.grad.flatten() for p in n.model.backbone.parameters()]) for n in (quick, plain))
    assert (ours - torchs).norm() < 0.01 * torchs.norm()
    for (name, ours), torchs in zip(quick.named_buffers(), plain.buffers(), strict=True):
        if "running" in name:
            torch.testing.assert_close(ours, torchs, atol=1e-4, rtol=1e-3)


def random_boxes(rng, count):
    corners = rng.uniform(-5, 30, (count, 2))
    return np.hstack([corners, corners + rng.uniform(0.5, 30, (count, 2))]).astype(np.float32)


@given(st.integers(0, 2**32), st.integers(0, 2))
def test_region_pooling_is_torchvisions(seed, ratio):
    rng = np.random.default_rng(seed)
    maps = torch.tensor(rng.normal(size=(2, 3, 9, 12)), dtype=torch.float32, requires_grad=True)
    regions = torch.tensor(np.column_stack([rng.integers(0, 2, 5), random_boxes(rng, 5)]), dtype=torch.float32)
    both = align(maps, regions, (4, 4), 0.25, ratio), roi_align(maps, regions, 4, 0.25, ratio, aligned=True)
    torch.testing.assert_close(*both, atol=1e-4, rtol=0)
    torch.testing.assert_close(*(torch.autograd.grad(own.square().sum(), maps) for own in both), atol=1e-3, rtol=0)


@given(st.integers(0, 2**32))
def test_masks_are_pasted_as_detectron2_pastes_them(seed):
    rng = np.random.default_rng(seed)
    masks, boxes = rng.random((3, 28, 28), np.float32), random_boxes(rng, 3).clip(0) + np.float32([0, 0, 1, 1])
    stock = paste_masks_in_image(torch.from_numpy(masks), Boxes(torch.from_numpy(boxes)), (40, 50))
    assert (paste(masks, boxes, (40, 50)) != stock.numpy()).sum() <= 1


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_muon_steps_as_torchs_does(shape):
    torch.manual_seed(0)
    ours, torchs = (torch.nn.Parameter(torch.ones(shape)) for _ in range(2))
    peer = torch.optim.Muon([torchs], 0.01, 0.05, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    optimisers = Muon([ours], 0.01, 0.05), peer
    for _ in range(3):
        ours.grad = torch.randn(shape)
        torchs.grad = ours.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - torchs).norm() < 0.03 * (torchs - 1).norm()


def test_published_checkpoints_load_by_path_with_their_own_class_names():
    save_as_the_zoo_does(random_network("r50_fpn", class_count=80), "model_final_f10217.pkl")
    coco = Coco("model_final_f10217.pkl")
    assert (coco.categories[57], coco.card.architecture, coco.card.input_px) == ("couch", "r50_fpn", [1067, 800])
    with pytest.raises(HeightnavError, match="80 classes, not transferred"):
        Transferred("model_final_f10217.pkl")

    state = random_network("r101_fpn", class_count=9).model.state_dict()
    torch.save({"model": state, "iteration": 7, "best_ap": np.float64(0.3)}, "mask_rcnn_R_101_cat9.pth")
    peanut = Checkpoint("mask_rcnn_R_101_cat9.pth")
    assert (peanut.categories[:3], peanut.card.architecture) == (["chair", "sofa", "plant"], "r101_fpn")
    assert set(peanut.thresholds.values()) == {0.9}


@pytest.mark.parametrize(
    "key, value, message",
    [
        ("roi_heads.mask_head.deconv.bias", None, "lacks roi_heads.mask_head.deconv.bias"),
        ("roi_heads.mask_head.deconv.bias", torch.zeros(3), "another shape"),
        ("roi_heads.keypoint_head.weight", torch.zeros(3), "also has"),
        ("roi_heads.box_predictor.cls_score.weight", torch.zeros(41, 1024), "has 40 classes"),
        ("roi_heads.box_predictor.cls_score.weight", None, "not a Detectron2 Mask R-CNN"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_an_error(key, value, message):
    state = {**random_network("r50_fpn").model.state_dict(), key: value}
    torch.save({"model": {key: value for key, value in state.items() if value is not None}}, "model.pth")
    with pytest.raises(HeightnavError, match=message):
        load_network(Path("model.pth"))


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("name", ["model.pkl", "model.pth"])
def test_code_in_a_checkpoint_is_not_run(name):
    with open(name, "wb") as file:
        (pickle.dump if name.endswith("pkl") else torch.save)({"model": {}, "hook": MakesAFolder()}, file)
    with pytest.raises(HeightnavError, match="holds more than weights"):
        load_network(Path(name))
    assert not Path("ran").exists()
