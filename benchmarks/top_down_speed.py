"""A top-down model's export beside the same network in eager torch: one sample a call, on one thread.

python benchmarks/top_down_speed.py CHECKPOINT.pth ...
"""

import os
import sys
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np

from habitat_heightnav.data.cross_view.folders import views_in
from habitat_heightnav.data.cross_view.samples import Samples
from habitat_heightnav.data.cross_view.writer import default_root
from habitat_heightnav.topdown.model import Vpn

for checkpoint in map(Path, sys.argv[1:]):
    models = Vpn(checkpoint), Vpn(checkpoint.with_suffix(".onnx"))
    samples = Samples(views_in(default_root(), "val", [0.88])[0], models[0].card, "shipped")
    seconds, labels = [[], []], [[], []]
    for number in range(200):
        inputs = samples.inputs([number])
        for model, own_seconds, own_labels in zip(models, seconds, labels, strict=True):
            start = time.perf_counter()
            logits = model.logits(inputs)
            own_seconds.append(time.perf_counter() - start)
            own_labels.append(logits.argmax(-1))
    (eager, exported), same = 1000 * np.median(seconds, 1), np.mean(np.equal(*labels))
    times = f"eager {eager:.2f} ms, exported {exported:.2f} ms, ratio {eager / exported:.2f}"
    print(f"{checkpoint.stem}: {times}; {same:.2%} of cells agree")
