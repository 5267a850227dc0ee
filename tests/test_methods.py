"""Each method's rules and losses, against values worked out apart from the code."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("detectron2")

import torch
from models import noise, random_network, two_objects

from habitat_heightnav.core.categories import CATEGORIES
from habitat_heightnav.data.folders import open_labelled
from habitat_heightnav.training.segmenters import augment, pais
from habitat_heightnav.training.segmenters.calibration import fit_thresholds
from habitat_heightnav.training.segmenters.feed import Batch, Diet, Feed, Stream, Views
from habitat_heightnav.training.segmenters.forward import Pass, forward
from habitat_heightnav.training.segmenters.guided import Guided
from habitat_heightnav.training.segmenters.matching import BACKGROUND, Rule, choose
from habitat_heightnav.training.segmenters.prototypes import PrototypeBank
from habitat_heightnav.training.segmenters.pseudo_labels import filter_and_merge
from habitat_heightnav.training.segmenters.samples import tight_boxes
from habitat_heightnav.training.segmenters.settings import RUNGS, load_settings
from habitat_heightnav.training.segmenters.teacher import Guesses
from habitat_heightnav.training.segmenters.transferred import Transferred, label_weights

PAPER = load_settings("paper")


def log_softmax(values):
    return [value - math.log(sum(map(math.exp, values))) for value in values]


def cosine(a, b):
    return np.dot(a, b) / math.hypot(*a) / math.hypot(*b)


def a_pass(embeddings, logits, classes, weights):
    tensors = (torch.tensor(values) for values in (classes, weights, embeddings, logits))
    return Pass(None, *tensors, torch.tensor(0.3), torch.tensor(0.2), None, torch.tensor([0.1, 0.5]), None)


CENTRES = [[1.0, 0.0], [1.0, 1.0], [0.0, 3.0]]
TRUE = [[2.0, 1.0], [0.0, 1.0]], [[1.0, 0.0, -1.0], [0.5, 0.2, 2.0]], [0, 2], [1.0, 1.0]
GUESSED = (
    [[1.0, 2.0], [3.0, 0.5], [0.1, 1.0]],
    [[0.0, 1.0, 0.0], [2.0, 0.0, 1.0], [0, 0, 1.0]],
    [1, 0, 2],
    [0.4, 0.9, 1],
)


def transferred(*overrides):
    network = random_network()
    return Transferred(network, network, PAPER.student, load_settings("paper", overrides).transferred)


@pytest.mark.parametrize("switches", [RUNGS[2], RUNGS[3], RUNGS[4], ["transferred.soft_labels=plain"]], ids=str)
def test_the_transfer_losses_follow_the_papers_formulas(switches):
    method = transferred(*switches)
    method.bank = PrototypeBank(3, 2)
    method.bank.update(method.bank.totals(torch.tensor(CENTRES), torch.arange(3)), 0)

    def target(y, hardness):
        likeness = np.exp(log_softmax([cosine(CENTRES[y], other) for other in CENTRES]))
        rest = {"prototypes": likeness, "plain": np.ones(3) / 3, "none": np.eye(3)[y]}[method.options.soft_labels.name]
        return hardness * np.eye(3)[y] + (1 - hardness) * rest

    def expected(rows, class_hardness, contrast_hardness, temperature):
        entropy = contrast = 0
        for q, logits, y, w in zip(*rows, strict=True):
            entropy -= w * target(y, class_hardness) @ log_softmax(logits) / len(rows[0])
            cosines = [cosine(q, centre) / temperature for centre in CENTRES]
            contrast -= w * target(y, contrast_hardness) @ log_softmax(cosines) / len(rows[0])
        extra = {"contrast": 0.25 * contrast} if method.options.prototypes else {}
        return pytest.approx({"class": entropy, "box": 0.2, "mask": 0.3, "rpn": 0.3, **extra}, rel=1e-5)

    labelled, unlabelled = method.losses_of(a_pass(*TRUE), a_pass(*GUESSED))
    assert {name: float(loss) for name, loss in labelled.items()} == expected(TRUE, 1, 1, 0.5)
    assert {name: float(loss) for name, loss in unlabelled.items()} == expected(GUESSED, 0.95, 0.9, 0.8)


def test_the_bank_moves_only_the_classes_that_it_is_shown_and_masks_those_never_seen():
    bank = PrototypeBank(3, 2)
    bank.update(bank.totals(torch.tensor([[1.0, 0], [3, 0], [0, 1]]), torch.tensor([0, 0, 2])), 0.995)
    bank.update(bank.totals(torch.tensor([[4.0, 2]]), torch.tensor([0])), 0.995)
    torch.testing.assert_close(bank.centres, torch.tensor([[2.01, 0.01], [0, 0], [0, 1]]))
    assert bank.similarities()[:, 1].tolist() == [0, 1, 0]
    loss = bank.contrast_loss(torch.tensor([[0.0, 1], [1, 1]]), torch.eye(3)[[2, 1]], torch.ones(2), 1)
    assert float(loss) == pytest.approx(-log_softmax([cosine([0, 1], [2.01, 0.01]), 1])[1] / 2, rel=1e-5)


def test_the_pais_losses_follow_its_formulas():
    logits, teacher = torch.tensor([[1.0, 0], [0, 2]]), torch.tensor([[0, 5.0], [math.log(3), 0]])
    expected = (-log_softmax([1, 0])[0] - 0.25 * log_softmax([0, 2])[1]) / 1.25
    assert float(pais.class_loss(logits, torch.tensor([0, 1]), teacher)) == pytest.approx(expected)
    assert pais.mask_weights(np.array([1, 0.5])).tolist() == [2.5, 0.15625]
    expected = -0.25 * (0.6 * math.log(0.75) + 0.4 * math.log(0.25))
    assert float(pais.quality_loss(torch.tensor([math.log(3)]), torch.tensor([0.6]))) == pytest.approx(expected)


def test_the_teachers_move_when_their_papers_say():
    method = transferred()
    steps = [step for step in range(1, 3004) if method.teacher_momentum(step) == 0.9996]
    assert np.diff([0, *steps]).tolist() == [600, 533, 466, 400, 333, 267, 200, 134, 67, 1, 1, 1]
    guided = Guided(None, None, dataclasses.replace(PAPER.student, steps=100), PAPER.guided)
    assert [guided.teacher_momentum(step) for step in (13, 14, 15)] == [1, 0, 0.9996]


def test_the_rate_falls_each_epoch_or_as_in_the_authors_code():
    rates = [PAPER.student.rate_at(1387 * epoch) for epoch in range(3)]
    assert rates == pytest.approx([0.0005, 0.0005 * 0.95, 0.0005 * 0.95**2])
    theirs = dataclasses.replace(PAPER.student, epochs_per_decay=2)
    assert [round(math.log(theirs.rate_at(1387 * epoch) / 0.0005, 0.95)) for epoch in range(4)] == [0, 1, 1, 2]
    assert [PAPER.teacher.rate_at(step) for step in (0, 1000, 28_000)] == pytest.approx([2e-6, 0.002, 0.002])


def guesses(*detections):
    """Each is a name, a score, and rectangles of top, bottom, left and right."""
    masks = np.zeros((len(detections), 480, 640), bool)
    for mask, (_, _, *rectangles) in zip(masks, detections, strict=True):
        for top, bottom, left, right in rectangles:
            mask[top:bottom, left:right] = True
    classes, scores = (
        np.array([CATEGORIES.index(own[0]) for own in detections]),
        np.array([own[1] for own in detections]),
    )
    return Guesses(tight_boxes(masks), classes, scores, masks, np.empty((0, 4), np.float32))


def test_pseudo_labels_are_filtered_merged_and_weighted_by_confidence():
    labels = filter_and_merge(
        guesses(
            ("cushion", 1.0, (20, 40, 20, 60)),  # On the sofa, and its own object.
            ("sofa", 0.9, (0, 100, 0, 200)),
            ("bed", 0.8, (0, 100, 0, 220)),  # The same thing by another name.
            ("chair", 0.8, (200, 300, 0, 100), (300, 305, 110, 115)),  # With a speck.
            ("chair", 0.7, (210, 250, 10, 50)),  # Part of it.
            ("plant", 0.7, (400, 410, 0, 20)),  # Too small.
            ("towel", 0.7, (400, 410, 100, 300)),  # Too thin.
            ("stool", 0.7, (300, 320, 400, 420), (400, 420, 500, 520)),  # Too sparse.
            ("sink", 0.62, (0, 50, 500, 550)),
        )
    )
    assert [CATEGORIES[index] for index in labels.classes] == ["cushion", "sofa", "chair", "sink"]
    assert labels.boxes.tolist() == [[20, 20, 60, 40], [0, 0, 220, 100], [0, 200, 100, 300], [500, 0, 550, 50]]
    contested = 0.75 * math.exp(0.75) / (math.exp(0.75) + math.exp(0.5))
    assert labels.reliabilities == pytest.approx([1, contested, 0.5, 0.05])
    assert len(labels.doubts) == 3
    assert label_weights(np.array([0, 0.5]), 0, 10) == pytest.approx([0.3, 0.65])
    assert label_weights(np.array([0, 1]), 9, 10) == pytest.approx([0.85, 1])
    assert label_weights(np.array([0]), 0, 1) == pytest.approx([0.3])


def test_frames_without_a_pseudo_label_are_not_trained_as_background():
    method, (rgb, other) = transferred(), noise((96, 64), 2)
    method.teacher.model.roi_heads.box_predictor.cls_score.bias.data[-1] = 100
    batch = Batch([two_objects(rgb)], [Views(other, other, np.zeros((64, 96), bool))])
    losses = method.losses(batch, 0, np.random.default_rng(0))
    assert all((loss.item() == 0) == name.startswith("unlabelled") for name, loss in losses.items())


def test_holes_and_doubts_are_never_background():
    sample = two_objects(noise((96, 64), 1)[0])
    sample.holes[45:, :45] = True
    sample = dataclasses.replace(sample, doubts=np.float32([[30, 0, 48, 20]]))
    boxes = np.float32([[8, 10, 30, 40], [0, 46, 20, 64], [31, 0, 48, 22], [32, 25, 48, 50]])
    places, labels = choose(boxes, sample, Rule([0.5], False, 8, 0.5), np.random.default_rng(0))
    assert dict(zip(places, labels, strict=True)) == {0: 0, 3: BACKGROUND}


def test_weights_reach_their_own_regions_and_holes_add_no_mask_loss():
    network, (first, second) = random_network(), map(two_objects, noise((96, 64), 2))
    second = dataclasses.replace(second, weights=np.float32([0.4, 0.7]), holes=np.ones((64, 96), bool))
    true, guessed = forward(network, [[first], [second]], PAPER.student, np.random.default_rng(0))
    assert set(true.weights.tolist()) == {1} and (true.mask_losses > 0).all()
    assert dict(zip(guessed.classes.tolist(), guessed.weights.tolist(), strict=True)) == pytest.approx({3: 0.4, 6: 0.7})
    assert guessed.mask_losses.sum() == 0 and guessed.regions[:, 0].max() == 0


def test_a_warped_frame_is_labelled_as_the_real_one_is_and_has_no_black_band(frames):
    def sample_of(stream, number):
        return Feed([stream], [], PAPER.student, Diet(), (160, 120), 0).sample(number)

    def painted(sample):
        return (sample.masks * (sample.classes[:, None, None] + 1)).sum(0)

    source, target = (open_labelled(frames / "train" / name) for name in ("0.88", "0.28"))
    pairs = [(sample_of(Stream(source, (0.28, 0.28)), n), sample_of(Stream(target), n)) for n in range(12)]
    agree = np.concatenate([(painted(a) == painted(b))[~a.holes & (painted(a) > 0)] for a, b in pairs])
    assert agree.mean() > 0.85
    assert all(warped.holes[-30:].all() and warped.rgb[-30:].any(2).mean() > 0.9 for warped, _ in pairs)


@given(st.integers(0, 2**32))
def test_boxes_move_with_their_pixels(seed):
    rng, ids = np.random.default_rng(seed), np.zeros((120, 160), np.int16)
    ids[50:70, 60:100] = 1
    for affine in (
        augment.random_framing(ids.shape, (160, 120), True, 0.3, rng),
        augment.one_distortion((160, 120), rng),
    ):
        moved = tight_boxes((augment.move(ids, affine, (160, 120)) == 1)[None])
        np.testing.assert_allclose(
            augment.move_boxes(np.float32([[60, 50, 100, 70]]), affine, (160, 120)), moved, atol=1.5
        )


def test_calibration_finds_the_score_that_is_right_nine_times_in_ten():
    rng = np.random.default_rng(0)
    scores, classes = rng.uniform(0.2, 1, 40_000) ** 0.3, rng.integers(0, 2, 40_000)
    odds = scores / (1 - scores) * np.where(classes, 4, 1)  # Tables are right more often than they say.
    verdicts = list(zip(classes, scores, rng.random(len(scores)) < odds / (1 + odds), strict=True))
    thresholds = fit_thresholds(verdicts, ["chair", "dining table"])
    assert thresholds["dining table"] == pytest.approx(9 / 13, abs=0.02)
    assert thresholds["chair"] == pytest.approx(np.median([s for c, s, right in verdicts if right and not c]), abs=0.02)
