PYTHON ?= python3
BIN := .venv/bin
C_FILES = $(shell find sw rtl/sim fpga scripts/tests -name '*.c' -o -name '*.h' -o -name '*.cpp')
PYTEST = $(BIN)/pytest --numprocesses auto --dist worksteal --junitxml build/junit.xml

.PHONY: setup setup-dev bench synth test test-all mutate lint format figures benchmark

setup: .venv/installed
	@$(BIN)/vexsaber setup

setup-dev: setup .venv/installed-dev
	@$(BIN)/python scripts/tests/system_packages.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

bench synth: setup
	@$(BIN)/vexsaber $@ $(ARGS)

test: setup-dev
	$(PYTEST) -m 'not slow' $(ARGS)

test-all: setup-dev
	$(PYTEST) $(ARGS)

mutate: setup-dev
	$(BIN)/python -m vexsaber.verification.mutation $(ARGS)

figures benchmark: setup
	$(BIN)/python scripts/$@.py $(ARGS)

lint: setup-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(C_FILES)

format: setup-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(C_FILES)
