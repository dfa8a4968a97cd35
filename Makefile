PYTHON ?= python3
BIN := .venv/bin
C_FILES = $(shell find sw rtl/sim fpga scripts -name '*.c' -o -name '*.h' -o -name '*.cpp')
PIP_INSTALL = $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST = $(BIN)/pytest --numprocesses auto --dist worksteal --durations 25 -rfEs

# The tests start the command hundreds of times, and each start would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup setup-dev bench synth cocotb test test-all test-release lock mutate lint format figures benchmark edges

setup: .venv/installed
	@$(BIN)/vexsaber setup

setup-dev: setup .venv/installed-dev
	@$(BIN)/python scripts/tests/system_packages.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) --editable .
	@touch $@

.venv/installed-verify: .venv/installed
	$(PIP_INSTALL) --editable '.[verify]'
	@touch $@

.venv/installed-dev: .venv/installed
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@

# Adds what pyproject.toml newly needs, and keeps the other versions unless ARGS=--upgrade.
lock:
	$(PYTHON) -m venv build/uv
	build/uv/bin/pip install --quiet --disable-pip-version-check uv==0.13.15
	build/uv/bin/uv pip compile --quiet --native-tls --universal --all-extras --python-version 3.11 \
		--no-annotate --custom-compile-command 'make lock' --output-file constraints.txt pyproject.toml $(ARGS)

bench synth: setup
	@$(BIN)/vexsaber $@ $(ARGS)

cocotb: setup .venv/installed-verify
	@$(BIN)/vexsaber verify --junit build/cocotb.xml $(ARGS)

test: setup-dev
	$(PYTEST) -m 'not slow and not release' --junitxml build/junit.xml $(ARGS)

test-all: setup-dev
	$(PYTEST) -m 'not release' --junitxml build/junit-all.xml $(ARGS)

test-release: setup-dev
	$(PYTEST) -m release --junitxml build/junit-release.xml $(ARGS)

mutate: setup-dev
	$(BIN)/python -m vexsaber.verification.mutation $(ARGS)

figures benchmark: setup
	$(BIN)/python scripts/$@.py $(ARGS)

edges: setup
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m edge_search $(ARGS)

lint: setup-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES)

format: setup-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(C_FILES)
