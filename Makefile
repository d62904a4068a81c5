PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint docs

demo: .venv/core.installed
	$(BIN)/signatura demo

test: .venv/all.installed
	$(BIN)/pytest --numprocesses auto

quick: .venv/all.installed
	$(BIN)/pytest --numprocesses auto -m "not slow"

lint: .venv/all.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/all.installed
	$(BIN)/python docs/write_keys.py
	$(BIN)/mkdocs build --strict

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/all.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[all,dev]"
	touch $@ .venv/core.installed
