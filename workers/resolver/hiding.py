"""Carries out a request to forget, in a way that an admin can undo: a rule can misfire."""

from collections.abc import Sequence

from factbus.errors import NotFound
from factbus.models import Fact, Place, Turn
from factbus.operations import AuditEntry, Restore, Restored
from memory.audiences import audience_of, digest, origin_keys
from memory.claims import Claim
from memory.messages import StoredMessage, is_covered, said_at
from memory.records import Audited, Hidden
from storage import audit, claims, facts, hidden, messages, removed_words, watermarks
from workers.resolver import borrowing, removal
from workers.resolver.call import Call
from workers.resolver.forgetting import watermark_keys
from workers.resolver.turns import as_settled, save_messages
from workers.resolver.unit_of_work import UnitOfWork


async def hide(
    work: UnitOfWork,
    place: Place,
    request: Fact | Turn,
    meant: Sequence[Fact | Turn],
    *,
    with_request: bool = True,
) -> None:
    """Take out the request, what it means, and the replies that repeat either."""
    transaction, began = work.transaction, work.transaction.now()
    await work.flush()
    await work.meet([place])
    asked = await _own_claims(work, place, request)
    receipt = (
        request.receipt
        if isinstance(request, Turn)
        else max(asked, key=lambda c: c.order).receipt
        if asked
        else None
    )
    asking = (await messages.load(transaction, [receipt], StoredMessage)).get(receipt) if receipt else None
    if not (asking and asking.text) or asking.restored:
        return
    found = [
        claim for one in meant for claim in await _own_claims(work, place, one) if claim.at <= request.at
    ]
    turns = {one.receipt for one in meant if isinstance(one, Turn)}
    found += await _claims_since_read(work, meant)
    if not (found or turns):
        return
    asked += await _claims_since_read(work, [request]) if with_request else []
    taken = list({claim.id: claim for claim in (*found, *asked)}.values())
    await removal.remove_claims(work, taken)
    emptied = await removal.remove_words(
        work, {asking.id, *turns, *filter(None, (claim.receipt for claim in taken))}
    )
    said = [statement for claim in found for statement in removal.of_claim(claim)]
    said += (
        statement for one in emptied if one.id in (asking.id, *turns) for statement in removal.of_message(one)
    )
    emptied += await removal.remove_echoes(work, said, forgotten=True)
    await borrowing.take_back(work)

    places = {
        place,
        *(one.message.place for one in emptied if one.message),
        *(claim.place for claim in taken),
    }
    keys = sorted({key for one in places for key in origin_keys(one)[1:]})
    await hidden.add(transaction, asking.id, Hidden(began, transaction.now(), emptied, taken), keys)
    entry = AuditEntry(
        at=transaction.now(),
        action="hide",
        agent=asking.agent or "",
        audience=audience_of(place),
        new_value={"receipt": asking.id, "handle": place.handle, "messages": len(emptied)},
    )
    await audit.add(transaction, [Audited(digest(asking.id, "hide"), entry, origin_keys(place)[1:])])


async def hide_facts(work: UnitOfWork, request: StoredMessage, ids: list[str]) -> None:
    """For a request that a model has recognised. Whatever else the model found in it stays."""
    assert request.message
    place, now = request.message.place, work.transaction.now()
    await work.flush()
    await work.meet([place])
    rows = [await facts.by_id(work.transaction, id, [work.viewpoint(place).audience], now) for id in ids]
    await hide(work, place, request.as_turn(), [row.state.fact for row in rows if row], with_request=False)


async def _claims_since_read(work: UnitOfWork, shown: Sequence[Fact | Turn]) -> list[Claim]:
    """A model may have made facts of a turn between its being chosen and now."""
    turns = {one.receipt: one.text for one in shown if isinstance(one, Turn)}
    stored = await messages.load(work.transaction, turns, StoredMessage) if turns else {}
    return await claims.of_messages(
        work.transaction, [one for id, one in stored.items() if one.text == turns[id]]
    )


async def _own_claims(work: UnitOfWork, place: Place, shown: Fact | Turn) -> list[Claim]:
    """What this place's person has claimed in the fact's slot. Nobody can have another's words hidden."""
    if isinstance(shown, Turn):
        return []
    viewpoint = work.viewpoint(place)
    row = await facts.by_id(work.transaction, shown.id, [viewpoint.audience], work.transaction.now())
    if row is None:
        return []
    homes = viewpoint.homes if row.own else [row.slot.audience]
    filed = await claims.load(work.transaction, [(home, row.slot.topic) for home in homes])
    own = work.persons[place.handle]
    return [
        claim for claim in filed if claim.place and claim.place.handle in own and not claim.forgot_version
    ]


async def restore(call: Call, request: Restore) -> Restored:
    """What has been edited, deleted or forgotten since it was hidden stays out."""
    work, transaction = call.work, call.work.transaction
    await work.flush()
    was = await hidden.take(transaction, request.receipt)
    if was is None:
        raise NotFound("no request to forget has this `receipt`: `factbus audit --action hide` lists them")
    now = await messages.load(transaction, [one.id for one in was.messages], StoredMessage)
    await work.meet(claim.place for claim in was.claims)
    keys = {claim.id: watermark_keys(work, claim) for claim in was.claims}
    marks = await watermarks.load(transaction, {key for some in keys.values() for key in some})
    forgotten = [claim for claim in was.claims if is_covered(keys[claim.id], claim.at, marks)]
    gone = {claim.receipt for claim in forgotten if claim.receipt}
    gone |= {one.id for one in was.messages if not _is_unrevised(one, now.get(one.id))}
    back = [as_settled(one) for one in was.messages if one.id not in gone]
    for one in back:
        one.restored = True

    times = {said_at(one.message) for one in was.messages if one.message} | {claim.at for claim in was.claims}
    await removed_words.remove(transaction, was.began, was.ended, times)
    await work.add([claim for claim in was.claims if claim.receipt not in gone and claim not in forgotten])
    await save_messages(work, back, [one.id for one in back])
    # The replies that repeat what stays out must stay out too.
    stays_out = [statement for one in was.messages if one.id in gone for statement in removal.of_message(one)]
    await removal.remove_echoes(work, stays_out)
    call.audit("restore", new_value={"receipt": request.receipt, "messages": len(back)})
    return Restored(len(back))


def _is_unrevised(was: StoredMessage, now: StoredMessage | None) -> bool:
    if not (now and now.message and was.message):
        return False
    return not now.message.deleted and now.message.edited_at == was.message.edited_at
