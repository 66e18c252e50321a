"""The commands that change facts: remember, know and correct."""

import time
from datetime import UTC, timedelta
from typing import Any

from msgspec import UNSET

from factbus.errors import Conflict, Forbidden, Invalid, NotFound
from factbus.models import Fact, Kind, Place
from factbus.tools import Know, Known, Remember, Remembered, Triple
from memory.audiences import audience_of
from memory.claims import Claim
from memory.fold import State
from memory.records import Correct
from memory.slots import Slot, Subject, as_text, subjects
from memory.views import Row, erasure_keys, origins
from storage import facts
from workers.resolver.call import Call
from workers.resolver.dating import date_claims
from workers.resolver.unit_of_work import UnitOfWork


def slots_of(work: UnitOfWork, write: Remember | Know) -> dict[Slot, Subject]:
    """The slots that a write could mean. It goes to the first that has a value, else to the last."""
    viewpoint = work.viewpoint(write.place, shared=write.shared)
    category, key, kind, value = _statement(write)
    return {
        Slot(viewpoint.audience, subject.topic(key, kind, value)): subject
        for subject in subjects(category, viewpoint)
    }


async def remember(call: Call, write: Remember) -> Remembered:
    slot, subject, held = await _target(call.work, write)
    check_owner(call, subject)
    version = held.fact.version if held else 0
    if write.if_version is not None and write.if_version != version:
        raise Conflict(f"`if_version` is {write.if_version}, but the current version is {version}")
    expires_at = call.work.transaction.now() + timedelta(seconds=write.ttl) if write.ttl else None
    fields: dict[str, Any] = {"expires_at": expires_at, "pin": write.tier, "source": write.source}
    fields["standing"] = write.standing
    fact = await _claim(call, slot, subject, write.key, "value", write.value, write.shared, **fields)
    return Remembered(fact, _audit_write(call, "remember", held, fact))


async def know(call: Call, write: Know) -> Known:
    slot, subject, _ = await _target(call.work, write)
    fact = await _claim(
        call, slot, subject, write.predicate, "triple", write.object, write.shared, relates=True
    )
    _audit_write(call, "know", None, fact)
    return Known(Triple(fact.id, fact.category, fact.key, as_text(fact.value), fact.written_by))


async def correct(call: Call, write: Correct) -> Remembered:
    row = await fact_by_id(call, write.id, write.shared)
    if row is None:
        raise NotFound("no current fact that can be seen from here has this id")
    held, slot, work = row.state, row.slot, call.work
    old, subject = held.fact, Subject(held.fact.bare_category, held.fact.about)
    await work.fetch([slot])
    if write.standing is not None and (write.value is UNSET or write.value == old.value):
        # The fact keeps its words, time and speaker.
        decided: dict[str, Any] = {"standing": write.standing, "only_standing": True, "retract": True}
        fact = await _claim(call, slot, subject, old.key, old.kind, None, write.shared, **decided)
        call.audit(
            "set_standing", audience=fact.audience, new_value={"id": fact.id, "standing": write.standing}
        )
        return Remembered(fact, None)
    if old.kind in ("note", "triple") and not (isinstance(write.value, str) and write.value.strip()):
        raise Invalid(f"the `value` of a {old.kind} must be text")
    topic = subject.topic(old.key, old.kind, write.value)
    if old.kind in ("member", "triple") and topic != slot.topic:
        # A member's slot is named by its value, so the corrected one is another slot.
        await _claim(call, slot, subject, old.key, old.kind, None, write.shared, retract=True)
        slot = Slot(slot.audience, topic)
        await work.fetch([slot])
    kept: dict[str, Any] = {
        "relates": held.relates,
        "standing": held.standing if write.standing is None else write.standing,
        "expires_at": old.expires_at,
        "pin": old.tier if held.pinned else None,
    }
    fact = await _claim(call, slot, subject, old.key, old.kind, write.value, write.shared, **kept)
    return Remembered(fact, _audit_write(call, "correct", held, fact))


def _statement(write: Remember | Know) -> tuple[str, str, Kind, Any]:
    if isinstance(write, Know):
        return write.subject, write.predicate, "triple", write.object
    return write.category, write.key, "value", write.value


async def _target(work: UnitOfWork, write: Remember | Know) -> tuple[Slot, Subject, State | None]:
    slots, now = slots_of(work, write), work.transaction.now()
    await work.fetch(slots)
    for slot, subject in slots.items():
        if (state := work.state(slot)) and state.holds(now):
            return slot, subject, state
    return *slots.popitem(), None


def check_owner(call: Call, subject: Subject) -> None:
    """In a group, what a member says of themselves can be changed only from their own place, or by an admin."""
    place = call.command.place
    if (
        subject.owner
        and place
        and not call.command.admin
        and subject.owner not in call.work.persons[place.handle]
    ):
        raise Forbidden(
            f"this is a fact of {subject.owner}: only their own place, or an admin, can change it"
        )


async def fact_by_id(
    call: Call, fact_id: str, shared: bool, *, own_words_in_groups: bool = False
) -> Row | None:
    """The fact, if this call may change it."""
    work, place = call.work, call.command.place
    await work.flush()
    row = await facts.by_id(
        work.transaction, fact_id, work.viewpoint(place).audiences, work.transaction.now()
    )
    if row is None:
        return None
    if (row.audience if own_words_in_groups else row.slot.audience) != work.viewpoint(
        place, shared=shared
    ).audience:
        audience = row.state.fact.audience
        how = {
            "fleet": "with `shared` or no place",
            "group": "from that group",
            "person": "from a direct chat",
        }
        raise Forbidden(f"a write touches only its own audience: change a {audience} fact {how[audience]}")
    check_owner(call, Subject(row.state.fact.bare_category, row.state.fact.about))
    return row


async def _claim(
    call: Call,
    slot: Slot,
    subject: Subject,
    key: str,
    kind: Kind,
    value: Any,
    shared: bool,
    source: str | None = None,
    **fields: Any,
) -> Fact:
    work, command, place = call.work, call.command, call.command.place
    check_owner(call, subject)
    if place and subject.owner:
        # It is filed as the owner's, so that it reaches their direct chats and goes with their erasure.
        place = Place(place.channel, subject.owner.partition(":")[2], place.group)
        await work.meet([place])
    claim = Claim(
        id=call.new_id(slot.topic),
        topic=slot.topic,
        audience=audience_of(command.place, shared=shared),
        place=place,
        at=await work.stamp(slot),
        arrival=time.time_ns(),
        category=subject.category,
        owner=subject.owner,
        key=key,
        kind=kind,
        value=value,
        text=_text(subject, key, kind, value),
        agent=command.agent,
        source=source or command.display_name,
        **fields,
    )
    await date_claims(work, [claim])
    await work.add([claim])
    state = work.state(slot)
    assert state is not None
    call.erasure_keys += origins(state)
    call.named += erasure_keys(state)
    return state.fact


def _text(subject: Subject, key: str, kind: Kind, value: Any) -> str:
    if kind == "note":
        return as_text(value)
    return f"{subject.name} {key}{'' if kind == 'triple' else ':'} {as_text(value)}"


def _audit_write(call: Call, action: str, held: State | None, fact: Fact) -> str | None:
    """Returns the warning, if the write replaced another agent's value."""
    replaced = held if held and held.fact.id != fact.id else None
    others = (
        [(at, agent) for agent, at in replaced.writers.items() if agent != fact.written_by]
        if replaced
        else []
    )
    call.erasure_keys += origins(held) if held else []
    call.audit(
        "conflict_resolution" if others else action,
        audience=fact.audience,
        category=fact.category,
        key=fact.key,
        old_value=replaced and replaced.fact.value,
        new_value=fact.value,
        old_agent=max(others)[1] if others else None,
    )
    if not others:
        return None
    at, agent = max(others)
    return f"overwrote the value that {agent} wrote at {at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
