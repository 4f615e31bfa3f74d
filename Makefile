# Each target first installs what it needs into .venv. Settings, as in `make train TORCH=cuda`:
#   ARGS     flags for the trainer or the benchmarks, such as ARGS="--preset baseball"
#   PYTHON   the Python that makes .venv
#   TORCH    cpu or cuda. Unset, torch stays as it is, and a new .venv gets the CPU build

BIN := .venv/bin
# Gives back the Python that it is called with, if that runs and is new enough.
usable = $(shell "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo "$1")
PYTHON ?= $(firstword $(foreach name,python3.11 python3.12 python3.13 python3.14,$(call usable,$(name))) python3)
TOO_OLD = Python 3.11 or later is needed, and $(PYTHON) is \
	$(or $(shell "$(PYTHON)" -c 'import platform; print(platform.python_version())' 2>/dev/null),missing). \
	Name another with make PYTHON=/path/to/python
NEW_VENV = $(if $(call usable,$(PYTHON)),"$(PYTHON)" -m venv --clear .venv,$(error $(TOO_OLD)))

.NOTPARALLEL:
.PHONY: train test lint bench always

train: .venv/train.installed
	$(BIN)/nopeek compile no_peek solver
	$(BIN)/python train/ppo.py $(ARGS)

test: .venv/dev.installed
	$(BIN)/nopeek compile
	$(BIN)/python -m pytest -n 2 --dist worksteal

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cd tests/package && ../../$(BIN)/mypy --config-file= --strict typed_program.py
	$(BIN)/lint-imports

bench: .venv/bench.installed
	$(BIN)/python benchmarks/run.py $(ARGS)

# The stamp comes last, so the next make repairs whatever a failed one left.
.venv/%.installed: pyproject.toml constraints.txt $(if $(TORCH),always) $(if $(call usable,$(BIN)/python),,always)
	$(if $(call usable,$(BIN)/python),,$(NEW_VENV))
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || $(BIN)/python -m ensurepip --default-pip
	@$(BIN)/python scripts/install_torch.py $(TORCH)
	@echo "Installing nopeek-env with its $* extra into .venv."
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[$*]"
	@touch $@
