"""Model calls and tokens, counted per space."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from redis import exceptions
from redis.asyncio import Redis

from bus import keys
from bus.connection import call, run
from factbus.operations import Usage

_ADD = "for i, key in ipairs(KEYS) do redis.call('HINCRBY', key, ARGV[2 * i - 1], ARGV[2 * i]) end"


async def add_usage(redis: Redis, used: list[tuple[str, Mapping[str, int]]]) -> list[None]:
    """`used` pairs spaces with counts, by the fields of `Usage`."""
    totals = Counter[tuple[str, str]]()
    for space, usage in used:
        totals.update({(keys.usage(space), field): count for field, count in usage.items()})
    arguments = [part for (_, field), count in totals.items() for part in (field, count)]
    with suppress(exceptions.RedisError):  # not worth paying for the calls twice
        await run(redis, _ADD, [key for key, _ in totals], arguments)
    return [None] * len(used)


async def read_usage(redis: Redis, space: str) -> Usage:
    counts = await call(redis, "HMGET", keys.usage(space), *Usage.__struct_fields__)
    return Usage(*(int(count or 0) for count in counts))
