"""Keeps runs in the repository: their manifests and rows, without the config, the actions and the timings.

python benchmarks/stored_runs.py FOLDER NAME    # adds the finished runs below a folder to benchmarks/rows/NAME.json.xz
"""

import json
import lzma
import sys
import tempfile
from pathlib import Path

from habitat_heightnav.core.files import write_atomically
from habitat_heightnav.results.comparison import find_runs

ROWS = Path(__file__).parent / "rows"
_scratch = tempfile.TemporaryDirectory()


def stored(name):
    file = ROWS / f"{name}.json.xz"
    return json.loads(lzma.decompress(file.read_bytes())) if file.exists() else {}


def pack(folder, name):
    """A run replaces the stored one of the same place."""
    packed = stored(name)
    for run in find_runs(folder):
        if not run.is_finished():
            print(f"Left out, as it is not finished: {run.folder}", file=sys.stderr)
            continue
        packed[run.folder.relative_to(folder).as_posix()] = {
            "manifest": {key: value for key, value in run.manifest.items() if key != "config"},
            "episodes": [{key: value for key, value in row.items() if key != "actions"} for row in run.rows()],
            "excluded": run.excluded(),
        }
    write_atomically(ROWS / f"{name}.json.xz", lzma.compress(json.dumps(packed).encode()))


def unpacked(name):
    """A temporary folder of the runs."""
    root = Path(_scratch.name) / name
    for place, run in stored(name).items():
        (root / place).mkdir(parents=True)
        (root / place / "run.json").write_text(json.dumps(run.pop("manifest")))
        for kind, rows in run.items():
            (root / place / f"{kind}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return root


if __name__ == "__main__":
    pack(Path(sys.argv[1]), sys.argv[2])
