"""Saves random weights of the authors' own class as theirs.pth, and an input with its outputs as example.pth."""

import sys
import types
from pathlib import Path

import gym
import torch


def goal_network(policy, checkout):
    sys.path.insert(0, str(checkout))
    sys.modules["envs"] = types.ModuleType("envs")  # Their own would import habitat-lab 0.1.
    sys.modules["envs"].__path__ = [str(checkout / "envs")]
    import model

    seen = {"map": torch.rand(3, 24, 240, 240) > 0.99, "heading": torch.tensor([[0], [35], [71]])}
    seen |= {"target": torch.tensor([[0], [3], [5]]), "filled": torch.ones(3, 4).tril(1)}
    kind, actions = (
        (model.RL_Policy, gym.spaces.Box(0, 1, (2,)))
        if policy == "semexp"
        else (model.RL_Policy_IAM, gym.spaces.Discrete(4))
    )
    theirs = kind((24, 240, 240), actions, 1, {"hidden_size": 256})
    for weight in theirs.parameters():
        weight.mul_(2.5).add_(torch.randn_like(weight) * (0.5 if weight.shape == (2, 1) else 0))
    values, features, _ = theirs(seen["map"].float(), None, None, torch.cat([seen["heading"], seen["target"]], 1))
    if policy == "semexp":
        return theirs.state_dict(), seen, (theirs.dist(features).mean, theirs.dist(features).stddev, values)
    return (
        theirs.state_dict(),
        seen,
        (model.CategoricalMasked(logits=theirs.linear(features), masks=seen["filled"]).probs, values),
    )


def predictor(checkout):
    sys.path.insert(0, str(checkout / "prediction"))
    sys.modules["mmcv._ext"] = type("Uncompiled", (types.ModuleType,), {"__getattr__": lambda *_: "unused"})("_ext")
    from mmcv import Config
    from mmseg.models import build_segmentor

    config = Config.fromfile(str(checkout / "nav/pred_model_cfg.py")).model
    config.pretrained = config.backbone.pretrained = None
    del config.decode_head["loss_decode"], config.auxiliary_head["loss_decode"]
    theirs, seen = build_segmentor(config), (torch.rand(2, 14, 96, 96) > 0.9).float()
    for _ in range(20):  # Gives the batch norms statistics of their own.
        theirs.encode_decode(seen, None)
    theirs.eval()
    return {"state_dict": theirs.state_dict()}, seen, [theirs.encode_decode(seen, None)]


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    name, path = sys.argv[1], Path(sys.argv[2])
    weights, *example = predictor(path) if name == "peanut" else goal_network(name, path)
    torch.save(weights, "theirs.pth")
    torch.save(example, "example.pth")
