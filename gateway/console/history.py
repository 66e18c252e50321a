"""One fact's versions, with the messages and tool calls behind each."""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from factbus.errors import NotFound
from factbus.models import Fact, Message, Place
from memory.audiences import Viewpoint
from memory.fold import State, fold, versions
from memory.messages import StoredMessage
from storage import console, messages
from storage.database import Space

MAX_CLAIMS = 100


class Origin(Struct):
    """Where one claim came from. A tool call has no `message`."""

    at: datetime
    agent: str
    retract: bool
    message: Message | None


class Version(Struct):
    version: int
    value: Any
    origins: list[Origin]


class FactHistory(Struct):
    """Newest first; `truncated` says that older claims exist.

    `place` is where to correct or forget the fact from. It is `hidden` while its person sees
    something newer that they said in a group.
    """

    fact: Fact
    place: Place | None
    hidden: bool
    versions: list[Version]
    truncated: bool


async def history(space: Space, fact_id: str) -> FactHistory:
    now = datetime.now(UTC)
    async with space.database.snapshot(space.name) as moment:
        row = await console.by_id(moment, fact_id, now) if fact_id.isalnum() else None
        if row is None:
            raise NotFound("no current fact has this id: it was replaced, forgotten or has expired")
        fact = row.state.fact
        viewpoint = Viewpoint(_place(row.state), fact.handles or [])
        claims, more = await console.newest_claims(moment, viewpoint.homes, row.topic, MAX_CLAIMS)
        said = await messages.load(
            moment, {claim.receipt for claim in claims if claim.receipt}, StoredMessage
        )

    states = fold(claims, viewpoint)
    # A fold of only the newest claims counts its versions from 1.
    skipped = fact.version - states[claims[0].id].fact.version
    listed = {
        number: Version(number + skipped, version.value, [])
        for number, version in versions(states.values()).items()
        if version.expires_at is None or version.expires_at > now
    }
    for claim in claims:
        state = states[claim.id]
        # A retraction of some other value says nothing about this one.
        if state.fact.version in listed and claim.retract == state.empty:
            settled = said.get(claim.receipt or "")
            origin = Origin(claim.at, claim.agent, claim.retract, settled.message if settled else None)
            listed[state.fact.version].origins.append(origin)
    newest_first = list(listed.values())[::-1]
    return FactHistory(fact, viewpoint.place, not row.shown, newest_first, more)


def _place(state: State) -> Place | None:
    """A correction stays with whoever said the fact, so that it follows them through an unlink or erasure."""
    fact = state.fact
    if fact.audience == "fleet":
        return None
    handle = fact.about if fact.about and fact.about in state.speakers else state.speakers[-1]
    channel, _, sender = handle.partition(":")
    return Place(channel, sender, fact.group)
