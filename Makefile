PYTHON ?= python3
UV := $(if $(shell command -v uv; true),uv,.tools/bin/uv)
BIN := .venv/bin

.PHONY: install demo test test-unit test-api test-console test-openclaw test-hosting test-packaging test-released chaos lint bench bench-scale lock

install: .venv/installed

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

.venv/installed: requirements.lock pyproject.toml | $(filter .tools/%,$(UV))
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --compile-bytecode --python .venv -r requirements.lock -e .
	touch $@

demo: install
	$(BIN)/factbus demo

# Two files at a time, each process with servers of its own. In this order, the short unit files come last.
test: install
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

# Needs no server and no network.
test-unit: install
	$(BIN)/pytest tests/unit

test-api: install
	$(BIN)/pytest tests/system/test_openapi.py

# Needs chromium on the PATH.
test-console: install
	$(BIN)/pytest tests/system/test_console_page.py

chaos: install
	$(BIN)/python -m tests.system.chaos $(ARGS)

test-openclaw: install
	$(BIN)/pytest tests/system/openclaw/scenarios.py

# Needs Debian 12's postgresql-15, redis-server and pgbouncer.
test-hosting: install
	TEST_POSTGRES_BIN=/usr/lib/postgresql/15/bin TEST_REDIS_SERVER=/usr/bin/redis-server $(BIN)/pytest \
		tests/system/hosting/test_*.py tests/system/test_servers.py tests/system/upgrade \
		$(patsubst %,tests/integration/test_%.py,pipeline tools groups graph_and_inbox erasure feeds tiers)
	TEST_REDIS_SERVER="$$($(BIN)/python -m tests.system.hosting.valkey)" $(BIN)/pytest \
		tests/system/hosting/test_versions.py tests/system/test_servers.py $(patsubst %,tests/integration/test_%.py,pipeline feeds tiers)

test-packaging: install
	UV="$(UV)" $(BIN)/pytest tests/system/packaging

# Needs curl, jq and a clone with its history.
test-released: install
	UV="$(UV)" $(BIN)/pytest tests/system/released

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: install
	$(BIN)/python -m benchmarks.speed

bench-scale: install
	$(BIN)/python -m benchmarks.speed.scale

lock: | $(filter .tools/%,$(UV))
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev pyproject.toml -o requirements.lock
