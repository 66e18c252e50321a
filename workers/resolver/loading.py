"""The `load` command, which takes a run of an export's records. Loading twice changes nothing."""

from datetime import UTC

from factbus.errors import Invalid
from factbus.models import Tier
from factbus.operations import Loaded
from memory.audiences import SPACE, handle_key, origin_keys
from memory.messages import Settled, is_covered, is_erased
from memory.records import Load, Record
from memory.slots import Slot
from storage import agents, audit, claims, inbox, messages, watermarks
from workers.resolver.call import Call
from workers.resolver.ledger import Ledger
from workers.resolver.persons import MAX_HANDLES, join
from workers.resolver.settle import unforgotten


async def load(call: Call, request: Load) -> Loaded:
    ledger, transaction, records = call.ledger, call.ledger.transaction, request.records
    if request.space != transaction.name:
        raise Invalid(
            f"this export is of the space `{request.space}`: load it with an admin token of that space"
        )
    await _check(ledger, records)
    await ledger.flush()
    loaded = 0
    for record in records:
        if record.agent:
            loaded += await agents.restore(transaction, record.agent)
        if record.person and not await watermarks.load(transaction, [SPACE, *map(handle_key, record.person)]):
            await join(ledger, record.person)
            loaded += 1
    loaded += await _load_messages(ledger, [record.message for record in records if record.message])
    loaded += await _load_claims(ledger, request)
    loaded += await _load_tiers(ledger, [record.tier for record in records if record.tier])
    loaded += await _load_letters_and_audit(ledger, request)
    marks = {
        record.watermark[0]: record.watermark[1].astimezone(UTC) for record in records if record.watermark
    }
    await watermarks.raise_to(transaction, marks)
    loaded += len(marks)
    return Loaded(loaded, len(records) - loaded)


async def _check(ledger: Ledger, records: list[Record]) -> None:
    names = {
        *await agents.names(ledger.transaction),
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


async def _load_messages(ledger: Ledger, settled: list[Settled]) -> int:
    known = await messages.load(ledger.transaction, [one.id for one in settled], Settled)
    keys = {key for one in settled if one.message for key in origin_keys(one.message.place)}
    marks = await watermarks.load(ledger.transaction, keys)
    new = {
        one.id: one
        for one in settled
        if one.id not in known and not (one.message and is_erased(one.message.place, one.message.at, marks))
    }
    await messages.save(ledger.transaction, new.values())
    return len(new)


async def _load_claims(ledger: Ledger, request: Load) -> int:
    offered = [record.claim for record in request.records if record.claim]
    marks = await watermarks.load(
        ledger.transaction, {key for claim in offered for key in origin_keys(claim.place)}
    )
    # A message that was edited or deleted here since the export no longer stands behind its old claims.
    behind = await messages.load(
        ledger.transaction, {claim.receipt for claim in offered if claim.receipt}, Settled
    )
    standing = {claim_id for settled in behind.values() for _, claim_id in settled.claims}
    kept = [
        claim
        for claim in offered
        if not is_erased(claim.place, claim.at, marks) and (claim.receipt is None or claim.id in standing)
    ]
    await ledger.meet(claim.place for claim in kept)
    kept = await unforgotten(ledger, kept)
    await claims.add(ledger.transaction, kept)
    added = await ledger.transaction.send()
    await ledger.fold_in(kept)
    return added


async def _load_tiers(ledger: Ledger, tiers: list[tuple[str, str, Tier]]) -> int:
    for tier in {tier for _, _, tier in tiers}:
        await ledger.retier([Slot(audience, topic) for audience, topic, its in tiers if its == tier], tier)
    return len(tiers)


async def _load_letters_and_audit(ledger: Ledger, request: Load) -> int:
    letters = [record.letter for record in request.records if record.letter]
    entries = [record.audit for record in request.records if record.audit]
    keys = {key for letter in letters for key in letter.about} | {key for one in entries for key in one.about}
    marks = await watermarks.load(ledger.transaction, {SPACE, *keys})
    letters = [
        letter for letter in letters if not is_covered([SPACE, *letter.about], letter.message.at, marks)
    ]
    entries = [one for one in entries if not is_covered([SPACE, *one.about], one.entry.at, marks)]
    await inbox.add(ledger.transaction, letters)
    added = await ledger.transaction.send()
    await audit.add(ledger.transaction, entries)
    return added + await ledger.transaction.send()
