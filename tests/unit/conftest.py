import socket

import pytest
from fakeredis import FakeAsyncRedis, FakeServer


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*_):
        pytest.fail("a test that needs a server belongs in tests/integration")

    monkeypatch.setattr(socket.socket, "connect", refuse)


@pytest.fixture
async def redis():
    """An empty Redis in this process, which runs the bus's Lua scripts."""
    async with FakeAsyncRedis(server=FakeServer(), protocol=2) as client:
        yield client
