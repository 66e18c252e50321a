"""The servers that every side shares, and Factbus's processes on them."""

import asyncio
import itertools
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psycopg
import redis

from benchmarks.speed.timing import Meter, check
from cli.local import fetch
from cli.local.binaries import PACKAGES, cache
from cli.local.child import Child, free_port, wait_until
from cli.local.files import tail
from cli.local.servers import Postgres, Redis
from cli.local.supervisor import procfile
from factbus import AsyncClient, Place
from storage import tokens
from storage.database import Database
from storage.migrate import migrate
from tests.stack import clean_env, new_database

ROOT = Path(__file__).parents[2]
PATIENCE = 300


class Rig:
    def __init__(self, folder: Path, stack: ExitStack, quick: bool) -> None:
        self.folder, self.quick = folder, quick
        programs = _programs()
        self.postgres = stack.enter_context(Postgres(folder / "postgres", programs))
        self.redis = stack.enter_context(Redis(folder / "redis", programs / "redis-server"))
        port = free_port()
        self.double_url = f"http://127.0.0.1:{port}"
        double = stack.enter_context(self.module("double", str(port)))
        self.await_url(f"{self.double_url}/usage", "double")
        self.pids = {"Postgres": self.postgres.pid, "Redis": self.redis.pid, "double": double.pid}

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def clean_slate(self) -> str:
        """Empties Redis, writes out what earlier work left in memory, and gives a new database."""
        with redis.Redis.from_url(self.redis.url) as bus:
            bus.flushall()
        url = new_database(self.postgres.url)
        sql(url, "CHECKPOINT")
        return url

    def prompt_tokens(self) -> int:
        return int(httpx.get(f"{self.double_url}/usage", trust_env=False).json()["prompt_tokens"])

    @contextmanager
    def child(self, name: str, command: Sequence[str | Path], env: dict[str, str]) -> Iterator[Child]:
        with self.log(name).open("wb") as log:
            child = Child(command, self.folder / f"{name}.pid", env=env, cwd=ROOT, stdout=log, stderr=log)
        try:
            yield child
        except Exception:
            print(f"The log of {name} ends: {tail(self.log(name), 3)[-600:]}", file=sys.stderr)
            raise
        finally:
            child.stop()

    @contextmanager
    def module(self, name: str, *arguments: str, label: str = "") -> Iterator[Child]:
        command = [sys.executable, "-m", f"{__package__}.{name}", *arguments]
        with self.child(label or name, command, clean_env(OPENBLAS_NUM_THREADS=1)) as child:
            yield child

    def log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def await_url(self, url: str, name: str) -> None:
        def answers() -> bool:
            time.sleep(0.1)
            with suppress(httpx.TransportError):
                return httpx.get(url, trust_env=False, verify=False).is_success
            return False

        check(wait_until(answers, 60), f"{name} to start")

    @contextmanager
    def factbus(self, model: str = "", *, without: str = "", **settings: object) -> Iterator["Install"]:
        """The Procfile's processes on a new database. With no `model`, the extractor is the built-in one."""
        database_url, port = self.clean_slate(), free_port()
        migrate(database_url)
        defaults = {
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
            "DATABASE_URL": database_url,
            "REDIS_URL": self.redis.url,
            "PORT": port,
            "FACTBUS_HOST": "127.0.0.1",
            "FACTBUS_MODEL": model,
            "OPENAI_BASE_URL": self.double_url,
            "OPENAI_API_KEY": "double",
            "FACTBUS_EMBEDDER_URL": self.double_url,
        }
        env = clean_env(**defaults | settings)
        with ExitStack() as stack:
            pids = {
                name: stack.enter_context(self.child(name, ["/bin/sh", "-c", f"exec env {line}"], env)).pid
                for name, line in procfile().items()
                if name != without
            }
            workers = [self.log(name) for name in pids if name != "web"]
            started = wait_until(lambda: all("event=started" in log.read_text() for log in workers), 90)
            check(started, "every worker to start")
            self.await_url(f"http://127.0.0.1:{port}/readyz", "the gateway")
            yield Install(
                f"http://127.0.0.1:{port}", database_url, {"gateway": pids.pop("web")} | pids | self.pids
            )


class Install:
    def __init__(self, url: str, database_url: str, pids: dict[str, int]) -> None:
        self.url, self.database_url, self.pids = url, database_url, pids
        self._numbers = itertools.count()

    def meter(self) -> Meter:
        return Meter(self.pids)

    async def token(self, space: str, agent: str, place: Place | None = None) -> str:
        """An admin's, unless it is bound to a place."""
        async with Database(self.database_url) as database:
            return await tokens.create(database, space, agent, "agent" if place else "admin", place)

    @asynccontextmanager
    async def space(self) -> AsyncIterator["Space"]:
        name = f"space{next(self._numbers)}"
        token = await self.token(name, "bench")
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            async with AsyncClient(self.url, token) as client:
                yield Space(name, token, client, connection)


@dataclass
class Space:
    """Work goes through `client`. The connection is for checking on it."""

    name: str
    token: str
    client: AsyncClient
    connection: psycopg.Connection[Any]

    def count(self, table: str, condition: str = "true") -> int:
        query = f"SELECT count(*) FROM factbus.{table} WHERE space = %s AND {condition}"
        return int(self.connection.execute(query, [self.name]).fetchall()[0][0])

    def is_indexed(self) -> bool:
        query = "SELECT indexed = seq FROM factbus.spaces WHERE name = %s"
        return bool(self.connection.execute(query, [self.name]).fetchall()[0][0])

    async def indexed(self) -> None:
        """Returns once every fact has its vector."""
        async with asyncio.timeout(PATIENCE):
            while not self.is_indexed():
                await asyncio.sleep(0.01)

    async def at_rest(self) -> None:
        """After a filling, as the peers get it too."""
        await self.indexed()
        self.connection.execute("VACUUM ANALYZE")


@contextmanager
def open_rig(quick: bool) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="factbus-bench-") as folder, ExitStack() as stack:
        yield Rig(Path(folder), stack, quick)


def sql(url: str, query: str) -> list[Any]:
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchall() if cursor.description else []


def _programs() -> Path:
    """The builds that `factbus up` uses, with pgvector for mem0."""
    prefix = cache() / "bench-servers"
    if not (prefix / "complete").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        subprocess.run([sys.executable, "-P", fetch.__file__, prefix, *PACKAGES, "pgvector"], check=True)
        (prefix / "complete").touch()
    return prefix / "bin"
