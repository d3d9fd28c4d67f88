PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run install test lint bench-model bench-stats bench-web

run: install
	$(BIN)/iwlab demo --verbosity 0
	$(BIN)/iwlab serve --port $(PORT)

install: .venv/installed

test: .venv/installed-dev
	.ci/programs
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench-model: .venv/installed-dev
	$(BIN)/python -m benchmarks.scoring

bench-stats: .venv/installed-dev
	$(BIN)/python -m benchmarks.statistics

bench-web: .venv/installed-dev
	$(BIN)/python -m benchmarks.web

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt
	$(BIN)/pip install --no-deps --editable .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --requirement requirements-dev.txt
	touch $@
