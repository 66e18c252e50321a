"""The commands that change who is who: link, unlink, change and erase."""

from factbus.errors import Invalid, TooLarge
from factbus.models import Place
from factbus.operations import Erased, Erasure, Link, Person, Unlink
from memory.audiences import EVERYONE, SPACE, Viewpoint, group_key, handle_key, person_key, turns_key
from memory.drafts import OF_FACT
from memory.handles import usual_channel, usual_handle
from memory.records import ChangePerson
from memory.slots import Slot
from memory.views import Position
from memory.zones import Zone, read_zone
from storage import erasure, handles, messages, rows, watermarks, zones
from workers.resolver import removal
from workers.resolver.call import Call
from workers.resolver.timing import SECOND
from workers.resolver.unit_of_work import CHUNK, UnitOfWork

MAX_HANDLES = 100


async def link(call: Call, request: Link) -> Person:
    person = await join(call.work, list(map(usual_handle, request.handles)))
    call.erasure_keys += map(handle_key, person)
    call.audit("link", new_value=person)
    return await _person(call.work, person)


async def join(work: UnitOfWork, some: list[str]) -> list[str]:
    """Make these handles, and all that are linked to them, one person."""
    before = list((await handles.persons(work.transaction, some)).values())
    person = sorted({handle for known in before for handle in known})
    if len(person) > MAX_HANDLES:
        raise TooLarge(f"a person can have at most {MAX_HANDLES} `handles`")
    if before[0] != person:
        await regroup(work, [person])
    return person


async def unlink(call: Call, request: Unlink) -> Person:
    handle = usual_handle(request.handle)
    before = (await handles.persons(call.work.transaction, [handle]))[handle]
    if rest := [other for other in before if other != handle]:
        await regroup(call.work, [rest, [handle]])
    call.erasure_keys += map(handle_key, before)
    call.audit("unlink", old_value=before, new_value=[handle])
    return await _person(call.work, [handle])


async def change(call: Call, request: ChangePerson) -> Person:
    transaction, handle = call.work.transaction, usual_handle(request.handle)
    if request.zone:
        read_zone(request.zone)
    person = (await handles.persons(transaction, [handle]))[handle]
    await zones.remove(transaction, person, only_chosen=True)
    await zones.save(
        transaction, [Zone(handle, True, request.zone, transaction.now())] if request.zone else []
    )
    call.erasure_keys += map(handle_key, person)
    call.audit("change_person", new_value={"handles": person, "zone": request.zone})
    return await _person(call.work, person)


async def _person(work: UnitOfWork, person: list[str]) -> Person:
    zone = (await zones.of_persons(work.transaction, person[:1])).get(person[0])
    return Person(person_key(person), person, zone, await handles.unheard(work.transaction, person))


async def erase(call: Call, request: Erasure) -> Erased:
    work, transaction = call.work, call.work.transaction
    if request.space not in (None, transaction.name):
        raise Invalid("`space` must be the name of this token's own space")
    await work.flush()
    handle = request.handle and usual_handle(request.handle)
    person = (await handles.persons(transaction, [handle]))[handle] if handle else []
    keys = [handle_key(handle) for handle in person] or [SPACE]
    if request.channel and request.group:
        keys = [group_key(usual_channel(request.channel), request.group)]
    # A gateway whose clock is a little ahead has stamped the messages that are on their way.
    now = transaction.now()
    call.erased = dict.fromkeys(keys, max(now, min(call.command.at, now + SECOND)))
    await watermarks.raise_to(transaction, call.erased)
    if request.space:
        erased = await erasure.remove_space(transaction, work.log.seq)
        work.log.add("reload", [EVERYONE, SPACE])
    else:
        erased = await _erase_keys(work, keys)
    await zones.remove(transaction, person)
    work.log.add("amended", [turns_key(EVERYONE)])
    if len(person) > 1:
        await regroup(work, [[handle] for handle in person])
    # What was logged before may just have been blanked, so the relay must read it from the log.
    work.logged, work.persons = [], {}
    call.audit("erase", audience="person" if person else "group" if request.group else None)
    return erased


async def _erase_keys(work: UnitOfWork, keys: list[str]) -> Erased:
    transaction = work.transaction
    in_groups = await messages.in_groups(transaction, keys)
    said = (
        statement
        for one in in_groups
        if one.message and one.message.role == "user"
        for statement in removal.of_message(one)
    )
    await removal.remove_echoes(work, said, record=False)
    await work.flush()
    await erasure.blank_changes(transaction, keys)
    await erasure.remove_records(transaction, keys)
    receipts = await erasure.remove_messages(transaction, keys)
    removed = await erasure.remove_claims(transaction, keys)
    work.removed_sources |= {*receipts, *(OF_FACT + id for _, _, id in removed)}
    for start in range(0, len(removed), CHUNK):
        chunk = removed[start : start + CHUNK]
        await work.meet(place for place, _, _ in chunk)
        viewpoints = [(work.viewpoint(place), topic) for place, topic, _ in chunk]
        slots = {Slot(viewpoint.audience, topic): viewpoint for viewpoint, topic in viewpoints}
        work.removed_from |= {slot.id for slot in slots}
        await work.refold(slots)
        await work.flush()
    return Erased(len(receipts), len(removed))


async def regroup(work: UnitOfWork, persons: list[list[str]]) -> None:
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
