"""The `load` command, which takes a run of an export's records. Loading twice changes nothing."""

from datetime import UTC, datetime

from msgspec.structs import replace

from factbus.errors import Invalid
from factbus.models import Place, Tier
from factbus.operations import Loaded
from memory.audiences import SPACE, handle_key, origin_keys
from memory.claims import Claim
from memory.handles import usual_channel, usual_handle, usual_place
from memory.messages import StoredMessage, is_covered, is_erased
from memory.records import Load, Record
from memory.slots import Slot
from memory.zones import Zone, read_zone, zone_seen
from storage import agents, audit, claims, inbox, messages, repair, watermarks, zones
from workers.resolver import removal, spellings
from workers.resolver.call import Call
from workers.resolver.dating import date_claims
from workers.resolver.forgetting import watermark_keys
from workers.resolver.persons import MAX_HANDLES, join
from workers.resolver.repair import blank_forgotten_audit, remove_forgotten_words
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
        person = list(map(usual_handle, record.person or ()))
        if person and not await watermarks.load(transaction, [SPACE, *map(handle_key, person)]):
            await join(work, person)
            loaded += 1
    loaded += await _load_messages(work, [record.message for record in records if record.message])
    loaded += await _load_claims(work, [record.claim for record in records if record.claim])
    loaded += await _load_tiers(work, [record.tier for record in records if record.tier])
    loaded += await _load_inbox_and_audit(work, request)
    marks = {
        record.watermark[0]: record.watermark[1].astimezone(UTC) for record in records if record.watermark
    }
    await watermarks.raise_to(transaction, marks)
    loaded += len(marks) + await _load_zones(work, [record.zone for record in records if record.zone])

    # An export from version 0.1 still has what was forgotten, and its watermarks come last.
    if any(record.audit or record.letter or record.watermark for record in records):
        await repair.replace_keys(transaction)
    if any(record.audit and record.audit.entry.action == "forget" for record in records):
        await blank_forgotten_audit(work)
    if any(":" in key for key in marks):
        await remove_forgotten_words(work)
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
        if record.message and record.message.status == "pending" and not record.message.text:
            raise Invalid("the export is damaged: a `message` that has not settled has no text")
        if record.zone:
            read_zone(record.zone.zone)
        for place in (record.claim and record.claim.place, record.message and record.message.message):
            if place:
                usual_channel(place.channel)
        if record.message and record.message.message and record.message.message.at is None:
            raise Invalid("the export is damaged: a `message` has no time")
        if record.person and len(record.person) > MAX_HANDLES:
            raise Invalid("the export is damaged: a `person` has too many handles")


async def _load_messages(work: UnitOfWork, offered: list[StoredMessage]) -> int:
    known = await messages.load(work.transaction, [one.id for one in offered], StoredMessage)
    places = {one.message.place for one in offered if one.message}
    marks = await _erasures(work, places)
    new = {
        one.id: one
        for one in offered
        if one.id not in known and not (one.message and _is_erased(one.message.place, one.message.at, marks))
    }
    for one in new.values():
        if one.status == "pending":
            # Its entry stayed in the other install's Redis, so only a replay can take it to the model.
            one.status, one.reason = "failed", "exported before the model had read it: replay it"
    # An export from version 0.1 has no zones, and its dates are about to be read.
    seen = filter(None, (zone_seen(one.message) for one in new.values() if one.message))
    await zones.save(work.transaction, [replace(zone, handle=usual_handle(zone.handle)) for zone in seen])
    await spellings.record(work, places)
    await spellings.save_respelt(work, list(new.values()))
    return len(new)


async def _load_claims(work: UnitOfWork, offered: list[Claim]) -> int:
    transaction, places = work.transaction, {claim.place for claim in offered if claim.place}
    marks = await _erasures(work, places)
    spelt = {
        claim.id: claim.place for claim in offered if claim.place and claim.place != usual_place(claim.place)
    }
    offered = [
        spellings.respelt(transaction.name, c) for c in offered if not _is_erased(c.place, c.at, marks)
    ]
    # A message that was edited or deleted here since the export no longer stands behind its old claims.
    behind = await messages.load(
        transaction, {claim.receipt for claim in offered if claim.receipt}, StoredMessage
    )
    standing = {claim_id for stored in behind.values() for _, claim_id in stored.claims}
    offered = [claim for claim in offered if claim.receipt is None or claim.id in standing]

    await work.meet(claim.place for claim in offered)
    keys = {claim.id: watermark_keys(work, claim, spelt.get(claim.id)) for claim in offered}
    marks = await watermarks.load(transaction, {key for some in keys.values() for key in some})
    # What `forget` leaves in a slot has the very time of its watermark.
    forgotten = {c.id: c for c in offered if is_covered(keys[c.id], c.at, marks) and not c.forgot_version}
    kept = [claim for claim in offered if claim.id not in forgotten]
    await removal.remove_words(work, {claim.receipt for claim in forgotten.values() if claim.receipt})
    await spellings.record(work, places)
    await spellings.refile(work, [claim for claim in kept if claim.id in spelt])
    await date_claims(work, kept)
    await claims.add(transaction, kept)
    added = await transaction.send()
    await work.fold_in(kept)
    return added


async def _load_zones(work: UnitOfWork, offered: list[Zone]) -> int:
    marks = await watermarks.load(work.transaction, [SPACE, *(handle_key(one.handle) for one in offered)])
    kept = [one for one in offered if not is_covered([SPACE, handle_key(one.handle)], one.at, marks)]
    await zones.save(work.transaction, kept)
    return len(kept)


async def _erasures(work: UnitOfWork, places: set[Place]) -> dict[str, datetime]:
    every_spelling = places | set(map(usual_place, places))
    return await watermarks.load(
        work.transaction, {SPACE, *(key for one in every_spelling for key in origin_keys(one))}
    )


def _is_erased(place: Place | None, at: datetime | None, marks: dict[str, datetime]) -> bool:
    return is_erased(place, at, marks) or is_erased(place and usual_place(place), at, marks)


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
