"""How far and how hidden the goals of the generated test houses are."""

import gzip
import json

import numpy as np

from habitat_heightnav.houses.dataset import default_folder, house_names, make_houses

if __name__ == "__main__":
    make_houses(default_folder(), "test", names := house_names("test"))
    files = [default_folder() / f"episodes/test/content/{name}.json.gz" for name in names]
    infos = [
        episode["info"] for path in files for episode in json.loads(gzip.decompress(path.read_bytes()))["episodes"]
    ]
    median_m = np.median([info["geodesic_distance"] for info in infos])
    print(f"{len(infos)} episodes; median start {median_m:.1f} m from its goal")
    print(f"goal out of sight from the start in {np.mean([not info['goal_in_sight'] for info in infos]):.1%}")
