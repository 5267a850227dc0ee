"""The policies' files: ours, and the authors' as they document them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from driving import drive
from running import TWO_HOUSES, run
from scenes import FLAT

from habitat_heightnav.agents.networks.models import SHIPPED_FOLDER, Model, load_model
from habitat_heightnav.agents.published.frontier import Frontier
from habitat_heightnav.agents.published.peanut import Peanut
from habitat_heightnav.agents.published.semexp import SemExp
from habitat_heightnav.core.errors import HeightnavError
from habitat_heightnav.core.files import GENERATOR_VERSION
from habitat_heightnav.core.geometry import Pose
from habitat_heightnav.plugin import load_config
from habitat_heightnav.plugin.policy import part_maker
from habitat_heightnav.training.policies.settings import load_settings

TRUNK = {
    "network.main.1": (32, 24, 3, 3), "network.main.4": (64, 32, 3, 3), "network.main.7": (128, 64, 3, 3),
    "network.main.10": (64, 128, 3, 3), "network.main.12": (32, 64, 3, 3), "network.linear1": (256, 7216),
    "network.linear2": (256, 256), "network.critic_linear": (1, 256),
}  # fmt: skip
EMBEDDINGS = {"network.orientation_emb.weight": (72, 8), "network.goal_emb.weight": (16, 8)}


def documented(layers, others):
    shapes = {**{f"{name}.weight": shape for name, shape in layers.items()}, **EMBEDDINGS, **others}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    return {name: torch.randn(shape) / 50 for name, shape in shapes.items()}


def test_the_documented_checkpoints_of_semexp_and_frontier_load_and_drive():
    torch.save(documented({**TRUNK, "dist.fc_mean": (2, 256)}, {"dist.logstd._bias": (2, 1)}), "sem_exp.pth")
    torch.save(documented({**TRUNK, "linear": (4, 256)}, {}), "model_f_p_iam.pth")
    for policy in (SemExp, Frontier):
        assert drive(FLAT, Pose(1, 3.7, 0), "sofa", 0.88, policy=lambda own=policy: own(weights=".")).stopped_at
    with pytest.raises(HeightnavError, match="does not fit frontier's network"):
        Frontier(weights="sem_exp.pth")


def test_the_published_predictor_has_the_documented_layers_and_loads_from_its_checkpoint():
    weights = Model.untrained("peanut", load_settings("paper").peanut.design).network.state_dict()
    expected = {
        "backbone.stem.0.weight": (32, 14, 3, 3), "backbone.stem.3.weight": (32, 32, 3, 3),
        "backbone.stem.6.weight": (64, 32, 3, 3), "backbone.stem.7.running_var": (64,),
        "backbone.layer1.0.downsample.0.weight": (256, 64, 1, 1), "backbone.layer3.5.conv2.weight": (256, 256, 3, 3),
        "backbone.layer4.2.bn3.bias": (2048,), "decode_head.psp_modules.3.1.conv.weight": (512, 2048, 1, 1),
        "decode_head.bottleneck.conv.weight": (512, 4096, 3, 3), "decode_head.bottleneck.bn.weight": (512,),
        "decode_head.conv_seg.weight": (6, 512, 1, 1), "auxiliary_head.convs.0.conv.weight": (256, 1024, 3, 3),
        "auxiliary_head.conv_seg.bias": (6,),
    }  # fmt: skip
    assert {name: weights[name].shape for name in expected} == expected
    torch.save({"meta": {"iter": 60000}, "state_dict": weights}, "pred_model_wts.pth")
    model = load_model("peanut", Peanut(weights=".").weight_files[0])
    assert model(np.zeros((14, 64, 64), np.uint8))[0].shape == (1, 6, 64, 64)


@pytest.mark.parametrize("policy", ["semexp", "frontier", "peanut"])
def test_outputs_equal_those_of_the_authors_classes(policy):
    """HEIGHTNAV_SEMEXP and so on name checkouts of their repositories. PEANUT's needs mmcv 1.6."""
    if not (checkout := os.environ.get(f"HEIGHTNAV_{policy.upper()}")):
        pytest.skip(f"HEIGHTNAV_{policy.upper()} is not set")
    subprocess.run([sys.executable, Path(__file__).with_name("authors.py"), policy, checkout], check=True)
    seen, theirs = torch.load("example.pth")
    ours = load_model(policy, Path("theirs.pth")).network(seen)
    if policy != "peanut":
        ours = (ours[0].mean, ours[0].stddev, ours[1]) if policy == "semexp" else (ours[0].probs, ours[1])
    for own, expected in zip(ours, theirs, strict=True):
        assert expected.std() > 1e-3
        torch.testing.assert_close(own.view_as(expected), expected, rtol=1e-3, atol=1e-4 * expected.abs().max().item())


def test_each_shipped_policy_says_how_it_was_made():
    for policy in ("semexp", "peanut", "frontier"):
        card = json.loads(torch.load(SHIPPED_FOLDER / f"{policy}.pth")["heightnav"])
        assert (card["command"], card["house_generator"]) == (
            f"heightnav train {policy} --preset=small",
            GENERATOR_VERSION,
        )
        assert (
            load_model(policy, SHIPPED_FOLDER / f"{policy}.pth").design
            == getattr(load_settings("small"), policy).design
        )


def test_wrong_files_are_named():
    Path("cut.pth").write_bytes((SHIPPED_FOLDER / "semexp.pth").read_bytes()[:999])
    torch.save({"heightnav": json.dumps({"format_version": 2})}, "newer.pth")
    for weights, message in (
        ("cut.pth", "damaged"),
        ("newer.pth", "format version 2"),
        (SHIPPED_FOLDER / "frontier.pth", "holds frontier, not semexp"),
        (".", "heightnav train semexp"),
    ):
        with pytest.raises(HeightnavError, match=message):
            SemExp(weights=weights)


def test_hm3d_does_not_fall_back_on_the_small_weights():
    with pytest.raises(HeightnavError, match="policy_weights"):
        part_maker(load_config("heightnav/objectnav_hm3d", ["heightnav/policy=peanut"]).heightnav, "policy")()


def test_a_run_is_not_resumed_with_other_weights():
    settings = [TWO_HOUSES, "heightnav/policy=semexp", "heightnav.policy_weights=semexp.pth", "heightnav.episodes=1"]
    for seed in (0, 1):
        torch.manual_seed(seed)
        Model.untrained("semexp", load_settings("small").semexp.design).save(Path("semexp.pth"))
        if not seed:
            run(*settings, "habitat.environment.max_episode_steps=5")
    with pytest.raises(SystemExit, match=r"other settings.*weights"):
        run(*settings, "habitat.environment.max_episode_steps=5")
