"""One step at 640x480, side by side with habitat-sim and SemExp on the same episodes and actions.

    python benchmarks/step_speed.py [--semexp CHECKOUT] [OVERRIDE ...]

habitat-sim is timed if it is installed. SemExp needs scikit-fmm and scikit-image.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from habitat_heightnav.plugin import HabitatAgent, load_config
from habitat_heightnav.plugin.plan import choose_episodes
from habitat_heightnav.plugin.stand_in import has_habitat_sim

SEMEXP_STEPS = 8  # Of each episode; its time does not depend on the step.


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def main():
    import habitat

    parser = argparse.ArgumentParser()
    parser.add_argument("--semexp", type=Path)
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("overrides", nargs="*")
    args = parser.parse_args()
    config = load_config(overrides=args.overrides)
    env, agent = habitat.Env(config), HabitatAgent(config)
    episodes = list(choose_episodes(env.episodes, args.episodes).values())

    seconds = {name: [] for name in ("embedded", "habitat-sim", "our agent", "ours", "SemExp")}
    walks, views = [], []
    for number, episode in enumerate([episodes[0], *episodes]):  # The first pass warms up.
        env.current_episode = episode
        observations, actions, first_views = env.reset(), [], []
        agent.reset()
        while not env.episode_over:
            before = sum(agent.core.seconds[stage] for stage in ("mapper", "policy", "planner")) * bool(actions)
            action, thinking = timed(agent.act, observations)
            mapping = sum(agent.core.seconds[stage] for stage in ("mapper", "policy", "planner")) - before
            observations, stepping = timed(env.step, action)
            actions.append(action["action"])
            if args.semexp and len(actions) <= SEMEXP_STEPS:
                first_views.append((agent.core.situation.frame, agent.core.situation.detections))
            if number:
                for name, value in (("embedded", stepping), ("our agent", thinking), ("ours", mapping)):
                    seconds[name].append(value)
        walks.append(actions)
        views.append(first_views)

    if has_habitat_sim():
        with habitat.Env(load_config(overrides=[*args.overrides, "heightnav/simulator=habitat_sim"])) as real:
            for episode, actions in zip(episodes, walks[1:], strict=True):
                real.current_episode = episode
                real.reset()
                seconds["habitat-sim"] += [timed(real.step, action)[1] for action in actions]
    if args.semexp:
        from semexp import SemExpMapAndPlan

        peer = SemExpMapAndPlan(args.semexp)
        for first_views in views[1:]:
            peer.reset()
            seconds["SemExp"] += [timed(peer.step, *view)[1] for view in first_views]

    ms = {name: 1000 * np.mean(values) if values else np.nan for name, values in seconds.items()}
    print(f"Means over {len(seconds['embedded'])} steps of {len(episodes)} episodes; nan means not run.")
    for work, ours, peer in (
        ("env step (peer: habitat-sim)", ms["embedded"], ms["habitat-sim"]),
        ("map, policy and plan (peer: SemExp's map and plan)", ms["ours"], ms["SemExp"]),
        ("whole step (peer: both)", ms["embedded"] + ms["our agent"], ms["habitat-sim"] + ms["SemExp"]),
    ):
        print(f"{work}: ours {ours:.2f} ms, peer {peer:.1f} ms, ratio {peer / ours:.1f}")


if __name__ == "__main__":
    main()
