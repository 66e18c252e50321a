"""The extract stage, with a model."""

from collections import Counter
from collections.abc import Sequence
from contextvars import ContextVar
from datetime import UTC, datetime

from redis.asyncio import Redis

from bus import keys
from bus.entries import WINDOW
from bus.events import Candidate, Outcome
from bus.locks import renewing, wait_for_lock
from bus.usage import add_usage
from factbus.models import SPEAKER
from language.model import ModelExtractor
from memory.audiences import Viewpoint, chat_key, origin_keys
from memory.drafts import NOTE, Extraction, KnownKey
from memory.messages import Settled, is_erased, replaces
from memory.settings import Settings
from memory.slots import Subject
from storage import facts, handles, messages, watermarks
from storage.database import Database, Space
from workers.extract import Extract, outcome_of

KNOWN_KEYS = 300

_usage: ContextVar[Counter[str]] = ContextVar("usage")


class ModelExtract(Extract):
    """One call at a time per audience, across all workers, so that each sees the keys that the last made."""

    batch = 20
    read_ahead = 5 * WINDOW

    def __init__(self, settings: Settings, database: Database, redis: Redis) -> None:
        self.model = ModelExtractor(settings, _count_call)
        super().__init__(self.model)
        self.concurrency = settings.model_calls
        self._lease = settings.lease
        self._database = database
        self._redis = redis

    def lane(self, event: Candidate) -> str:
        return chat_key(event.message.place)

    async def _extract(self, space: str, candidates: Sequence[Candidate]) -> list[Outcome]:
        stored = self._database.space(space)
        viewpoint = await handles.viewpoint(stored, candidates[0].message.place)
        lock = keys.lock(f"extract:{space}:{viewpoint.audience}")
        await wait_for_lock(self._redis, lock, self._lease)
        async with renewing(self._redis, lock, self._lease):
            unread = await _unread(stored, candidates)
            known = await _known_keys(stored, viewpoint)
            _usage.set(usage := Counter[str]())
            try:
                extractions = (
                    await self._extractor.extract([one.turn for one in unread], known) if unread else []
                )
            finally:
                await add_usage(self._redis, space, usage)
        read = {id(one): extraction for one, extraction in zip(unread, extractions, strict=True)}
        # The resolver discards the others, unless the copy that it expects is lost.
        skipped = Extraction(failed=True, reason="another copy of it was being read")
        outcomes = [outcome_of(candidate, read.get(id(candidate), skipped)) for candidate in candidates]
        outcomes[-1].lock = lock
        return outcomes


def _count_call(prompt_tokens: int, completion_tokens: int) -> None:
    _usage.get().update(calls=1, prompt_tokens=prompt_tokens, completion_tokens=completion_tokens)


async def _unread(space: Space, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates that are neither erased nor copies, oldest first. The model sees no others."""
    stored = await messages.load(space, [candidate.receipt for candidate in candidates], Settled)
    marks = await watermarks.load(
        space, {key for one in candidates for key in origin_keys(one.message.place)}
    )
    unread = []
    for candidate in candidates:
        message = candidate.message
        if replaces(message, stored.get(candidate.receipt)) and not is_erased(
            message.place, message.at, marks
        ):
            stored[candidate.receipt] = Settled(id=candidate.receipt, status="pending", message=message)
            unread.append(candidate)
    return sorted(unread, key=lambda candidate: candidate.turn.at)


async def _known_keys(space: Space, viewpoint: Viewpoint) -> list[KnownKey]:
    notes = Subject(SPEAKER).prefix(NOTE)
    states = await facts.keyed(space, viewpoint.audience, notes, KNOWN_KEYS, datetime.now(UTC))
    return [
        KnownKey(f.bare_category, f.key, f.value, f.kind, f.about) for f in (state.fact for state in states)
    ]
