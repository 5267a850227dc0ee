"""Keeps runs in the repository: their manifests and rows, without the config, the actions and the timings.

python benchmarks/stored_runs.py FOLDER NAME    # packs the runs below a folder into benchmarks/rows/NAME.json.xz
"""

import json
import lzma
import sys
import tempfile
from pathlib import Path

from habitat_heightnav.results.comparison import find_runs

ROWS = Path(__file__).parent / "rows"
_scratch = tempfile.TemporaryDirectory()


def pack(folder, name):
    packed = {}
    for run in find_runs(folder):
        if not run.is_finished():
            sys.exit(f"{run.folder} is not finished")
        packed[run.folder.relative_to(folder).as_posix()] = {
            "manifest": {key: value for key, value in run.manifest.items() if key != "config"},
            "episodes": [{key: value for key, value in row.items() if key != "actions"} for row in run.rows()],
            "excluded": run.excluded(),
        }
    ROWS.mkdir(exist_ok=True)
    (ROWS / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps(packed).encode()))


def unpacked(name):
    """A temporary folder of the runs."""
    root = Path(_scratch.name) / name
    for place, run in json.loads(lzma.decompress((ROWS / f"{name}.json.xz").read_bytes())).items():
        (root / place).mkdir(parents=True)
        (root / place / "run.json").write_text(json.dumps(run.pop("manifest")))
        for kind, rows in run.items():
            (root / place / f"{kind}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return root


if __name__ == "__main__":
    pack(Path(sys.argv[1]), sys.argv[2])
