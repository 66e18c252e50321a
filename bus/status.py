"""The figures of `factbus status` that Redis holds: the streams, and the use of the model."""

import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from redis import exceptions
from redis.asyncio import Redis

from bus import entries, keys
from bus.connection import call, run
from bus.entries import Entry
from factbus.operations import StageStatus, Usage

STAGES = {
    "filter": keys.INBOUND,
    "extract": keys.CANDIDATES,
    "resolve": keys.CLAIMS,
    "commands": keys.COMMANDS,
    "tiers": keys.ACCESS,
}


async def stages(redis: Redis, unembedded: int) -> list[StageStatus]:
    """`unembedded` is the index stage's lag, which is kept in Postgres."""
    found = [await _stage(redis, name, stream) for name, stream in STAGES.items()]
    _, waits = await _consumers(redis, keys.FACTS)
    stuck = "the embedder" if waits and not await call(redis, "EXISTS", keys.EMBEDDING) else None
    found.append(StageStatus("index", unembedded, 0, 0, len(waits), stuck))
    queued = await call(redis, "LLEN", keys.QUEUED_JOBS)
    running, alive = [
        await call(redis, "ZCOUNT", key, time.time(), "+inf") for key in (keys.RUNNING_JOBS, keys.JOBS)
    ]
    found.append(StageStatus("jobs", queued, running, 0, alive))
    return found


async def backlog(redis: Redis, space: str) -> int:
    return int(await call(redis, "HGET", keys.BACKLOG, space) or 0)


async def dead_letters(redis: Redis, space: str) -> list[Entry]:
    """Without their data."""
    found = (Entry.read(raw) async for page in entries.scan(redis, keys.DEAD) for raw in page)
    return [entry._replace(data=b"") async for entry in found if entry.space == space]


async def _stage(redis: Redis, name: str, stream: str) -> StageStatus:
    pending, waits = await _consumers(redis, stream)
    try:
        length = await call(redis, "XLEN", stream)
    except exceptions.ResponseError as error:
        return StageStatus(name, 0, 0, 0, 0, f"Redis refuses {stream}: {error}")
    oldest = [
        Entry.read(raw).added_at.timestamp()
        for raw in await call(redis, "XRANGE", stream, "-", "+", "COUNT", 1)
    ]
    age = round(max(0.0, time.time() - oldest[0]), 3) if oldest else 0.0
    return StageStatus(
        name, max(0, length - pending), pending, age, len(waits), max(waits, default="") or None
    )


async def _consumers(redis: Redis, stream: str) -> tuple[int, list[str]]:
    """The entries that consumers hold, and what each live one is waiting for."""
    try:
        consumers = await redis.xinfo_consumers(stream, keys.GROUPS[stream])
    except exceptions.ResponseError:  # no worker has made the group yet
        return 0, []
    leases = [keys.lease(stream, consumer["name"].decode()) for consumer in consumers]
    waits = await call(redis, "MGET", *leases) if leases else []
    return sum(consumer["pending"] for consumer in consumers), [
        wait.decode() for wait in waits if wait is not None
    ]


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
