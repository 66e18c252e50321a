import socket

import pytest
from fakeredis import FakeAsyncRedis, FakeServer


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*_):
        pytest.fail("a test that needs a server belongs in tests/integration")

    monkeypatch.setattr(socket.socket, "connect", refuse)


class _Redis(FakeAsyncRedis):
    async def execute_command(self, name, *arguments, **options):
        if name == "EVAL":  # fakeredis cannot read a script's first line, with its flags
            arguments = (arguments[0].partition("\n")[2], *arguments[1:])
        return await super().execute_command(name, *arguments, **options)


@pytest.fixture
async def redis():
    """An empty Redis in this process, which runs the bus's Lua scripts."""
    async with _Redis(server=FakeServer(), protocol=2) as client:
        yield client
