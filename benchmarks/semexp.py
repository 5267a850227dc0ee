"""Drives SemExp's own mapper and planner, loaded from a checkout of devendrachaplot/Object-Goal-Navigation."""

import ast
import importlib
import math
import sys
import types
from pathlib import Path

import numpy as np
import skimage.morphology
import torch

from habitat_heightnav.core.categories import category_index

SIDE = 240


class SemExpMapAndPlan:
    """With the authors' default settings, and without their depth clean-up, which would only add to their time."""

    def __init__(self, checkout: Path):
        sys.path.insert(0, str(checkout))
        # Their packages import habitat-lab 0.1 and Detectron2, which these two parts do not use.
        sys.modules["envs"] = types.ModuleType("envs")
        sys.modules["envs"].__path__ = [str(checkout / "envs")]
        argv, sys.argv = sys.argv, ["semexp", "--no_cuda", "--num_processes=1"]
        args = importlib.import_module("arguments").get_args()
        sys.argv, args.device = argv, torch.device("cpu")
        self._mapper = importlib.import_module("model").Semantic_Mapping(args)
        tree = ast.parse((checkout / "agents/sem_exp.py").read_text())
        (method,) = (node for node in ast.walk(tree) if getattr(node, "name", "") == "_get_stg")
        planner = importlib.import_module("envs.utils.fmm_planner").FMMPlanner
        scope = {"np": np, "skimage": skimage, "FMMPlanner": planner}
        exec(compile(ast.Module([method], []), "sem_exp.py", "exec"), scope)
        self._plan = scope["_get_stg"]
        self.selem = skimage.morphology.disk(3)
        self.collision_map = self.visited = np.zeros((SIDE, SIDE))
        self.reset()

    def reset(self):
        self._map, self._pose, self._last = torch.zeros(1, 20, SIDE, SIDE), torch.tensor([[6.0, 6.0, 0.0]]), None

    def step(self, frame, detections):
        image = np.zeros((1, 20, 120, 160), np.float32)
        image[0, 3] = 100 * frame.depth_m[2::4, 2::4].clip(0.5, 50)
        for mask, name in zip(detections.masks, detections.categories, strict=True):
            image[0, 4 + category_index(name) % 16] += mask[2::4, 2::4]
        last, self._last = self._last or frame.pose, frame.pose
        moved = [math.dist(last.xy_m, frame.pose.xy_m), 0, frame.pose.yaw_rad - last.yaw_rad]
        with torch.no_grad():
            _, self._map, _, self._pose = self._mapper(
                torch.from_numpy(image), torch.tensor([moved]), self._map, self._pose
            )
        goal = np.zeros((SIDE, SIDE))
        goal[24, 24] = 1
        start = (self._pose[0, [1, 0]] * 20).int().clip(10, SIDE - 10).tolist()
        self._plan(self, self._map[0, 0].numpy().round(), start, goal, [0, SIDE, 0, SIDE])
