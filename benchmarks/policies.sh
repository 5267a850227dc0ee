#!/usr/bin/env bash
# Every navigation figure of the policies, with the shipped weights. It takes some hours of one CPU core, and resumes.
set -euo pipefail
here=$(dirname "$0")

heightnav train semexp peanut frontier semexp.ppo.steps=0 frontier.ppo.steps=0 peanut.steps=0 --out runs/untrained
for sweep in "$here"/policies/*.yaml; do
  heightnav sweep "$sweep"
done
python "$here/policy_tables.py" runs/policies
