"""The faults. Each is named by a verb and a target; it strikes on entry and heals on exit."""

import asyncio
import signal
import time
from collections import Counter
from contextlib import asynccontextmanager

import psycopg

from bus import keys
from tests.stack import restore_snapshot, take_snapshot

SERVER_FAULTS = (
    ("crash", "Redis"),
    ("crash", "Postgres"),
    ("cut", "Redis"),
    ("cut", "Postgres"),
    ("cut", "clients"),
    ("strand", "Redis"),
    ("strand", "Postgres"),
    ("model", "hang"),
    ("model", "429"),
    ("model", "rubbish"),
)
TRAP_SECONDS = 30
DRAIN_SECONDS = 90
WORK_STREAMS = (keys.INBOUND, keys.CANDIDATES, keys.CLAIMS, keys.COMMANDS)


class Faults:
    def __init__(self, install, random):
        self.struck = Counter()
        self._install = install
        self._random = random

    @asynccontextmanager
    async def on_process(self, verb, target, start_load):
        """`kill` or `freeze` a process by name, or the one that is in the middle of writing to a table."""
        if target in ("messages", "replies"):
            process = await self._trap(target, verb, start_load)
            target = f"mid-transaction ({target})"
        else:
            await self._install.ready(target)
            start_load()
            await asyncio.sleep(self._random.uniform(0.2, 0.6))
            process = self._random.choice(self._install.running(target))
            self._signal(process, verb)
        self.struck[f"{verb} {target}"] += 1
        yield
        process.send_signal(signal.SIGCONT)

    @asynccontextmanager
    async def full_redis(self, start_load):
        """Redis passes its `maxmemory` with a backlog in it, and stays past it until that has drained."""
        self.struck["fill Redis"] += 1
        redis, model = self._install.stack.redis, self._install.model
        await self._install.ready()
        model.hold()
        start_load()
        await _until(lambda: redis.xlen(keys.CANDIDATES), TRAP_SECONDS, "no backlog built up")
        redis.config_set("maxmemory", 1)
        model.release()
        yield
        await _until(
            lambda: not any(map(redis.xlen, WORK_STREAMS)), DRAIN_SECONDS, "a full Redis did not drain"
        )
        redis.config_set("maxmemory", 0)

    @asynccontextmanager
    async def undone(self):
        """Postgres is put back to a snapshot from before this block. Everything else keeps running."""
        self.struck["restore Postgres"] += 1
        postgres, copy = self._install.postgres, self._install.stack.logs / "snapshot"
        await asyncio.to_thread(take_snapshot, postgres, copy)
        yield
        await asyncio.to_thread(restore_snapshot, postgres, copy)

    @asynccontextmanager
    async def on_server(self, verb, target):
        self.struck[f"{verb} {target}"] += 1
        install = self._install
        if verb == "crash":
            server = install.redis if target == "Redis" else install.postgres
            await asyncio.to_thread(server.kill)
            yield
            await asyncio.to_thread(server.start)
        elif verb == "cut":
            install.proxies[target].cut()
            yield
            install.proxies[target].cut()
        elif verb == "strand":
            install.proxies[target].strand()
            yield
            install.proxies[target].bury()
        else:
            install.model.mode = target
            yield
            install.model.mode = "ok"

    def _signal(self, process, verb):
        if verb == "kill":
            self._install.replace(process)
        else:
            process.send_signal(signal.SIGSTOP)

    async def _trap(self, table, verb, start_load):
        """Locking the table stops a resolver while it holds its space's lock and has writes to commit."""
        url = self._install.stack.database_url
        async with await psycopg.AsyncConnection.connect(url) as connection:
            await connection.execute(f"LOCK TABLE factbus.{table} IN SHARE MODE")
            start_load()
            deadline = time.monotonic() + TRAP_SECONDS
            while not (caught := await self._blocked_by(connection)):
                assert time.monotonic() < deadline, f"no resolver wrote to {table} in {TRAP_SECONDS} s"
                await asyncio.sleep(0.02)
            self._signal(caught[0], verb)
        return caught[0]

    async def _blocked_by(self, connection):
        await connection.execute("SELECT pg_stat_clear_snapshot()")
        cursor = await connection.execute(
            """SELECT application_name FROM pg_stat_activity
               WHERE backend_xid IS NOT NULL AND pg_backend_pid() = ANY (pg_blocking_pids(pid))"""
        )
        labels = {label for (label,) in await cursor.fetchall()}
        return [process for process in self._install.live if process.label in labels]


async def _until(condition, seconds, otherwise):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"{otherwise} in {seconds} s"
        await asyncio.sleep(0.02)
