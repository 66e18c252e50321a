"""Locks that spare duplicate work. Nothing is wrong if one lapses, so they carry no owner."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from redis import exceptions
from redis.asyncio import Redis

from bus.connection import call


async def try_lock(redis: Redis, key: str, seconds: float) -> bool:
    return bool(await call(redis, "SET", key, "", "NX", "PX", int(seconds * 1000)))


async def wait_for_lock(redis: Redis, key: str, seconds: float) -> None:
    delay = 0.002
    while not await try_lock(redis, key, seconds):
        await asyncio.sleep(delay)
        delay = min(delay * 2, 0.1)


@asynccontextmanager
async def renewing(redis: Redis, key: str, seconds: float) -> AsyncIterator[None]:
    """Keep a lock during slow work, and free it if the work fails."""

    async def renew() -> None:
        while not renewal.cancelling():  # the driver can swallow a cancel
            await asyncio.sleep(seconds / 3)
            with suppress(exceptions.RedisError):
                await call(redis, "PEXPIRE", key, int(seconds * 1000))

    renewal = asyncio.create_task(renew())
    try:
        yield
    except BaseException:
        with suppress(exceptions.RedisError):
            await call(redis, "DEL", key)
        raise
    finally:
        renewal.cancel()
