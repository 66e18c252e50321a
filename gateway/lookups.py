"""`recall`, `history` and the list of facts, straight from Postgres."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

from factbus.errors import Invalid
from factbus.models import Fact
from factbus.tools import History, Recall, Recalled, Versions
from gateway import versions
from memory.audiences import NOWHERE, Viewpoint
from memory.slots import subjects
from memory.views import Row, newest
from runtime.pages import first_page
from storage import facts
from storage.database import Space

MAX_MEMBERS = 1000

_CURSOR = re.compile(r"([01])\.(\w*)\.(\w*)\.(\d{1,18})", re.ASCII)


async def recall(space: Space, viewpoint: Viewpoint, request: Recall) -> tuple[Recalled, int]:
    """Also returns the `seq` that the answer stands at."""
    sources = _sources(viewpoint, request.category, request.key)
    seq, rows = await facts.under(space, [(point.audience, prefix) for point, prefix in sources])
    now = datetime.now(UTC)
    for point, prefix in sources:
        mine = _under(rows, point, prefix)
        if request.as_of:
            held = await _held_at(space, point, prefix, mine, request.as_of)
        else:
            held = [row.state.fact for row in mine if row.shown and row.state.holds(now)]
        held = _newest_first(fact for fact in held if fact.kind != "note")
        if single := [fact for fact in held if fact.kind == "value"]:
            return Recalled(single[0]), seq
        if held:
            members = first_page(held[:MAX_MEMBERS]).items
            return Recalled(held[0], members, len(members) < len(held)), seq
    return Recalled(None), seq


async def history(space: Space, viewpoint: Viewpoint, request: History) -> Versions:
    """Of the same audience that `recall` would answer from."""
    sources = _sources(viewpoint, request.category, request.key)
    _, rows = await facts.under(space, [(point.audience, prefix) for point, prefix in sources])
    for point, prefix in sources:
        current = [row.state.fact for row in _under(rows, point, prefix) if row.live]
        if found := await versions.page(space, point, prefix, current, request.limit, request.cursor):
            return found
    return Versions([])


async def page(
    space: Space, audiences: list[str] | None, cursor: str | None, limit: int, seq: int
) -> tuple[list[Fact], str | None, int]:
    """Facts of these views, or of the whole space, with the next cursor and the `seq` of the first page."""
    parts = _CURSOR.fullmatch(cursor or f"0...{seq}")
    if parts is None:
        raise Invalid("`cursor` is not one that this call gave")
    first, after, seq = int(parts[1]), (parts[2], parts[3]), int(parts[4])
    now, found, cursor = datetime.now(UTC), list[Fact](), None
    if audiences is None:
        rows, more = await facts.page_of_space(space, after, limit, now)
        cursor = f"0.{rows[-1].audience}.{rows[-1].topic}.{seq}" if more else None
        return [row.state.fact for row in rows], cursor, seq
    for view, audience in list(enumerate(audiences))[first:]:
        start = after if view == first else ("", "")
        rows, more = await facts.page_of_audience(space, audience, start, limit - len(found), now)
        found += [row.state.fact for row in rows]
        cursor = f"{view}.{rows[-1].topic}.{found[-1].slot}.{seq}" if rows else cursor
        if more:
            return found, cursor, seq
    return found, None, seq


def _sources(viewpoint: Viewpoint, category: str, key: str) -> list[tuple[Viewpoint, str]]:
    """Each audience and topic prefix that could hold the answer, the preferred one first."""
    points = [viewpoint, NOWHERE] if viewpoint.place else [NOWHERE]
    return [(point, subject.prefix(key)) for point in points for subject in subjects(category, point)]


def _under(rows: list[Row], point: Viewpoint, prefix: str) -> list[Row]:
    audience = point.audience
    return [row for row in rows if row.audience == audience and row.topic.startswith(prefix)]


async def _held_at(space: Space, point: Viewpoint, prefix: str, rows: list[Row], at: datetime) -> list[Fact]:
    rivals = defaultdict(
        list, {topic: states[-1:] async for topic, states in versions.folds(space, point, prefix, at)}
    )
    for row in rows:
        # Of a group's past, a direct chat sees only the speaker's own current claim.
        if not row.own and row.state.fact.at <= at:
            rivals[row.topic].append(row.state)
    return [state.fact for states in rivals.values() if (state := newest(states, at)) and state.holds(at)]


def _newest_first(found: Iterable[Fact]) -> list[Fact]:
    return sorted(found, key=lambda fact: (fact.at, fact.version, fact.id), reverse=True)
