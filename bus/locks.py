"""Locks that spare duplicate work. Nothing is wrong if one lapses, so they carry no owner."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from redis import exceptions
from redis.asyncio import Redis

from bus.connection import call, run
from factbus._backoff import Backoff
from factbus._coalesce import Coalescer

_TAKE = """
local taken = {}
for i, key in ipairs(KEYS) do taken[i] = redis.call('SET', key, '', 'NX', 'PX', ARGV[1]) and 1 or 0 end
return taken
"""


class Locks:
    def __init__(self, redis: Redis, seconds: float) -> None:
        self._redis = redis
        self._seconds = seconds
        self.take = Coalescer(self._take)

    async def wait_for(self, key: str) -> None:
        backoff = Backoff(0.002, 0.1)
        while not await self.take(key):
            await backoff.sleep()

    @asynccontextmanager
    async def renewing(self, key: str) -> AsyncIterator[None]:
        """Keep a lock during slow work, and free it if the work fails."""

        async def renew() -> None:
            while not renewal.cancelling():  # the driver can swallow a cancel
                await asyncio.sleep(self._seconds / 3)
                with suppress(exceptions.RedisError):
                    await call(self._redis, "PEXPIRE", key, int(self._seconds * 1000))

        renewal = asyncio.create_task(renew())
        try:
            yield
        except BaseException:
            with suppress(exceptions.RedisError):
                await call(self._redis, "DEL", key)
            raise
        finally:
            renewal.cancel()

    async def _take(self, keys: list[str]) -> list[bool]:
        return [bool(taken) for taken in await run(self._redis, _TAKE, keys, [int(self._seconds * 1000)])]
