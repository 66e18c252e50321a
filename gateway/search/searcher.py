"""`search` and `context`: reads the query, and ranks the asker's indexes against it."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime, tzinfo

import numpy as np

from factbus import _wire as wire
from factbus.errors import Unavailable
from factbus.models import Context, ContextRequest
from factbus.tools import Found, Search
from gateway.search.index_cache import IndexCache
from language.blocks import strip_blocks
from language.calendar.reader import mentions_days
from language.masking import mask
from memory.audiences import Viewpoint
from memory.zones import has_zone, local_zone
from retrieval.classifier import Classifier, train, word_features
from retrieval.context.assemble import assemble
from retrieval.embedders import Embedder
from retrieval.evidence import Question, gist
from retrieval.matrix import Vector
from retrieval.rank import search
from runtime.logs import log
from storage import zones
from storage.database import Database
from storage.tokens import Caller

EMBED_SECONDS = 2
REST_SECONDS = 5
MOST_ZONES = 50_000


class Searcher:
    def __init__(
        self, database: Database, cache: IndexCache, embedder: Embedder | None, zone: tzinfo
    ) -> None:
        self._database = database
        self._cache = cache
        self._embedder = embedder
        self._zone = zone
        self._resting_until = 0.0
        self._loading: asyncio.Task[Classifier] | None = None
        self._by_words: asyncio.Task[Classifier] | None = None

    async def warm_up(self) -> None:
        with suppress(Unavailable):
            await self._load()

    async def search(self, caller: Caller, viewpoint: Viewpoint, request: Search) -> Found:
        question = await self._question(caller, viewpoint, request.query, None)
        indexes = await self._cache.indexes(caller, viewpoint)
        return Found(search(indexes, question, request))

    async def context(self, caller: Caller, viewpoint: Viewpoint, request: ContextRequest) -> Context:
        wire.check_time(request.at, "at")
        text = strip_blocks(request.query or "") if "relevant" in request.include else ""
        question = await self._question(
            caller, viewpoint, text, request.at, dated="relevant" in request.include
        )
        intents = await self._intents(question)
        return assemble(await self._cache.indexes(caller, viewpoint), request, question, intents)

    async def _question(
        self, caller: Caller, viewpoint: Viewpoint, text: str, at: datetime | None, *, dated: bool = False
    ) -> Question:
        """With `dated`, its time is in the asker's zone even if its words name no day."""
        text, at, asker = (
            mask(gist(text)),
            at or datetime.now(UTC),
            viewpoint.place.handle if viewpoint.place else None,
        )
        in_group = bool(viewpoint.place and viewpoint.place.group)
        known: dict[str, str] = {}
        if asker and not has_zone(at) and (dated or mentions_days(text)):
            known = await zones.of_persons(self._database.space(caller.space), [asker])
        local = at.astimezone(local_zone(at, known.get(asker or ""), self._zone))
        return Question(text, await self._embed(text) if text else None, local, asker, in_group)

    async def _intents(self, question: Question) -> dict[str, float]:
        if question.vector is None:
            self._by_words = self._by_words or asyncio.create_task(train("queries", None))
            classifier, vectors = await asyncio.shield(self._by_words), np.empty((1, 0), np.float32)
        else:
            classifier, vectors = await self._load(), question.vector[None]
        return dict(
            zip(
                classifier.labels,
                classifier.probabilities([word_features(question.text)], vectors)[0].tolist(),
                strict=True,
            )
        )

    async def _embed(self, text: str) -> Vector | None:
        """Without a vector, keywords do the work. A failed embedder is left alone for a while."""
        if self._embedder is None or time.monotonic() < self._resting_until:
            return None
        try:
            async with asyncio.timeout(EMBED_SECONDS * (1 if self._loading and self._loading.done() else 3)):
                await self._load()
                vector: Vector = (await self._embedder.embed([text]))[0]
                return vector
        except (Unavailable, TimeoutError) as error:
            log.warning("keywords_only", reason=str(error) or "the embedder is slow")
            self._resting_until = time.monotonic() + REST_SECONDS
            return None

    async def _load(self) -> Classifier:
        """A request that gives up must not abandon a download half way."""
        if self._loading is None or (self._loading.done() and self._loading.exception()):
            self._loading = asyncio.create_task(train("queries", self._embedder))
        return await asyncio.shield(self._loading)
