"""Model calls and tokens, counted per space."""

from collections.abc import Mapping
from contextlib import suppress

from redis import exceptions
from redis.asyncio import Redis

from bus import keys
from bus.connection import call, run
from factbus.operations import Usage

_ADD = "for i = 1, #ARGV, 2 do redis.call('HINCRBY', KEYS[1], ARGV[i], ARGV[i + 1]) end"


async def add_usage(redis: Redis, space: str, usage: Mapping[str, int]) -> None:
    if usage:
        with suppress(exceptions.RedisError):  # not worth paying for the call twice
            await run(redis, _ADD, [keys.usage(space)], [part for pair in usage.items() for part in pair])


async def read_usage(redis: Redis, space: str) -> Usage:
    counts = await call(redis, "HMGET", keys.usage(space), *Usage.__struct_fields__)
    return Usage(*(int(count or 0) for count in counts))
