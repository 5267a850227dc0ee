import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from running import TWO_HOUSES, heightnav, run

from habitat_heightnav.agents.networks.models import Model
from habitat_heightnav.agents.networks.window import EXPLORED
from habitat_heightnav.core.categories import category_index
from habitat_heightnav.plugin.ppo import Learner
from habitat_heightnav.training import progress
from habitat_heightnav.training.policies import predict, reinforce
from habitat_heightnav.training.policies.floor_plans import OPAQUE, SOLID, FloorPlan, load_plans
from habitat_heightnav.training.policies.settings import load_settings

SMALL = load_settings("small")
TINY = [
    "habitat.dataset.content_scenes=[train000]", "views=100",
    *(f"{name}.ppo.{key}" for name in ("semexp", "frontier") for key in ("steps=800", "envs=4", "rollout=2")),
    "peanut.episodes=3", "peanut.snapshots=3", "peanut.steps=4", "peanut.batch=4",
]  # fmt: skip


def corridor():
    """16 m long, with a bed at one end."""
    cells = np.pad(np.zeros((320, 40), np.int32), 3, constant_values=SOLID | OPAQUE)
    in_reach, bed = np.zeros_like(cells), 1 << category_index("bed")
    cells[3:20, 3:-3], in_reach[3:38] = SOLID | bed, bed
    return [FloorPlan(cells, in_reach)]


def weights_in(path):
    return torch.load(path)["state_dict"]


def test_an_interrupted_training_resumes_to_the_same_weights_and_they_navigate(monkeypatch):
    monkeypatch.setattr(reinforce, "_UPDATES_PER_BLOCK", 2)
    monkeypatch.setattr(predict, "_STEPS_PER_BLOCK", 2)
    policies, save = ["semexp", "frontier", "peanut"], progress.save
    heightnav("train", *policies, *TINY, "--out", "whole")
    (plans,) = Path("whole/stages").glob("plans-*")
    (plan,) = load_plans(plans)
    assert 40 < np.count_nonzero(plan.cells & SOLID == 0) * 0.05**2 < 300 and plan.in_reach.any()

    def save_and_die(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    os.makedirs("cut/stages")
    plans.rename(Path("cut/stages") / plans.name)
    for policy in policies:
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(progress, "save", save_and_die)
            heightnav("train", policy, *TINY, "--out", "cut")
        assert not Path(f"cut/{policy}.pth").exists()
        heightnav("train", policy, *TINY, "--out", "cut")
        heightnav("train", policy, *TINY, f"{policy}{'' if policy == 'peanut' else '.ppo'}.steps=0", "--out", "start")
        whole, cut, start = (weights_in(f"{folder}/{policy}.pth") for folder in ("whole", "cut", "start"))
        assert all(torch.equal(whole[name], cut[name]) for name in whole)
        assert not all(torch.equal(whole[name], start[name]) for name in whole)
    settings = ["heightnav/policy=frontier", "heightnav.policy_weights=cut", "heightnav.episodes=1"]
    assert run(TWO_HOUSES, *settings, "habitat.environment.max_episode_steps=40")[0]["steps"] > 0


def test_the_rewards_add_up_to_the_published_ones():
    env = reinforce.GoalEnv(Model.untrained("semexp", SMALL.semexp.design), corridor(), np.random.default_rng(3))
    walk, rng, total, ended = env.walk, np.random.default_rng(0), 0.0, False
    explored_at_first = walk.map.explored.sum()
    while not ended:
        reward, ended = env.step(rng.normal(size=2) * 2)
        total += reward
    gained_m2 = (walk.map.explored.sum() - explored_at_first) * 0.05**2
    assert walk.found and walk.shortest_m > 2
    assert total == pytest.approx(0.1 * walk.shortest_m + 0.02 * gained_m2, abs=1e-4)


def test_the_predictor_is_taught_only_what_is_still_unseen():
    layers = np.array(list(predict.snapshots(SMALL.peanut, corridor(), np.random.default_rng(1))))
    bed = SMALL.peanut.design.targets.index("bed")
    assert layers.shape == (12, 4 + 12 + 6, 64, 64)
    assert layers[:, -6 + bed].any() and layers[:, -6:].sum() == layers[:, -6 + bed].sum()
    assert layers[0, EXPLORED].sum() < layers[-1, EXPLORED].sum()


@pytest.mark.parametrize("policy", ["semexp", "frontier"])
def test_ppo_learns_an_action_that_depends_on_the_target(policy):
    torch.manual_seed(0)
    network = Model.untrained(policy, replace(SMALL.semexp.design, side_px=8)).network
    ppo = replace(SMALL.semexp.ppo, envs=16, rollout=4, minibatches=2)
    blank = {
        "map": np.zeros((20, 8, 8), np.uint8),
        "heading": np.array([0]),
        "filled": np.array([1, 1, 1, 0], np.uint8),
    }
    seen, targets = [{**blank, "target": np.array([env % 2])} for env in range(16)], np.arange(16) % 2
    learner = Learner(network, ppo, seen[0])
    learner.begin(seen)
    for _ in range(20):
        for _ in range(ppo.rollout):
            actions = learner.act()[:, 0]
            assert policy == "semexp" or actions.max() < 3
            right = (actions > 0) == targets
            learner.record(seen, right.tolist(), [True] * 16)
        learner.update(ppo.rate)
    assert right.mean() > 0.8


def test_the_paper_preset_takes_a_step():
    ppo = [f"frontier.ppo.{key}" for key in ("steps=1", "envs=2", "rollout=1", "minibatches=1", "epochs=1")]
    peanut = [f"peanut.{key}" for key in ("episodes=1", "snapshots=1", "steps=1", "batch=2", "design.side_px=64")]
    heightnav("train", "frontier", "peanut", "--preset", "paper", *TINY[:2], *ppo, *peanut)
    assert weights_in("runs/weights/frontier.pth")["network.linear1.weight"].shape == (256, 7216)
    assert weights_in("runs/weights/peanut.pth")["backbone.stem.1.num_batches_tracked"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["seeker"], "uses peanut's network"),
        (["semexp", "lower_bound"], "separate commands"),
        (["semexp", "--heights", "0.28"], "--heights is not for policies"),
        (["lower_bound", "--config-name", "heightnav/objectnav"], "is not for segmenters"),
        (["semexp", "semexp.ppo.stepz=3"], "stepz"),
        (["semexp", "semexp.ppo.envs=2"], "minibatches"),
        (["semexp", "semexp.design.layers.widths=[4]"], "does not describe a network"),
    ],
)
def test_mistakes_are_refused_before_any_work(arguments, message):
    with pytest.raises(SystemExit, match=message):
        heightnav("train", *arguments)
    assert not Path("runs").exists()
