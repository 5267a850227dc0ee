#!/usr/bin/env bash
# The height benchmark, after segmenters.sh. It takes several hours of one CPU core, and resumes.
set -euo pipefail
here=$(dirname "$0")

heightnav score lower_bound any_height --split test
for sweep in "$here"/heights/*.yaml; do
  heightnav sweep "$sweep"
done
python "$here/height_tables.py" --runs runs/benchmark --scores runs/scores-test --figure runs/benchmark.svg
