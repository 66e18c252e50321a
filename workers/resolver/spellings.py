"""Moves what version 0.1 stored under other spellings of a handle to the usual one."""

from collections.abc import Iterable

from msgspec.structs import replace

from factbus.models import Place
from memory.audiences import chat_key, digest, handle_key
from memory.claims import Claim, moved
from memory.handles import usual_handle, usual_place
from memory.messages import StoredMessage, receipt_id
from storage import messages, repair
from workers.resolver import persons
from workers.resolver.turns import save_messages
from workers.resolver.unit_of_work import UnitOfWork


async def merge(work: UnitOfWork) -> None:
    transaction = work.transaction
    places = [place for place in await repair.places(transaction) if place != usual_place(place)]
    linked = [
        person
        for person in await repair.linked_persons(transaction)
        if person != list(map(usual_handle, person))
    ]
    for person in linked:
        await persons.regroup(work, [[handle] for handle in person])
    for place in places:
        stored, made = await repair.said_at_place(transaction, place)
        await work.withdraw(made)
        await work.flush()
        await save_respelt(work, stored)
        made = [respelt(transaction.name, claim) for claim in made]
        await work.meet(claim.place for claim in made)
        await work.add(made)
        await refile(work, made)
        await work.flush()
    for person in linked:
        await persons.join(work, list(map(usual_handle, person)))
    await record(work, [*places, *(Place(*handle.split(":", 1)) for person in linked for handle in person)])
    if places:
        # These subscribers hold facts under slots that no longer exist.
        usual = list(map(usual_place, places))
        await work.meet(usual)
        merged = {handle_key(handle) for place in usual for handle in work.persons[place.handle]}
        work.log.add("reload", sorted(merged | set(map(chat_key, usual))))
    await work.flush()
    await repair.replace_keys(transaction)


async def record(work: UnitOfWork, places: Iterable[Place]) -> None:
    """Note the keys of these spellings, since audit entries and watermarks name only keys."""
    keys: dict[str, str] = {}
    for place in places:
        usual = usual_place(place)
        keys |= {handle_key(place.handle): handle_key(usual.handle), chat_key(place): chat_key(usual)}
    await repair.add_spellings(work.transaction, {old: new for old, new in keys.items() if old != new})


def respelt(space: str, claim: Claim) -> Claim:
    if claim.place is None or (place := usual_place(claim.place)) == claim.place:
        return claim
    receipt = digest(space, chat_key(place), claim.message) if claim.message else claim.receipt
    return replace(moved(claim, place), receipt=receipt)


async def save_respelt(work: UnitOfWork, stored: list[StoredMessage]) -> None:
    """Save each message at its usual place. One whose receipt changes with that keeps its old receipt too."""
    saved: dict[str, StoredMessage] = {}
    moving = []
    for one in stored:
        saved[one.id] = one
        if one.message and (place := usual_place(one.message.place)) != one.message.place:
            message = replace(one.message, channel=place.channel, sender=place.sender)
            receipt = receipt_id(work.transaction.name, message, "") if message.id else one.id
            saved[one.id] = replace(one, message=message) if receipt == one.id else one.receipt_only(one.id)
            moving += [replace(one, id=receipt, message=message)] if receipt != one.id else []
    twins = await messages.load(work.transaction, [one.id for one in moving], StoredMessage) if moving else {}
    for one in moving:
        # If it also came under the usual spelling, a deletion must take the claims of both.
        twin = saved.get(one.id) or twins.get(one.id)
        saved[one.id] = replace(twin, claims=twin.claims + one.claims) if twin and twin.text else twin or one
    await save_messages(work, list(saved.values()))


async def refile(work: UnitOfWork, made: list[Claim]) -> None:
    """A speaker's own topic in a group holds their handle, so their messages must list the new topics."""
    topics = {claim.id: claim.topic for claim in made if claim.owner}
    receipts = {claim.receipt for claim in made if claim.owner and claim.receipt}
    stored = (
        list((await messages.load(work.transaction, receipts, StoredMessage)).values()) if receipts else []
    )
    for one in stored:
        one.claims = [(topics.get(claim_id, topic), claim_id) for topic, claim_id in one.claims]
    await save_messages(work, stored)
