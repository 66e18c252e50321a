"""`ask`: a breadth-first walk whose cost follows the size of its answer."""

from datetime import UTC, datetime

from factbus.models import Fact
from factbus.tools import Answer, Ask, Triple
from memory.audiences import KEY_LENGTH, Viewpoint
from memory.slots import Subject, as_text, name_key, subjects
from memory.views import Row
from runtime.pacing import politely
from runtime.pages import PAGE_BYTES, Page, json_size
from storage import facts
from storage.database import Space

MAX_TRIPLES = 1000


async def ask(space: Space, viewpoint: Viewpoint, request: Ask) -> tuple[Answer, list[Fact]]:
    """`truncated` says that the bound on depth or size left out a triple."""
    frontier = _nodes(request.subject, viewpoint)
    visited = set(frontier)
    found: dict[tuple[str, str, str], tuple[Triple, Fact]] = {}
    truncated, size = False, 0
    for depth in range(1, request.depth + 2):
        # Past the last level, one new edge is enough to know that there was more.
        room = MAX_TRIPLES - len(found) if depth <= request.depth else 0
        limit = (
            2 * (room + len(found)) + 1
        )  # an edge can be in both views, or be met again from its other end
        rows, more = await _edges(space, viewpoint, request, sorted(frontier), limit)
        frontier = set()
        async for row in politely(rows):
            fact = row.state.fact
            edge = row.topic[:KEY_LENGTH], name_key(fact.key), Subject(as_text(fact.value)).key
            if edge in found:
                continue
            if truncated := room == 0 or size >= PAGE_BYTES:
                break
            room, size = room - 1, size + json_size(fact.value)
            subject = fact.category if row.own else fact.bare_category
            found[edge] = (
                Triple(fact.id, subject, fact.key, as_text(fact.value), fact.written_by, depth),
                fact,
            )
            frontier |= ({edge[0]} | _nodes(as_text(fact.value), viewpoint)) - visited
        visited |= frontier
        if (truncated := truncated or more) or not frontier:
            break
    return Answer([triple for triple, _ in found.values()], truncated), [fact for _, fact in found.values()]


def _nodes(name: str, viewpoint: Viewpoint) -> set[str]:
    return {subject.key for subject in (*subjects(name, viewpoint), Subject(name))}


async def _edges(space: Space, viewpoint: Viewpoint, request: Ask, nodes: list[str], limit: int) -> Page[Row]:
    query = (
        space,
        viewpoint.audiences,
        nodes,
        name_key(request.predicate) if request.predicate else "",
        limit,
    )
    now = datetime.now(UTC)
    pages = [await facts.edges_from(*query, now)] if request.direction != "in" else []
    pages += [await facts.edges_to(*query, now)] if request.direction != "out" else []
    return Page([row for page in pages for row in page.items], any(page.more for page in pages))
