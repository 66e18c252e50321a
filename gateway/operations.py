"""Status and replay, for operators."""

from itertools import groupby

import msgspec

from bus import keys, status
from bus.admission import Accepted
from bus.connection import call
from bus.status import read_usage
from factbus.models import MAX_BATCH
from factbus.operations import SpaceStatus
from gateway.service import Service
from memory.messages import StoredMessage
from storage import backfills, changes, messages, tiers, vectors


async def space_status(service: Service, name: str) -> SpaceStatus:
    space, redis = service.database.space(name), service.redis
    seq = (await changes.newest(service.database, [name]))[name]
    unembedded = await vectors.count_waiting(space, service.reader_name)
    return SpaceStatus(
        space=name,
        seq=seq,
        stages=await status.stages(redis, unembedded),
        backlog=await status.backlog(redis, name),
        dead_letters=len(await status.dead_letters(redis, name)),
        failed=await messages.count_failed(space),
        tiers=await tiers.counts(space),
        model=await read_usage(redis, name),
        backfills=await backfills.progress(space),
        changes=await changes.count(space),
    )


async def replay(service: Service, name: str, ids: list[str] | None) -> int:
    """Send failed messages through the pipeline again, and count them."""
    space, replayed = service.database.space(name), set[str]()
    dead = await status.dead_letters(service.redis, name)
    after, more = "", True
    while more:
        page, more = await messages.failed(space, after, MAX_BATCH, ids)
        replayed |= await _requeue(service, name, page)
        after = page[-1].id if page else after
    if revived := [entry.id for entry in dead if entry.receipt in replayed]:
        await call(service.redis, "XDEL", keys.DEAD, *revived)
    return len(replayed)


async def _requeue(service: Service, space: str, failed: list[StoredMessage]) -> set[str]:
    for agent, theirs in groupby(failed, lambda settled: settled.agent or ""):
        queued = [Accepted(one.id, msgspec.json.encode(one.message), one.before or "") for one in theirs]
        await service.intake.queue(space, agent, queued)
    return {settled.id for settled in failed}
