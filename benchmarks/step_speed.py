"""One step at 640x480, side by side with habitat-sim and SemExp on the same episodes.

    python benchmarks/step_speed.py [--semexp CHECKOUT] [--policies NAME,NAME] [OVERRIDE ...]

Our whole step is the wall time of an evaluation over its steps, so it includes loading scenes and storing rows.
habitat-sim is timed if it is installed, on the first policy's actions. SemExp needs scikit-fmm and scikit-image.
"""

import argparse
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from showing import show

from habitat_heightnav.plugin import HabitatAgent, load_config
from habitat_heightnav.plugin.evaluation.episodes import EpisodeList
from habitat_heightnav.plugin.evaluation.run import evaluate
from habitat_heightnav.plugin.stand_in import has_habitat_sim
from habitat_heightnav.results.store import Run

SEMEXP_STEPS = 8  # Of each episode; its time does not depend on the step.


def milliseconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - start)


def ours(overrides):
    """The rows, then the milliseconds of an env step, of map, policy and plan, and of a whole step."""
    with tempfile.TemporaryDirectory() as out, redirect_stdout(sys.stderr):
        wall_ms = milliseconds(evaluate, load_config(overrides=[*overrides, f"heightnav.out={out}"]))
        rows, ms = Run(Path(out)).rows(), Run(Path(out)).summarise()["ms_per_step"]
    steps = sum(row["steps"] for row in rows)
    return rows, (ms["simulator"], ms["mapper"] + ms["policy"] + ms["planner"], wall_ms / steps)


def started(config, rows):
    """For each row, an env at the start of its episode, and the first observations."""
    import habitat

    episodes = EpisodeList.load(config).episodes
    with habitat.Env(config) as env:
        for row in rows:
            env.current_episode = episodes[row["key"]]
            yield row, env, env.reset()


def habitat_sim_ms(overrides, rows):
    config = load_config(overrides=[*overrides, "heightnav/simulator=habitat_sim"])
    return np.mean(
        [milliseconds(env.step, int(action)) for row, env, _ in started(config, rows) for action in row["actions"]]
    )


def semexp_ms(checkout, overrides, rows):
    from semexp import SemExpMapAndPlan

    config, peer, times = load_config(overrides=overrides), SemExpMapAndPlan(checkout), []
    agent = HabitatAgent(config)
    for _, env, observations in started(config, rows):
        agent.reset()
        peer.reset()
        for _ in range(SEMEXP_STEPS):
            if not env.episode_over:
                action, now = agent.act(observations), agent.core.situation
                times.append(milliseconds(peer.step, now.frame, now.detections))
                observations = env.step(action)
    return np.mean(times)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--semexp", type=Path)
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--policies", default="frontier_greedy,semexp,peanut,frontier,seeker")
    parser.add_argument("overrides", nargs="*")
    args = parser.parse_args()
    overrides, results = [*args.overrides, f"heightnav.episodes={args.episodes}"], {}
    for name in args.policies.split(","):
        ours([*overrides, f"heightnav/policy={name}", "heightnav.episodes=1"])  # Warms up.
        results[name] = ours([*overrides, f"heightnav/policy={name}"])
    rows = next(iter(results.values()))[0]
    peers = [
        habitat_sim_ms(overrides, rows) if has_habitat_sim() else np.nan,
        semexp_ms(args.semexp, overrides, rows) if args.semexp else np.nan,
    ]
    peers.append(sum(peers))
    table = [["habitat-sim, SemExp, and both", *(f"{ms:.1f}" for ms in peers)]] + [
        [name, *(f"{ms:.2f} ({peer / ms:.1f}x)" for ms, peer in zip(own, peers, strict=True))]
        for name, (_, own) in results.items()
    ]
    show("Milliseconds; nan means not run", ["", "Env step", "Map, policy and plan", "Whole step"], table)


if __name__ == "__main__":
    main()
