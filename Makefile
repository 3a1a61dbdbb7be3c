PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: demo test test-install test-full lint bench screenshots

demo: .venv/plain
	$(BIN)/sciread demo

# Many tests start sciread anew, which without cached bytecode compiles it each time.
test: .venv/dev
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(PYTEST) -m "not full and not install"

test-install: .venv/dev
	$(BIN)/pytest -q -m install

# Needs TeX, Poppler, Chromium and llama-server: .ci/run installs them.
test-full: .venv/full
	$(PYTEST) -m full

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/full
	$(BIN)/python -m benchmarks

screenshots: .venv/dev
	$(BIN)/python -m docs.screenshots

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/plain: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

# The torch that the models' test values were computed with.
.venv/full: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q torch==2.13.0
	$(BIN)/pip install -q -e '.[models,parquet,serve,cluster,dev,dev-full]'
	touch $@
