#!/usr/bin/env bash
# Trains and scores every model of the segmenter tables: about 3.5 hours of one CPU core. It resumes.
# With the reference house's folder as an argument, it also scores them there.
set -euo pipefail
weights=runs/weights scores=runs/scores-test
all=(lower_bound upper_bound pais guided transferred any_height)

heightnav collect
heightnav train "${all[@]}"
for rung in 1 2 3; do
  heightnav train transferred --rung $rung --heights 0.28
done

heightnav score "${all[@]}" --weights $weights --split test --heights 0.28 0.48 0.68
heightnav score $weights/transferred-0.28-rung?.onnx --split test --heights 0.28
python "$(dirname "$0")/transfer_tables.py" $scores

if [ $# -gt 0 ]; then
  heightnav collect --out runs/reference --splits val --frames 300 --heights 0.28 0.88 \
    "habitat.dataset.scenes_dir='$1/scenes'" "habitat.dataset.data_path='$1/episodes/{split}/{split}.json.gz'"
  heightnav score "${all[@]}" --weights $weights --data runs/reference --out runs/scores-reference
fi
