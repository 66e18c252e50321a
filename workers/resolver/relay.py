"""From the change log to the facts stream."""

from collections.abc import Sequence

from redis import exceptions
from redis.asyncio import Redis

from bus import facts
from bus.connection import refusal
from memory.changes import Change
from runtime.pages import first_page
from storage import changes
from storage.database import Space


async def relay(space: Space, redis: Redis, seq: int, fresh: Sequence[Change] = ()) -> None:
    """Bring the stream up to `seq`, making up for writers that died first and for a Redis that was wiped."""
    try:
        await _publish(space, redis, seq, fresh)
    except exceptions.ResponseError as error:
        # The changes are committed, and gateways find them in the log within a second.
        if not refusal(error):
            raise


async def _publish(space: Space, redis: Redis, seq: int, fresh: Sequence[Change]) -> None:
    last = await facts.publish(redis, space.name, first_page(fresh, lambda change: len(change.update)).items)
    while last != seq:
        # After a restore the stream's mark can be one that was undone, and then it moves back.
        start = await changes.resume_point(space, last, facts.LENGTH)
        if seq < start == last:
            return  # a later writer has brought it further
        if stretch := await changes.read(space, start):
            last = await facts.publish(redis, space.name, stretch.changes, move=(last, start))
            if last == stretch.reached and not stretch.more:
                return
