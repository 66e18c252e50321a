"""Undoes a run with a fast clock, whose statements would beat every new one until their time came."""

from datetime import timedelta

from msgspec.structs import replace

from memory.messages import said_at
from runtime.logs import log
from storage import clock
from workers.resolver.timing import MICROSECOND, SECOND
from workers.resolver.turns import save_messages
from workers.resolver.unit_of_work import UnitOfWork


async def correct_fast_clock(work: UnitOfWork) -> None:
    if work.transaction.clock_was_fast:
        log.warning("clock_set_back", space=work.transaction.name)
        await set_back_future_times(work)


async def set_back_future_times(work: UnitOfWork) -> None:
    """The true times are lost. Each goes, in order, just after the last time that can be trusted."""
    transaction, now = work.transaction, work.transaction.now()
    claims, stored = (
        await clock.future_claims(transaction, now),
        await clock.future_messages(transaction, now),
    )
    said = [one.message for one in stored if one.message]
    times = sorted({claim.at for claim in claims} | {said_at(one) for one in said if said_at(one) > now})
    # A message that is being accepted now must still come after them, even if its time is in whole seconds.
    latest = now - 2 * SECOND
    last = await clock.last_past_time(transaction, now) or latest
    start = max(last, now - timedelta(hours=1))
    corrected = {at: (start + (number + 1) * MICROSECOND) for number, at in enumerate(times)}

    await work.withdraw(claims)
    await work.add([replace(claim, at=corrected[claim.at].astimezone(claim.at.tzinfo)) for claim in claims])
    for one in stored:
        assert one.message
        at = said_at(one.message)
        one.message.at = corrected.get(at, at).astimezone(at.tzinfo)
        if one.message.edited_at and one.message.edited_at > now:
            one.future_edit, one.message.edited_at = one.message.edited_at, latest
    await save_messages(work, stored)
    await work.flush()
    # As late as can be, so that a watermark still refuses what was said before it.
    await clock.set_back(transaction, now, max(last, latest))
