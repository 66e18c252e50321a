"""Finds what a model is shown beside a chat's new messages: its last turns, and the audience's related facts."""

import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, pairwise, zip_longest

import numpy as np

from bus.events import Candidate
from factbus.errors import Unavailable
from factbus.models import normalise
from language.keywords import keywords
from language.model.background import Earlier, Known
from memory.audiences import chat_key
from memory.drafts import BORROWED_WITHIN, Said
from memory.messages import StoredMessage, said_at
from retrieval.embedders import Embedder
from retrieval.evidence import Evidence, Question, gist
from retrieval.index import Index
from retrieval.matrix import Vector
from retrieval.pool import Pool
from retrieval.rank import best, in_order
from retrieval.views import LoadedView
from storage import changes, messages
from storage.database import Space

LAST_TURNS = 4
CANDIDATES = 20  # for each message; the prompt takes as many as it has room for
FEW_KEYWORDS = 4  # a message with no more is searched for together with the turn before it
MOST_ITEMS, MOST_VIEWS = 50_000, 2_000


class ChatBackground:
    def __init__(
        self,
        index: Index,
        embedder: Embedder | None,
        earlier: list[Earlier],
        instructions: str | None,
        in_group: bool,
    ) -> None:
        self._in_group = in_group
        self._pool = Pool([index])
        self._current = self._pool.column("expires") > time.time()
        self._embedder = embedder
        self.earlier = earlier
        self.instructions = instructions

    async def related(self, turns: Sequence[Said]) -> list[Known]:
        pool, rows = self._pool, np.flatnonzero(self._current)
        if not len(rows):
            return []
        spoken = [self.earlier[-1].text if self.earlier else "", *(turn.text for turn in turns)]
        texts = [
            gist(f"{before} {text}" if len(keywords(text)) <= FEW_KEYWORDS and before else text)
            for before, text in pairwise(spoken)
        ]
        vectors = await self._embed([*(gist(turn.text) for turn in turns), *texts])
        rankings, nearness = [], dict[str, Vector]()
        for place, turn in enumerate(turns):
            for text in dict.fromkeys([gist(turn.text), texts[place]]):
                evidence = Evidence(pool, self._current, Question(text, vectors.get(text), turn.at))
                rankings.append(
                    in_order(pool, best(pool, rows, evidence.points, CANDIDATES), evidence.points)
                )
                nearness.setdefault(turn.text, np.nan_to_num(evidence.cosines))
        newest = rows[np.argsort(-pool.column("at")[rows])[:2]].tolist()
        chosen = dict.fromkeys(row for row in chain(*zip_longest(*rankings, newest)) if row is not None)
        found = [(self._known(row), row) for row in chosen]
        for fact, row in found:
            fact.nearness = {text: float(cosines[row]) for text, cosines in nearness.items()}
        return [fact for fact, _ in found]

    def holder(self, category: str, key: str, owner: str | None) -> Known | None:
        rows = self._pool.rows(("key", normalise(key))).tolist()
        facts = (self._known(row) for row in rows if self._current[row])
        return next(
            (one for one in facts if (normalise(one.category), one.owner) == (normalise(category), owner)),
            None,
        )

    def _known(self, row: int) -> Known:
        fact = self._pool.fact(row)
        fields = fact.bare_category, fact.key, fact.kind, fact.value, self._pool.item(row).words, fact.at
        owner = fact.about if self._in_group else None
        return Known(*fields, fact.id, owner, fact.speaker, fact.search_words)

    async def _embed(self, texts: list[str]) -> dict[str, Vector]:
        """Without the embedder, keywords choose."""
        distinct = list(dict.fromkeys(texts))
        with suppress(Unavailable):
            if self._embedder:
                return dict(zip(distinct, await self._embedder.embed(distinct), strict=True))
        return {}


class Views:
    """The facts of the audiences that have talked lately, each brought up to date when it is next needed."""

    def __init__(self, reader: str) -> None:
        self._reader = reader
        self._views: OrderedDict[tuple[str, str], tuple[LoadedView, int, int]] = OrderedDict()
        self._items = 0

    async def index(self, space: Space, audience: str) -> Index:
        """The caller holds the audience's lock."""
        view, seq, size = self._views.pop((space.name, audience), (None, 0, 0))
        self._items -= size
        missed = await changes.read(space, seq, [audience]) if view else None
        if view and missed and not missed.more:
            seq = missed.reached
            for change in missed.changes:
                view.hear(change)
        else:
            view = LoadedView(space, audience, [], self._reader)
            seq = (await changes.newest(space.database, [space.name]))[space.name]
        await view.refresh(seq, time.monotonic_ns())
        self._views[space.name, audience] = view, seq, len(view.index)
        self._items += len(view.index)
        while len(self._views) > 1 and (self._items > MOST_ITEMS or len(self._views) > MOST_VIEWS):
            self._items -= self._views.popitem(last=False)[1][2]
        return view.index


async def earlier_turns(space: Space, first: Candidate, unread: set[str]) -> list[Earlier]:
    """The chat's last turns before this message, without those that are being read now."""
    at, chat = said_at(first.message), chat_key(first.message.place)
    found = await messages.between(space, chat, at - BORROWED_WITHIN, at, LAST_TURNS + len(unread), last=True)
    return [_earlier(one) for one in found if one.text and one.id not in unread][-LAST_TURNS:]


def _earlier(stored: StoredMessage) -> Earlier:
    message = stored.message
    assert message
    handle, by_assistant = message.place.handle, message.role == "assistant"
    return Earlier(
        stored.id,
        stored.text,
        said_at(message),
        None if by_assistant else handle,
        message.sender_name,
    )
