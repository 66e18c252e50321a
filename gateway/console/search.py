"""Finding facts of every audience. One call reads a bounded stretch of the space, however large that is."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta, Struct

from factbus.models import Audience, Fact, Tier
from storage import console
from storage.database import Space

PAGE = 50
STRETCH = 20_000
NEWEST = 2**62

Typed = Annotated[str, Meta(max_length=512, pattern=r"^[^\x00]*$")]


class FactSearch(Struct, forbid_unknown_fields=True):
    query: Typed = ""
    tier: Tier | None = None
    audience: Audience | None = None
    cursor: Annotated[int, Meta(ge=0, le=NEWEST)] = NEWEST


class FoundFacts(Struct):
    """Newest change first. A short or empty page is the last only if `next` is null."""

    facts: list[Fact]
    next: int | None


async def search(space: Space, request: FactSearch) -> FoundFacts:
    oldest = await console.stretch(space, request.cursor, STRETCH)
    seqs, words = range(oldest or 0, request.cursor), request.query.split()
    rows, more = await console.matching(
        space, seqs, words, request.tier, request.audience, PAGE, datetime.now(UTC)
    )
    return FoundFacts([row.state.fact for row in rows], rows[-1].seq if more else oldest)
