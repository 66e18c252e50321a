"""`search` and `context`."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

import structlog

from factbus.errors import Unavailable
from factbus.models import Context, ContextRequest
from factbus.tools import Found, Search
from gateway.search.index_cache import IndexCache
from language.masking import mask
from memory.audiences import Viewpoint
from retrieval import block, rank
from retrieval.embedders import Embedder
from retrieval.index import Index, Vector
from storage.tokens import Caller

CONTEXT_FACTS = 50
EMBED_SECONDS = 2
REST_SECONDS = 5

log = structlog.get_logger()


class Searcher:
    def __init__(self, cache: IndexCache, embedder: Embedder | None) -> None:
        self._cache = cache
        self._embedder = embedder
        self._resting_until = 0.0
        self._loading: asyncio.Task[None] | None = None

    async def warm_up(self) -> None:
        with suppress(Unavailable):
            await self._load()

    async def search(self, caller: Caller, viewpoint: Viewpoint, request: Search) -> Found:
        indexes, query, vector = await self._prepare(caller, viewpoint, request.query)
        found = rank.search(
            indexes,
            query,
            vector,
            datetime.now(UTC),
            limit=request.limit,
            tier=request.tier,
            category=request.category,
            asker=_asker(viewpoint),
        )
        return Found([entry.fact for entry in found])

    async def context(self, caller: Caller, viewpoint: Viewpoint, request: ContextRequest) -> Context:
        indexes, query, vector = await self._prepare(caller, viewpoint, block.strip_blocks(request.query))
        found = rank.relevant(
            indexes,
            query,
            vector,
            datetime.now(UTC),
            limit=CONTEXT_FACTS,
            without_session=request.session,
            asker=_asker(viewpoint),
        )
        return block.render(found, request.budget)

    async def _prepare(
        self, caller: Caller, viewpoint: Viewpoint, query: str
    ) -> tuple[list[Index], str, Vector | None]:
        query = mask(query)
        vector = await self._embed(query)
        return await self._cache.indexes(caller, viewpoint.audiences), query, vector

    async def _embed(self, query: str) -> Vector | None:
        """Without a vector, keywords do the work. A failed embedder is left alone for a while."""
        if self._embedder is None or time.monotonic() < self._resting_until:
            return None
        try:
            async with asyncio.timeout(EMBED_SECONDS):
                await self._load()
                vector: Vector = (await self._embedder.embed([query]))[0]
                return vector
        except (Unavailable, TimeoutError) as error:
            log.warning("keywords_only", reason=str(error) or "the embedder is slow")
            self._resting_until = time.monotonic() + REST_SECONDS
            return None

    async def _load(self) -> None:
        """A request that gives up must not abandon a download half way."""
        if self._embedder and (self._loading is None or (self._loading.done() and self._loading.exception())):
            self._loading = asyncio.create_task(self._embedder.load())
        if self._loading:
            await asyncio.shield(self._loading)


def _asker(viewpoint: Viewpoint) -> str | None:
    return viewpoint.place.handle if viewpoint.place else None
