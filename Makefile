# Each target does its own set-up, inside this folder.

SUPPORTED := -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))'
PYTHON ?= $(shell for p in python3 python3.12 python3.11 python3.10; do $$p $(SUPPORTED) 2>/dev/null && echo $$p && break; done)
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
TEST_ENV := $(if $(CONDA),.conda,.venv)
# An editable install links each file, so it is made again when the list of files changes.
STAMP := installed-$(shell find habitat_heightnav configs -type f ! -path '*/__pycache__/*' | sort | cksum | cut -d' ' -f1)

.PHONY: demo test lint train-env
.SECONDARY:

demo: .venv/$(STAMP)
	.venv/bin/heightnav demo

test: $(TEST_ENV)/test-tools
	$(if $(CONDA),,@echo "No conda tool found: testing in the pip environment, without Detectron2. Skipped tests are listed at the end.")
	$(TEST_ENV)/bin/pytest $(PYTEST_ARGS)

train-env: .conda/$(STAMP)
	@echo "Train and export with .conda/bin/heightnav"

lint: $(TEST_ENV)/test-tools
	$(TEST_ENV)/bin/ruff check .
	$(TEST_ENV)/bin/ruff format --check .
	$(TEST_ENV)/bin/mypy
	$(TEST_ENV)/bin/lint-imports

.venv/created:
	$(if $(PYTHON)$(CONDA),,$(error Habitat needs Python 3.10 to 3.12: name one with PYTHON=..., or install micromamba))
	$(if $(PYTHON),$(PYTHON) -m venv,$(CONDA) create --yes --quiet --override-channels --channel conda-forge python=3.12 pip --prefix) $(CURDIR)/.venv
	touch $@

.conda/created: environment.yml
	$(if $(CONDA),,$(error Detectron2 comes from conda-forge: install micromamba, mamba or conda))
	rm -rf .conda
	$(CONDA) env create --yes --quiet --prefix $(CURDIR)/.conda --file environment.yml
	touch $@

# Habitat pulls in an OpenCV that needs libGL, which servers lack.
%/$(STAMP): %/created pyproject.toml setup.py
	$*/bin/python -m pip install --quiet --editable ".$(if $(filter .conda,$*),[train])"
	$*/bin/python -m pip uninstall --quiet --yes opencv-python
	$*/bin/python -m pip install --quiet --force-reinstall --no-deps "opencv-python-headless<4.12"
	rm -f $*/installed-*
	touch $@

%/test-tools: %/$(STAMP)
	$*/bin/python -m pip install --quiet --requirement tests/requirements.txt
	touch $@
