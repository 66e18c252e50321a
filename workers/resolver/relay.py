"""From the change log to the facts stream."""

from collections.abc import Sequence

from redis.asyncio import Redis

from bus import facts
from memory.changes import Change
from storage import changes
from storage.database import Space


async def relay(space: Space, redis: Redis, seq: int, fresh: Sequence[Change] = ()) -> None:
    """Bring the stream up to `seq`, making up for writers that died first and for a Redis that was wiped."""
    last = await facts.publish(redis, space.name, fresh)
    while last != seq:
        span = await changes.span(space)
        if seq < last <= span.seq:
            return
        # A mark past the log means that Postgres was restored from a backup.
        start = max(last if last <= span.seq else 0, span.trimmed, span.seq - facts.LENGTH)
        page = await changes.read(space, start, span.seq)
        last, seq = await facts.publish(redis, space.name, page, move=(last, start)), span.seq
