PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run:
	$(PYTHON) run.py

test:
	$(PYTHON) run.py test

lint:
	$(PYTHON) run.py install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
