"""The extract stage: candidates become drafts of claims."""

from collections.abc import Sequence

import msgspec

from bus import keys
from bus.entries import Entry, Forward
from bus.events import Candidate, Outcome
from bus.stage import Stage
from language.extractor import Extractor
from memory.drafts import Extraction
from runtime.logs import trace
from runtime.pacing import paced


class Extract(Stage[Candidate]):
    """With an extractor that looks at one message at a time."""

    stream = keys.CANDIDATES
    _decode = msgspec.json.Decoder(Candidate).decode

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor

    def decode(self, entry: Entry) -> Candidate:
        return self._decode(entry.data)

    async def handle(self, space: str, events: Sequence[Candidate]) -> list[Forward]:
        outcomes = await self._extract(space, events)
        trace("extracted", space, ((outcome.status, outcome.receipt) for outcome in outcomes))
        return [Forward(keys.CLAIMS, outcome) for outcome in outcomes]

    async def give_up(self, space: str, event: Candidate, reason: str) -> Forward:
        return Forward(keys.CLAIMS, event.outcome("failed", reason))

    async def _extract(self, space: str, candidates: Sequence[Candidate]) -> list[Outcome]:
        outcomes = []
        async for candidate in paced(candidates):
            [extraction] = await self._extractor.extract([candidate.turn], [])
            outcomes.append(outcome_of(candidate, extraction))
        return outcomes


def outcome_of(candidate: Candidate, extraction: Extraction) -> Outcome:
    if extraction.failed:
        return candidate.outcome("failed", extraction.reason)
    if extraction.drafts:
        return candidate.outcome("stored", extraction.reason, extraction.drafts)
    return candidate.outcome("no_facts", extraction.reason or "it states nothing to remember")
