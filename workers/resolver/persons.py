"""The commands that change who is who: link, unlink and erase."""

from datetime import UTC, datetime

from factbus.errors import Invalid, TooLarge
from factbus.models import Place
from factbus.operations import Erased, Erasure, Link, Person, Unlink
from memory.audiences import EVERYONE, SPACE, Viewpoint, group_key, handle_key, person_key
from memory.slots import Slot
from memory.views import Position
from storage import erasure, handles, rows, watermarks
from workers.resolver.call import Call
from workers.resolver.unit_of_work import CHUNK, UnitOfWork

MAX_HANDLES = 100


async def link(call: Call, request: Link) -> Person:
    person = await join(call.work, request.handles)
    call.erasure_keys += map(handle_key, person)
    call.audit("link", new_value=person)
    return Person(person_key(person), person)


async def join(work: UnitOfWork, some: list[str]) -> list[str]:
    """Make these handles, and all that are linked to them, one person."""
    before = list((await handles.persons(work.transaction, some)).values())
    person = sorted({handle for known in before for handle in known})
    if len(person) > MAX_HANDLES:
        raise TooLarge(f"a person can have at most {MAX_HANDLES} `handles`")
    if before[0] != person:
        await _regroup(work, [person])
    return person


async def unlink(call: Call, request: Unlink) -> Person:
    handle = request.handle
    before = (await handles.persons(call.work.transaction, [handle]))[handle]
    if rest := [other for other in before if other != handle]:
        await _regroup(call.work, [rest, [handle]])
    call.erasure_keys += map(handle_key, before)
    call.audit("unlink", old_value=before, new_value=[handle])
    return Person(person_key([handle]), [handle])


async def erase(call: Call, request: Erasure) -> Erased:
    work, transaction = call.work, call.work.transaction
    if request.space not in (None, transaction.name):
        raise Invalid("`space` must be the name of this token's own space")
    await work.flush()
    person = (await handles.persons(transaction, [request.handle]))[request.handle] if request.handle else []
    keys = [handle_key(handle) for handle in person] or [SPACE]
    if request.channel and request.group:
        keys = [group_key(request.channel, request.group)]
    call.erased = dict.fromkeys(keys, datetime.now(UTC))
    await watermarks.raise_to(transaction, call.erased)
    if request.space:
        erased = await erasure.remove_space(transaction, work.log.seq)
        work.log.add("reload", [EVERYONE, SPACE])
    else:
        erased = await _erase_keys(work, keys)
    if len(person) > 1:
        await _regroup(work, [[handle] for handle in person])
    # What was logged before may just have been blanked, so the relay must read it from the log.
    work.logged, work.persons = [], {}
    call.audit("erase", audience="person" if person else "group" if request.group else None)
    return erased


async def _erase_keys(work: UnitOfWork, keys: list[str]) -> Erased:
    transaction = work.transaction
    await erasure.blank_changes(transaction, keys)
    await erasure.remove_records(transaction, keys)
    messages = await erasure.remove_messages(transaction, keys)
    removed = await erasure.remove_claims(transaction, keys)
    work.erasing = True
    for start in range(0, len(removed), CHUNK):
        chunk = removed[start : start + CHUNK]
        await work.meet(place for place, _ in chunk)
        viewpoints = [(work.viewpoint(place), topic) for place, topic in chunk]
        await work.refold({Slot(viewpoint.audience, topic): viewpoint for viewpoint, topic in viewpoints})
        await work.flush()
    work.erasing = False
    return Erased(messages, len(removed))


async def _regroup(work: UnitOfWork, persons: list[list[str]]) -> None:
    """Rebuild the views of these persons, whose handles were grouped otherwise until now."""
    await work.flush()
    keys = [handle_key(handle) for person in persons for handle in person]
    # First, so that no feed passes on what follows to a handle that has just lost the right to it.
    work.log.add("reload", keys)
    for person in persons:
        await handles.save(work.transaction, person)
        work.persons |= dict.fromkeys(person, person)
    old = await rows.positions(work.transaction, keys)
    topics = sorted(old)
    viewpoints = [Viewpoint(Place(*person[0].split(":", 1)), person) for person in persons]
    for start in range(0, len(topics), CHUNK):
        chunk = topics[start : start + CHUNK]
        await _vacate(work, [Position(audience, topic) for topic in chunk for audience in old[topic]])
        await work.refold({Slot(point.audience, topic): point for point in viewpoints for topic in chunk})
        await work.flush()
    # And last, so that nobody can resume from the middle and replay it.
    work.log.add("reload", keys)


async def _vacate(work: UnitOfWork, positions: list[Position]) -> None:
    """Empty these positions. The group slots that had rows there are placed anew."""
    await work.fetch(positions)
    found = [row for position in positions for row in work.views.rows[position].values()]
    await work.fetch(row.slot for row in found)
    for row in found:
        work.views.put(Position(row.audience, row.topic), row.state.fact.slot, None)
        if not row.own:
            work.set(row.slot, work.state(row.slot))
