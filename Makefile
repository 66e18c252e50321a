PYTHON ?= python3
UV := $(shell command -v uv || echo .tools/bin/uv)
BIN := .venv/bin


.PHONY: install demo test chaos test-console lint lock

install: .venv/installed

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

.venv/installed: requirements.lock pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --compile-bytecode --python .venv -r requirements.lock -e .
	touch $@

demo: install
	$(BIN)/factbus demo

test: install
	$(BIN)/pytest

test-console: install
	$(BIN)/pytest tests/test_console_page.py

chaos: install
	$(BIN)/python -m tests.chaos $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lock: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev pyproject.toml -o requirements.lock
