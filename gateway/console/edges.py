"""The knowledge graph across every audience."""

from datetime import UTC, datetime
from itertools import zip_longest

from msgspec import Struct

from factbus.models import SPEAKER, Audience, Fact, normalise
from gateway.console.search import Typed
from memory.audiences import person_key
from memory.slots import Subject, as_text
from memory.views import Row
from runtime.pages import Page
from storage import console, handles
from storage.database import Space

MAX_EDGES = 300


class GraphQuery(Struct, forbid_unknown_fields=True):
    name: Typed = ""


class Edge(Struct):
    """`id` is the fact's. Names that count as the same are spelt the same throughout one reply."""

    id: str
    subject: str
    predicate: str
    object: str
    audience: Audience


class Graph(Struct):
    edges: list[Edge]
    truncated: bool


async def graph(space: Space, name: str) -> Graph:
    now = datetime.now(UTC)
    rows, more = await (
        _around(space, name, MAX_EDGES, now) if name else console.edges(space, MAX_EDGES, now)
    )
    facts = list({row.state.fact.slot: row.state.fact for row in rows}.values())
    spellings: dict[str, str] = {}

    def spelt(node: str) -> str:
        return spellings.setdefault(normalise(node), node)

    edges = [
        Edge(fact.id, spelt(_subject(fact)), fact.key, spelt(as_text(fact.value)), fact.audience)
        for fact in facts[:MAX_EDGES]
    ]
    return Graph(edges, more or len(facts) > MAX_EDGES)


def _subject(fact: Fact) -> str:
    """Every person is `user` to themselves, so here they go by a handle."""
    return fact.handles[0] if fact.handles and normalise(fact.category) == SPEAKER else fact.category


async def _around(space: Space, name: str, limit: int, now: datetime) -> Page[Row]:
    subjects = [(Subject(name), "")]
    owner, _, rest = name.partition("'s ")
    if ":" in owner:
        subjects.append((Subject(rest or SPEAKER, owner), ""))
    if ":" in name:
        subjects.append((Subject(SPEAKER), person_key((await handles.persons(space, [name]))[name])))
    found = [
        await console.edges_from(space, subject.key, audience, limit, now) for subject, audience in subjects
    ]
    found.append(await console.edges_to(space, Subject(name).key, limit, now))
    # In turns, so that a cut leaves some edges of each direction.
    rows = [row for turn in zip_longest(*(page.items for page in found)) for row in turn if row]
    return Page(rows, any(page.more for page in found))
