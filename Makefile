PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: serve test lint bench simulate lock

serve: $(VENV)/.has-service
	$(BIN)/tallymark serve $(ARGS)

test: $(VENV)/.has-test
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.has-test $(VENV)/.has-dev $(VENV)/.has-spark
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks.speed $(ARGS)

simulate: $(VENV)/.has-service
	$(BIN)/python -m benchmarks.coverage $(ARGS)

# Needs uv. Without a header or annotations, the file holds versions and no addresses.
lock:
	uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-service: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@
