"""How the streams are doing."""

import time

from redis import exceptions
from redis.asyncio import Redis

from bus import entries, keys
from bus.connection import call
from bus.entries import Entry
from factbus.operations import StageStatus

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
    found.append(StageStatus("jobs", 0, 0, 0, await call(redis, "ZCOUNT", keys.JOBS, time.time(), "+inf")))
    return found


async def backlog(redis: Redis, space: str) -> int:
    return int(await call(redis, "HGET", keys.BACKLOG, space) or 0)


async def dead_letters(redis: Redis, space: str) -> list[Entry]:
    pages = [page async for page in entries.scan(redis, keys.DEAD)]
    return [entry for page in pages for raw in page if (entry := Entry.read(raw)).space == space]


async def _stage(redis: Redis, name: str, stream: str) -> StageStatus:
    pending, waits = await _consumers(redis, stream)
    length = await call(redis, "XLEN", stream)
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
