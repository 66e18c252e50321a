"""The extract stage, with a model."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from datetime import datetime
from functools import partial

from redis.asyncio import Redis

from bus import keys
from bus.entries import WINDOW
from bus.events import Candidate, Outcome
from bus.locks import Locks
from bus.status import add_usage
from factbus._coalesce import Coalescer, Lookup
from language.model import ModelExtractor
from memory.audiences import chat_key, origin_keys, person_key
from memory.drafts import Extraction
from memory.messages import StoredMessage, is_erased, replaces, said_at
from retrieval.embedders import open_embedder
from retrieval.readings import reader_name
from runtime.settings import Settings
from storage import handles, messages, watermarks
from storage import settings as space_settings
from storage.database import Database, Space
from workers.background import ChatBackground, Views, earlier_turns
from workers.extract import Extract, outcome_of
from workers.resolver.timing import SECOND, may_be_rounded

_usage: ContextVar[Counter[str]] = ContextVar("usage")


class ModelExtract(Extract):
    """One call at a time per audience, across all workers, so that each sees the facts that the last made."""

    batch = 20
    read_ahead = 5 * WINDOW

    def __init__(self, settings: Settings, database: Database, redis: Redis) -> None:
        self.model = ModelExtractor(settings, _count_call)
        super().__init__(settings, database)
        self._embedder = open_embedder(settings)
        self._views = Views(reader_name(self._embedder))
        self.concurrency = settings.model_calls
        self._locks = Locks(redis, settings.lease)
        self._add_usage = Coalescer(partial(add_usage, redis))
        self._counting: set[asyncio.Task[None]] = set()
        self._persons = Lookup(handles.persons)
        self._stored = Lookup(partial(messages.load, shape=StoredMessage))
        self._watermarks = Lookup(watermarks.load)
        self._settings = Lookup(space_settings.load)

    async def close(self) -> None:
        await self.model.close()
        if self._embedder:
            await self._embedder.close()

    def lane(self, event: Candidate) -> str:
        return chat_key(event.message.place)

    async def _extract(self, space: str, candidates: Sequence[Candidate]) -> list[Outcome]:
        stored, place = self._database.space(space), candidates[0].message.place
        if place.group:
            audience = chat_key(place)
        else:
            audience = person_key((await self._persons(stored, [place.handle]))[place.handle])
        lock = keys.lock(f"extract:{space}:{audience}")
        await self._locks.wait_for(lock)
        async with self._locks.renewing(lock):
            unread = await self._unread(stored, candidates)
            extractions = await self._ask_model(stored, audience, unread) if unread else []
        read = {id(one): extraction for one, extraction in zip(unread, extractions, strict=True)}
        # The resolver discards the others, unless the copy that it expects is lost.
        skipped = Extraction(failed=True, reason="another copy of it was being read")
        outcomes = [outcome_of(candidate, read.get(id(candidate), skipped)) for candidate in candidates]
        outcomes[-1].lock = lock
        return outcomes

    async def _unread(self, space: Space, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The candidates that are neither erased nor copies, oldest first. The model sees no others."""
        stored = await self._stored(space, [one.receipt for one in candidates])
        marks = await self._watermarks(
            space, {key for one in candidates for key in origin_keys(one.message.place)}
        )
        unread = []
        for candidate in candidates:
            receipt, message = candidate.receipt, candidate.message
            first = stored.get(receipt)
            anothers = first and first.message and first.message.sender != message.sender
            if (anothers or replaces(message, first, candidate.times)) and not _is_erased(candidate, marks):
                stored[receipt] = StoredMessage(id=receipt, status="stored", message=message)
                unread.append(candidate)
        return sorted(unread, key=lambda candidate: said_at(candidate.message))

    async def _ask_model(self, space: Space, audience: str, unread: list[Candidate]) -> list[Extraction]:
        turns = await self._turns(space.name, unread)
        index = await self._views.index(space, audience)
        earlier = await earlier_turns(space, unread[0], {one.receipt for one in unread})
        instructions = (await self._settings(space, [space.name]))[space.name].instructions
        background = ChatBackground(index, self._embedder, earlier, instructions, turns[0].in_group)
        _usage.set(usage := Counter[str]())
        try:
            return await self.model.extract(turns, background)
        finally:
            if usage:
                # Not waited for, since the facts need not be.
                self._counting.add(task := asyncio.create_task(self._add_usage((space.name, usage))))
                task.add_done_callback(self._counting.discard)


def _is_erased(candidate: Candidate, marks: Mapping[str, datetime]) -> bool:
    at = said_at(candidate.message)
    # The resolver may yet move a time in whole seconds up to the moment of acceptance.
    latest = (
        min(candidate.times.accepted_at, at + SECOND)
        if candidate.times and may_be_rounded(at, candidate.times)
        else at
    )
    return is_erased(candidate.message.place, max(at, latest), marks)


def _count_call(prompt_tokens: int, completion_tokens: int) -> None:
    _usage.get().update(calls=1, prompt_tokens=prompt_tokens, completion_tokens=completion_tokens)
