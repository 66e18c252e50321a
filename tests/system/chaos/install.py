"""An install of its own for a fault run: servers, proxies, the model double and the processes."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from cli.local.child import free_port
from cli.local.servers import Postgres, Redis
from tests.model_double import ModelDouble
from tests.stack import Stack
from tests.system.chaos.proxy import Proxy


class Install:
    """It stands in for the platform too: a load balancer, and a supervisor that restarts what is killed."""

    def __init__(self, stack, postgres, redis, model, command):
        self.stack, self.postgres, self.redis, self.model = stack, postgres, redis, model
        self.live = []
        self.proxies = {
            "Postgres": Proxy(lambda: [postgres.port]),
            "Redis": Proxy(lambda: [redis.port]),
            "clients": Proxy(lambda: [urlsplit(gateway.url).port for gateway in self.running("serve")]),
        }
        self._command = command

    @property
    def url(self):
        return f"http://127.0.0.1:{self.proxies['clients'].port}"

    def running(self, name):
        return [process for process in self.live if process.name == name]

    def spawn(self, name):
        command = self._command and [*self._command, *(["serve"] if name == "serve" else ["worker", name])]
        label = f"{name}-{len(self.stack.processes)}"
        process = self.stack.spawn(name, command, PORT=free_port(), PGAPPNAME=label)
        process.label = label
        self.live.append(process)
        return process

    def replace(self, process):
        process.kill()
        process.wait()
        self.live.remove(process)
        return self.spawn(process.name)

    async def ready(self, name=None):
        for process in self.running(name) if name else self.live:
            if not hasattr(process, "was_ready"):
                await asyncio.to_thread(self.stack.wait_ready, process)
                process.was_ready = True


@asynccontextmanager
async def open_install(folder: Path, names, command=None, **settings):
    """Two processes of each of `names`."""
    async with AsyncExitStack() as exits:
        postgres = exits.enter_context(Postgres(folder / "postgres"))
        redis = exits.enter_context(Redis(folder / "redis"))
        model = exits.enter_context(ModelDouble(record=False))
        stack = exits.enter_context(Stack(postgres.url, redis.url, folder, **settings))
        install = Install(stack, postgres, redis, model, command)
        for proxy in install.proxies.values():
            await exits.enter_async_context(proxy)
        stack.env |= {
            "DATABASE_URL": _through(install.proxies["Postgres"], postgres),
            "REDIS_URL": _through(install.proxies["Redis"], redis),
            "FACTBUS_MODEL": "double",
            "OPENAI_BASE_URL": model.url,
            "FACTBUS_EMBEDDER_URL": model.url,
        }
        for name in [*names, *names]:
            install.spawn(name)
        await install.ready()
        yield install


def _through(proxy, server):
    return server.url.replace(f"127.0.0.1:{server.port}/", f"127.0.0.1:{proxy.port}/")
