from contextlib import ExitStack

import pytest

from cli.local.servers import Postgres, Redis
from tests.model_double import ModelDouble
from tests.stack import WORKERS, Stack, chosen, new_database, new_redis


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("servers") / "postgres", chosen("TEST_POSTGRES_BIN")) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("servers") / "redis", chosen("TEST_REDIS_SERVER")) as server:
        yield server


@pytest.fixture(scope="session")
def stack(postgres, redis_server, tmp_path_factory):
    """The Procfile's processes with default settings. Tests share it, each in a space of its own."""
    with Stack(
        new_database(postgres.url), new_redis(redis_server.url, 1), tmp_path_factory.mktemp("logs")
    ) as stack:
        stack.start("serve", *WORKERS)
        yield stack
        assert "level=error" not in stack.log_text()


@pytest.fixture
def space(stack):
    space = stack.space()
    yield space
    space.close()


@pytest.fixture(scope="module")
def module_stack(postgres, redis_server, tmp_path_factory):
    """Makes an install with no process started, for a module's tests. Keywords are its settings."""
    yield from _maker(postgres, redis_server, tmp_path_factory)


@pytest.fixture
def new_stack(postgres, redis_server, tmp_path_factory):
    """The same, for one test."""
    yield from _maker(postgres, redis_server, tmp_path_factory)


@pytest.fixture(scope="module")
def model():
    with ModelDouble() as double:
        yield double


@pytest.fixture(scope="module")
def model_stack(module_stack, model):
    stack = module_stack(FACTBUS_MODEL="double", OPENAI_BASE_URL=model.url, OPENAI_API_KEY="none")
    stack.start("serve", "filter", "extract", "resolve")
    return stack


def _maker(postgres, redis_server, tmp_path_factory):
    def make(**env):
        urls = new_database(postgres.url), new_redis(redis_server.url)
        settings = {"FACTBUS_EMBEDDER": "none", "FACTBUS_LEASE": 1} | env
        return stacks.enter_context(Stack(*urls, tmp_path_factory.mktemp("logs"), **settings))

    with ExitStack() as stacks:
        yield make
