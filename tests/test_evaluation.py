import json
import random
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import imageio.v3 as imageio
import pytest
from running import SMALL, TWO_HOUSES, command, data_in, rows_in, run, summary_in
from scenes import write_flat

from habitat_heightnav.plugin import load_config
from habitat_heightnav.plugin.evaluation.episodes import choose_episodes, episode_key
from habitat_heightnav.plugin.stand_in import has_habitat_sim


def episode(scene, x, episode_id="0"):
    return SimpleNamespace(
        scene_id=f"a/{scene}.basis.glb",
        start_position=[x, 0, 0],
        start_rotation=[0, 0, 0, 1],
        object_category="bed",
        episode_id=episode_id,
    )


def test_the_command_writes_rows_a_summary_scalars_and_videos(flat):
    out = Path("résultats (1)")
    unquoted = [
        f"heightnav.out={out}",
        f"habitat.dataset.scenes_dir={flat}/scenes",
        f"habitat.dataset.data_path={flat}/episodes/{{split}}/{{split}}.json.gz",
    ]
    done = command(
        "eval",
        "--config-name=heightnav/objectnav",
        *unquoted,
        *SMALL,
        "heightnav.camera.height_m=0.28",
        "habitat_baselines.eval.video_option=[disk]",
    )
    rows, summary = rows_in(out), summary_in(out)
    assert {
        (row["scene"], row["success"], row["failure"], row["lens_height_m"], row["lens_above_navmesh_m"])
        for row in rows
    } == {("flat", 1, None, 0.28, 0.081)}
    assert (summary["episodes"], summary["excluded"], summary["success"]) == (3, 1, 1)
    assert summary["spl"] == pytest.approx(sum(row["spl"] for row in rows) / 3)
    assert list(summary["ms_per_step"]) == ["simulator", "segmenter", "mapper", "policy", "planner", "total"]
    assert min(summary["ms_per_step"].values()) > 0
    assert "flat:3 (bed): its goal cannot be reached" in done.stderr
    assert (
        "Average episode spl" in done.stderr
        and "SR=1.000" in done.stderr
        and "frontier_greedy + ground_truth" in done.stdout
    )
    assert any(b"eval_metrics/spl" in path.read_bytes() for path in (out / "tensorboard").iterdir())
    assert sorted(len(imageio.imread(path)) for path in (out / "videos").iterdir()) == sorted(
        row["steps"] for row in rows
    )
    assert {path.name for path in Path().iterdir()} == {"flat", out.name}


def test_rows_are_the_same_for_any_env_count_or_sharding():
    settings = [
        TWO_HOUSES,
        "heightnav.episodes=5",
        "heightnav.segmenter.name=parts.Flaky",
        "habitat.environment.max_episode_steps=120",
    ]
    for envs in (1, 2, 4):
        run(*settings, f"habitat_baselines.num_environments={envs}", out=f"envs{envs}")
    for shard in ("3/3", "1/3", "2/3"):
        assert not Path("shards/summary.json").exists()
        run(*settings, f"heightnav.shard={shard}", out="shards")
    assert len({Path(out, "episodes.jsonl").read_bytes() for out in ("envs1", "envs2", "envs4", "shards")}) == 1
    assert len({row["key"] for row in rows_in("shards")}) == 5
    assert run(*settings, "habitat.seed=1", out="seed") != rows_in("envs1")


def test_the_episode_list_is_spread_over_scenes_whatever_the_files_order():
    episodes = [episode(scene, x) for scene in "abcd" for x in range(10)]
    chosen = choose_episodes(episodes, 12)
    assert set(Counter(e.scene_id for e in chosen.values()).values()) == {3}
    assert list(choose_episodes(random.Random(0).sample(episodes * 2, 80), 12)) == list(chosen)
    assert list(choose_episodes(episodes, -1))[:12] == list(chosen)
    assert len(choose_episodes(episodes * 2, -1)) == len(choose_episodes(episodes, 99)) == 40


def test_keys_ignore_episode_ids():
    assert episode_key(episode("a", 1, "0")) == episode_key(episode("a", 1, "9"))
    assert len({episode_key(episode("a", 1)), episode_key(episode("b", 1)), episode_key(episode("a", 2))}) == 3


@pytest.mark.parametrize("key", ["habitat.dataset.split", "habitat_baselines.eval.split"])
def test_either_split_key_chooses_the_split(flat, key):
    (flat / "episodes/val/val.json.gz").unlink()
    run(*data_in(flat), f"{key}=test", "heightnav/policy=oracle")
    assert summary_in("run")["protocol"]["split"] == "test"


def test_a_checkpoints_height_cannot_replace_the_one_asked_for(flat):
    from habitat_baselines.rl.ppo.ppo_trainer import PPOTrainer

    asked = load_config(overrides=[*data_in(flat), *SMALL, "heightnav.out=run", "heightnav.camera.height_m=0.28"])
    trainer = PPOTrainer(asked)
    trainer._get_resume_state_config_or_new_config = lambda _: load_config(
        overrides=[*data_in(flat), *SMALL, "heightnav.out=run"]
    )
    with pytest.raises(SystemExit, match=r"lens was 0\.88 m above the floor"):
        trainer.eval()
    assert not Path("run/episodes.jsonl").exists()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("heightnav.camera.height_m=0", "height_m must be from"),
        ("heightnav.camera.height_m=-1", "height_m must be from"),
        ("heightnav.camera.height_m=28", "28 cm is 0.28"),
        ("heightnav.camera.height_m=nan", "height_m must be from"),
        ("heightnav.camera.above=ceiling", "floor or navmesh"),
        ("habitat.simulator.forward_step_size=25", "forward_step_size must be from"),
        ("habitat.simulator.agents.main_agent.sim_sensors.depth_sensor.max_depth=5000", "max_depth must be from"),
        ("heightnav.episodes=0", "at least 1"),
        ("heightnav.shard=3/2", "like 2/4"),
        ("heightnav.segmenter.name=nope", "choose from"),
        ("heightnav.segmenter.name=parts.Nope", "cannot import"),
        ("heightnav.segmenter.name=parts.FromFile", "missing a required argument"),
        ("heightnav.segmenter.name=parts.OnlyChairs", "no category for the goals bed, sofa, tv_monitor"),
        ("habitat.dataset.split=train", "train.json.gz is missing"),
        ("habitat.dataset.scenes_dir=nowhere", "flat.basis.glb is missing"),
        ("habitat.simulator.habitat_sim_v0.allow_sliding=true", "no sliding"),
        pytest.param(
            "heightnav/simulator=habitat_sim",
            "not installed",
            marks=pytest.mark.skipif(has_habitat_sim(), reason="it is"),
        ),
    ],
)
def test_bad_settings_get_one_line_before_any_episode(flat, override, message):
    with pytest.raises(SystemExit, match=message) as stop:
        run(*data_in(flat), override)
    assert "\n" not in str(stop.value) and not Path("run/run.json").exists()


@pytest.mark.parametrize("name", ["episodes/val/val.json.gz", "scenes/flat.basis.glb", "scenes/flat.semantic.glb"])
def test_a_truncated_file_is_named(flat, name):
    (flat / name).write_bytes((flat / name).read_bytes()[:300])
    with pytest.raises(SystemExit, match=f"{name} is truncated"):
        run(*data_in(flat))


def test_the_command_prints_one_line_for_bad_input():
    done = command("eval", "heightnav.camera.height_m=28", check=False)
    assert done.returncode == 1 and done.stderr.startswith("error: ") and done.stderr.count("\n") == 1
    done = command("eval", "heightnav/policy=nope", check=False)
    assert done.returncode == 1 and "frontier_greedy" in done.stderr


@pytest.mark.parametrize("name", ["flat.semantic.txt", "flat.scene_dataset_config.json"])
def test_ground_truth_needs_annotations_and_other_segmenters_do_not(flat, name):
    path = flat / "scenes" / name
    path.write_text("{}") if name.endswith("json") else path.unlink()
    with pytest.raises(SystemExit, match=r"no annotations.*flat\.semantic\.glb.*scene_dataset_config"):
        run(*data_in(flat))
    rows = run(*data_in(flat), "heightnav.segmenter.name=parts.Blind", "habitat.environment.max_episode_steps=5")
    assert {row["failure"] for row in rows} == {"unknown"}


def script(actions):
    return ["heightnav.policy.name=parts.Scripted", f"+heightnav.policy.options.actions='{actions}'"]


@pytest.mark.parametrize(
    ("goal", "settings", "failure"),
    [
        ("sofa", script("0"), "false_stop"),
        ("sofa", script("111110"), "stopped_short"),
        ("sofa", [*script("111110"), "heightnav.segmenter.name=parts.Blind"], "false_stop"),
        ("sofa", [*script("1" * 60), "heightnav.segmenter.name=parts.Blind"], "never_detected"),
        ("sofa", script("1" * 60), "not_reached"),
        ("sofa", script("222" + "1" * 57), "stuck"),
        ("tv_monitor", script("1" * 60), "never_in_view"),
        ("sofa", ["heightnav.segmenter.name=parts.SeesSofasEverywhere"], "false_stop"),
    ],
)
def test_failures_are_told_apart(tmp_path, goal, settings, failure):
    flat = write_flat(tmp_path / "flat", [(goal, 1, 1.2)])
    (row,) = run(*data_in(flat), *settings, "habitat.environment.max_episode_steps=60")
    assert (row["success"], row["failure"]) == (0, failure)


def test_a_segmenters_exception_stops_the_run_and_a_rerun_completes_it(flat):
    settings = [*data_in(flat), "heightnav.segmenter.name=parts.FailsWhileAFileExists"]
    Path("broken").touch()
    with pytest.raises(SystemExit, match=r"(?s)episode flat:\d.*not scored.*ZeroDivisionError: my own bug"):
        run(*settings)
    assert [row["success"] for row in rows_in("run")] == [1] and not Path("run/summary.json").exists()
    Path("broken").unlink()
    assert run(*settings) == run(*settings, out="unbroken")


def test_a_dead_worker_stops_the_run_and_scores_nothing(flat):
    with pytest.raises(SystemExit, match=r"worker died in episode flat:\d"):
        run(*data_in(flat), "heightnav.segmenter.name=parts.KillsWorkers", "habitat_baselines.num_environments=2")
    assert not Path("run/episodes.jsonl").exists()


def test_slurms_signal_stops_the_run(flat):
    from habitat_baselines.rl.ddppo.ddp_utils import EXIT

    EXIT.set()
    try:
        with pytest.raises(SystemExit, match="stopped by a signal"):
            run(*data_in(flat))
    finally:
        EXIT.clear()


def test_resuming_with_other_settings_or_weights_is_refused(flat):
    Path("w").write_text("one")
    settings = [
        *data_in(flat),
        "heightnav.segmenter.name=parts.FromFile",
        "+heightnav.segmenter.options.path=w",
        "heightnav/policy=oracle",
    ]
    before = run(*settings)
    assert json.loads(Path("run/run.json").read_text())["thresholds"] == {"score": 0.9}
    with pytest.raises(SystemExit, match=r"camera\.height_m: 0\.88 vs 0\.28"):
        run(*settings, "heightnav.camera.height_m=0.28")
    with pytest.raises(SystemExit, match=r"episodes\.count: 4 vs 2"):
        run(*settings, "heightnav.episodes=2")
    assert run(*settings, "habitat_baselines.num_environments=1", "habitat_baselines.video_fps=3") == before
    Path("w").write_text("two")
    with pytest.raises(SystemExit, match="weights"):
        run(*settings)
    assert rows_in("run") == before


def test_a_segmenter_registers_by_entry_point(flat, tmp_path, monkeypatch):
    info = tmp_path / "site" / "mine-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[habitat_heightnav.segmenters]\nmine = parts:Flaky\nunused = not_installed:X\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(info.parent), prepend=":")
    command("eval", *data_in(flat), *SMALL, "heightnav/segmenter=mine", "habitat_baselines.num_environments=2")
    assert summary_in("runs/frontier_greedy-mine-depth-0.88m")["method"]["segmenter"] == "mine"
