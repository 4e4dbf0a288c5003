PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-all lint

run:
	$(PYTHON) run.py

test:
	$(PYTHON) run.py test

test-all:
	$(PYTHON) run.py test --all

lint:
	$(PYTHON) run.py install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
