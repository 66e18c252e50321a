"""The `forget` command, and what keeps a forgotten fact from coming back."""

import time
from datetime import datetime

from factbus.models import Place
from factbus.tools import Forget, Forgotten
from memory.audiences import KEY_LENGTH, Viewpoint, audience_of, handle_key
from memory.claims import Claim, forget_key, moved
from memory.fold import State
from memory.slots import Slot, key_prefix, personal, subjects
from memory.views import origins
from storage import claims, watermarks
from workers.resolver import removal
from workers.resolver.call import Call
from workers.resolver.unit_of_work import UnitOfWork
from workers.resolver.writes import check_owner, fact_by_id


async def forget(call: Call, write: Forget) -> Forgotten:
    """From a direct chat, it also takes back what that person said about the same thing in groups."""
    work = call.work
    viewpoint = work.viewpoint(write.place, shared=write.shared)
    await work.flush()
    if write.id:
        row = await fact_by_id(call, write.id, write.shared, own_words_in_groups=True)
        if row is None:
            return Forgotten(False)
        prefixes, fact = [row.topic], row.state.fact
        # An extractor's key can quote the fact, as in "preference for olives".
        quotes = fact.kind != "note" and fact.source == fact.channel
        category, key = (None, None) if quotes else (fact.category, fact.key)
    else:
        assert write.category and write.key
        category, key = write.category, write.key
        meant = subjects(category, viewpoint)
        for subject in meant:
            check_owner(call, subject)
        prefixes = [subject.prefix(key) for subject in meant]

    found = await _claims_under(work, viewpoint, prefixes)
    await work.fetch(map(work.slot_of, found))
    states = {slot: state for slot in set(map(work.slot_of, found)) if (state := work.state(slot))}
    now = work.transaction.now()
    until = max([now, *(claim.at for claim in found)])
    call.erasure_keys += {key for state in states.values() for key in origins(state)}
    own = {slot: state for slot, state in states.items() if slot.audience == viewpoint.audience}
    speakers = set(viewpoint.handles)
    held = any(
        state.holds(now) and (slot in own or speakers & {*state.speakers}) for slot, state in states.items()
    )

    await removal.remove_claims(work, found)
    await work.add(
        [_version_mark(call, viewpoint, *pair, until) for pair in own.items() if _is_numbered(pair[1])]
    )
    await removal.remove_words(work, {claim.receipt for claim in found if claim.receipt})
    await removal.remove_echoes(
        work, (one for claim in found for one in removal.of_claim(claim)), forgotten=True
    )
    marks = {forget_key(home, prefix): until for home in viewpoint.homes for prefix in prefixes}
    await watermarks.raise_to(work.transaction, marks)
    call.audit("forget", audience=audience_of(viewpoint.place), category=category, key=key)
    return Forgotten(held)


async def _claims_under(work: UnitOfWork, viewpoint: Viewpoint, prefixes: list[str]) -> list[Claim]:
    found = await claims.load(
        work.transaction, [(home, prefix) for home in viewpoint.homes for prefix in prefixes]
    )
    if viewpoint.handles:
        in_groups = await claims.in_groups(
            work.transaction, viewpoint.homes, prefixes[0][KEY_LENGTH : 2 * KEY_LENGTH]
        )
        found += [
            claim
            for claim in in_groups
            if claim.owner in (None, *viewpoint.handles)
            and personal(claim.topic, claim.category).startswith(tuple(prefixes))
        ]
    await work.meet(claim.place for claim in found)
    return found


def _is_numbered(state: State) -> bool:
    return state.fact.kind == "value" and state.fact.version > 0


def _version_mark(call: Call, viewpoint: Viewpoint, slot: Slot, state: State, at: datetime) -> Claim:
    """Keeps a slot's version number, so that an `if_version` from before cannot match a later value."""
    return Claim(
        id=call.new_id(slot.topic),
        topic=slot.topic,
        audience=audience_of(viewpoint.place),
        place=viewpoint.place,
        at=at,
        arrival=time.time_ns(),
        category="",
        key="",
        value=None,
        text="",
        retract=True,
        agent=call.command.agent,
        source="",
        forgot_version=state.fact.version,
    )


def watermark_keys(work: UnitOfWork, claim: Claim, spelt: Place | None = None) -> list[str]:
    """The keys of the watermarks that refuse this claim, if it was made before them.

    `spelt` is another spelling of its place, under which a release before this one may have forgotten it.
    """
    filed = [(home, claim.topic) for home in work.viewpoint_of(claim).homes]
    if claim.place and claim.audience == "group":
        topic = personal(claim.topic, claim.category)
        filed += [(handle_key(handle), topic) for handle in work.persons[claim.place.handle]]
    if spelt:
        filed.append((moved(claim, spelt).home, moved(claim, spelt).topic))
    keys = [forget_key(home, prefix) for home, topic in filed for prefix in (topic, key_prefix(topic))]
    return [*keys, claim.asker] if claim.asker else keys
