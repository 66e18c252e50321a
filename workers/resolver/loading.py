"""The `load` command, which takes a run of an export's records. Loading twice changes nothing."""

from datetime import UTC

from factbus.errors import Invalid
from factbus.models import Tier
from factbus.operations import Loaded
from memory.audiences import SPACE, handle_key, origin_keys
from memory.messages import StoredMessage, is_covered, is_erased
from memory.records import Load, Record
from memory.slots import Slot
from storage import agents, audit, claims, inbox, messages, watermarks
from workers.resolver.call import Call
from workers.resolver.persons import MAX_HANDLES, join
from workers.resolver.settle import unforgotten
from workers.resolver.unit_of_work import UnitOfWork


async def load(call: Call, request: Load) -> Loaded:
    work, transaction, records = call.work, call.work.transaction, request.records
    if request.space != transaction.name:
        raise Invalid(
            f"this export is of the space `{request.space}`: load it with an admin token of that space"
        )
    await _check(work, records)
    await work.flush()
    loaded = 0
    for record in records:
        if record.agent:
            loaded += await agents.restore(transaction, record.agent)
        if record.person and not await watermarks.load(transaction, [SPACE, *map(handle_key, record.person)]):
            await join(work, record.person)
            loaded += 1
    loaded += await _load_messages(work, [record.message for record in records if record.message])
    loaded += await _load_claims(work, request)
    loaded += await _load_tiers(work, [record.tier for record in records if record.tier])
    loaded += await _load_inbox_and_audit(work, request)
    marks = {
        record.watermark[0]: record.watermark[1].astimezone(UTC) for record in records if record.watermark
    }
    await watermarks.raise_to(transaction, marks)
    loaded += len(marks)
    return Loaded(loaded, len(records) - loaded)


async def _check(work: UnitOfWork, records: list[Record]) -> None:
    names = {
        *await agents.names(work.transaction),
        *(record.agent.agent for record in records if record.agent),
    }
    for record in records:
        if record.agent and record.agent.agent == "broadcast":
            raise Invalid("the export is damaged: no agent can be named `broadcast`")
        if record.letter and record.letter.recipient not in names:
            raise Invalid("the export is damaged: a `letter` is for an agent that it does not hold")
        if record.message and record.message.status == "pending":
            raise Invalid("the export is damaged: a `message` has not settled")
        if record.person and len(record.person) > MAX_HANDLES:
            raise Invalid("the export is damaged: a `person` has too many handles")


async def _load_messages(work: UnitOfWork, settled: list[StoredMessage]) -> int:
    known = await messages.load(work.transaction, [one.id for one in settled], StoredMessage)
    keys = {key for one in settled if one.message for key in origin_keys(one.message.place)}
    marks = await watermarks.load(work.transaction, keys)
    new = {
        one.id: one
        for one in settled
        if one.id not in known and not (one.message and is_erased(one.message.place, one.message.at, marks))
    }
    await messages.save(work.transaction, new.values())
    return len(new)


async def _load_claims(work: UnitOfWork, request: Load) -> int:
    offered = [record.claim for record in request.records if record.claim]
    marks = await watermarks.load(
        work.transaction, {key for claim in offered for key in origin_keys(claim.place)}
    )
    # A message that was edited or deleted here since the export no longer stands behind its old claims.
    behind = await messages.load(
        work.transaction, {claim.receipt for claim in offered if claim.receipt}, StoredMessage
    )
    standing = {claim_id for settled in behind.values() for _, claim_id in settled.claims}
    kept = [
        claim
        for claim in offered
        if not is_erased(claim.place, claim.at, marks) and (claim.receipt is None or claim.id in standing)
    ]
    await work.meet(claim.place for claim in kept)
    kept = await unforgotten(work, kept)
    await claims.add(work.transaction, kept)
    added = await work.transaction.send()
    await work.fold_in(kept)
    return added


async def _load_tiers(work: UnitOfWork, tiers: list[tuple[str, str, Tier]]) -> int:
    for tier in {tier for _, _, tier in tiers}:
        await work.retier([Slot(audience, topic) for audience, topic, its in tiers if its == tier], tier)
    return len(tiers)


async def _load_inbox_and_audit(work: UnitOfWork, request: Load) -> int:
    sent = [record.letter for record in request.records if record.letter]
    audited = [record.audit for record in request.records if record.audit]
    keys = {key for one in sent for key in one.erasure_keys} | {
        key for one in audited for key in one.erasure_keys
    }
    marks = await watermarks.load(work.transaction, {SPACE, *keys})
    sent = [one for one in sent if not is_covered([SPACE, *one.erasure_keys], one.message.at, marks)]
    audited = [one for one in audited if not is_covered([SPACE, *one.erasure_keys], one.entry.at, marks)]
    await inbox.add(work.transaction, sent)
    added = await work.transaction.send()
    await audit.add(work.transaction, audited)
    return added + await work.transaction.send()
