PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
TESTS ?=
TORCH ?= torch

.PHONY: run test test-transformers test-lowest lint clean

run: .venv/run-ready
	$(BIN)/formicary cluster --example wine --out out

test: lint
	$(BIN)/pytest -q -n 2

# The real embedding models. TORCH is how pip is asked for PyTorch, whose default build may bring CUDA.
test-transformers: .venv/test-ready
	$(BIN)/python -m pip install --quiet --no-compile $(TORCH)
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[transformers]"
	$(BIN)/pytest -q tests/columns/test_transformers.py tests/columns/test_text.py

# The package and its extras at the lowest versions that pyproject.toml allows; the test tools at their newest.
test-lowest: $(LOWEST)/ready
	$(LOWEST)/bin/pytest -q -n 2 $(TESTS)

lint: .venv/test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run-ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/test-ready: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/run-ready

$(LOWEST)/ready: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --quiet pyproject.toml --extra dask --extra s3 --extra text \
		--resolution lowest-direct --python $(LOWEST) --output-file $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt --editable ".[dev]"
	touch $@

clean:
	rm -rf .venv out
