"""One step at 640x480, side by side with habitat-sim and SemExp on the same episodes.

    python benchmarks/step_speed.py [--semexp CHECKOUT] [--policies NAME,NAME] [OVERRIDE ...]

habitat-sim is timed if it is installed, on the first policy's actions. SemExp needs scikit-fmm and scikit-image.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from habitat_heightnav.plugin import HabitatAgent, load_config
from habitat_heightnav.plugin.episodes import choose_episodes
from habitat_heightnav.plugin.stand_in import has_habitat_sim

SEMEXP_STEPS = 8  # Of each episode; its time does not depend on the step.


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def play(env, agent, episode, seconds):
    """Adds each step's times to `seconds`, and returns the actions and the first views."""
    env.current_episode = episode
    observations, actions, views = env.reset(), [], []
    agent.reset()
    while not env.episode_over:
        action, thinking = timed(agent.act, observations)
        observations, stepping = timed(env.step, action)
        seconds["env"].append(stepping)
        seconds["agent"].append(thinking)
        actions.append(action["action"])
        if len(actions) <= SEMEXP_STEPS:
            views.append((agent.core.situation.frame, agent.core.situation.detections))
    seconds["map"] += [
        sum(agent.core.seconds[stage] for stage in ("mapper", "policy", "planner")) / len(actions)
    ] * len(actions)
    return actions, views


def main():
    import habitat

    parser = argparse.ArgumentParser()
    parser.add_argument("--semexp", type=Path)
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--policies", default="frontier_greedy,semexp,peanut,frontier,seeker")
    parser.add_argument("overrides", nargs="*")
    args = parser.parse_args()
    env = habitat.Env(load_config(overrides=args.overrides))
    episodes = list(choose_episodes(env.episodes, args.episodes).values())

    ours, plays, peers = {}, [], defaultdict(list)
    for name in args.policies.split(","):
        agent, ours[name] = (
            HabitatAgent(load_config(overrides=[f"heightnav/policy={name}", *args.overrides])),
            defaultdict(list),
        )
        play(env, agent, episodes[0], defaultdict(list))  # Warms up.
        played = [play(env, agent, episode, ours[name]) for episode in episodes]
        plays = plays or played

    if has_habitat_sim():
        with habitat.Env(load_config(overrides=[*args.overrides, "heightnav/simulator=habitat_sim"])) as real:
            for episode, (actions, _) in zip(episodes, plays, strict=True):
                real.current_episode = episode
                real.reset()
                peers["env"] += [timed(real.step, action)[1] for action in actions]
    if args.semexp:
        from semexp import SemExpMapAndPlan

        peer = SemExpMapAndPlan(args.semexp)
        for _, views in plays:
            peer.reset()
            peers["map"] += [timed(peer.step, *view)[1] for view in views]

    def ms(seconds, *parts):
        return sum(1000 * np.mean(seconds[part]) if seconds[part] else np.nan for part in parts)

    print(f"Means over the steps of {len(episodes)} episodes; nan means not run.")
    for name, own in ours.items():
        for work, our_ms, peer_ms in (
            ("env step (peer: habitat-sim)", ms(own, "env"), ms(peers, "env")),
            ("map, policy and plan (peer: SemExp's map and plan)", ms(own, "map"), ms(peers, "map")),
            ("whole step (peer: both)", ms(own, "env", "agent"), ms(peers, "env", "map")),
        ):
            print(f"{name}, {work}: ours {our_ms:.2f} ms, peer {peer_ms:.1f} ms, ratio {peer_ms / our_ms:.1f}")


if __name__ == "__main__":
    main()
