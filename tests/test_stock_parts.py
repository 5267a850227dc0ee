"""habitat-baselines' own policy, trainer, evaluator and env factory with our parts."""

import logging
import re
from pathlib import Path

import pytest
from running import SMALL, command, data_in, rows_in, run
from scenes import write_flat

from habitat_heightnav.plugin import load_config
from habitat_heightnav.plugin.evaluation.run import evaluate


@pytest.fixture
def averages(caplog):
    from habitat import logger

    logger.addHandler(caplog.handler)
    logger.setLevel(logging.INFO)
    logger._cache.clear()
    yield lambda: {name: float(value) for name, value in re.findall(r"Average episode (\S+): (\S+)", caplog.text)}
    logger.removeHandler(caplog.handler)


def test_stock_ppo_trains_and_is_evaluated_at_two_heights(tmp_path, averages, monkeypatch):
    flat = write_flat(tmp_path / "flat", [("sofa", 1, 1.2), ("tv_monitor", 2, 1.8)])
    small = [
        *data_in(flat),
        "heightnav.camera.width_px=64",
        "heightnav.camera.height_px=64",
        "habitat.environment.max_episode_steps=20",
    ]
    training = ["evaluate=false", "num_updates=2", "num_checkpoints=1", "rl.ppo.num_steps=8"]
    command("eval", "--config-name=heightnav/ppo", *small, *(f"habitat_baselines.{key}" for key in training))
    checkpoint = Path("runs/ppo/checkpoints/latest.pth")
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    import torch

    first_layer = torch.load(checkpoint)["state_dict"]["net.visual_encoder.backbone.conv1.0.weight"]
    assert first_layer.shape[1] == 3 + 1 + 24
    for height_m in (0.28, 0.88):
        loading = ["eval.should_load_ckpt=true", f"eval_ckpt_path_dir={checkpoint}", "test_episode_count=2"]
        evaluate(
            load_config(
                "heightnav/ppo",
                [*small, f"heightnav.camera.height_m={height_m}", *(f"habitat_baselines.{key}" for key in loading)],
            )
        )
        assert averages()["distance_to_goal"] > 0


def test_our_policy_keeps_each_map_with_its_env_when_the_stock_evaluator_pauses_env_0(tmp_path):
    import torch
    from habitat_baselines.rl.ppo.evaluator import pause_envs
    from running import make_env

    from habitat_heightnav.plugin.policy import HeightnavPolicy

    flat = write_flat(tmp_path / "flat")
    overrides = [*data_in(flat), *SMALL]
    with make_env(*overrides) as env:
        first, second = env.reset(), env.reset()
    batch = {key: torch.stack([torch.as_tensor(first[key]), torch.as_tensor(second[key])]) for key in first}
    policy, masks = HeightnavPolicy(load_config(overrides=overrides), None), torch.zeros(2, 1, dtype=torch.bool)
    states = policy.act(batch, torch.zeros(2, 1), None, masks).rnn_hidden_states
    envs = type("Envs", (), {"num_envs": 2, "pause_at": lambda self, index: None})()
    _, states, masks, _, _, batch, _ = pause_envs([0], envs, states, ~masks, states, states, batch, None)
    before = {env_id: policy.agent(env_id).core.situation for env_id in (1, 2)}
    policy.act(batch, states, None, masks)
    assert policy.agent(1).core.situation is before[1]
    assert policy.agent(2).core.situation is not before[2] and policy.agent(2).core.situation.target == "tv_monitor"


def test_our_policy_scores_the_same_under_the_stock_evaluator(tmp_path, averages):
    flat = write_flat(tmp_path / "flat", [("sofa", 1, 1.2), ("tv_monitor", 2, 1.8)])
    stock = [
        "habitat_baselines.evaluator._target_=habitat_baselines.rl.ppo.habitat_evaluator.HabitatEvaluator",
        "habitat_baselines.vector_env_factory._target_=habitat_baselines.common.HabitatVectorEnvFactory",
    ]
    rows = run(*data_in(flat))
    evaluate(load_config(overrides=[*data_in(flat), *SMALL, *stock]))
    assert "reward" in averages()
    assert averages()["spl"] == pytest.approx(sum(row["spl"] for row in rows) / 2, abs=1e-3)


def test_hydras_joblib_launcher_runs_env_workers(flat):
    sweep = ["--multirun", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "heightnav.camera.height_m=0.28,0.48"]
    command("eval", *sweep, *data_in(flat), *SMALL, "heightnav/policy=oracle", "habitat_baselines.num_environments=2")
    for height_m in (0.28, 0.48):
        assert {row["lens_height_m"] for row in rows_in(f"runs/oracle-ground_truth-depth-{height_m}m")} == {height_m}
