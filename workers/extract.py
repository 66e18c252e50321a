"""The extract stage: candidates become drafts of claims."""

from collections.abc import Sequence

import msgspec

from bus import keys
from bus.entries import Entry, Forward
from bus.events import Candidate, Outcome
from bus.stage import Stage
from factbus._coalesce import Lookup
from language.dates import mentions_time
from language.extractor import Extractor
from memory.drafts import Extraction, Turn
from memory.messages import said_at
from memory.zones import has_zone, local_zone, zone_seen
from runtime.logs import trace
from runtime.pacing import paced
from runtime.settings import Settings
from storage import zones
from storage.database import Database


class Extract(Stage[Candidate]):
    """With an extractor that looks at one message at a time."""

    stream = keys.CANDIDATES
    _decode = msgspec.json.Decoder(Candidate).decode

    def __init__(self, extractor: Extractor, settings: Settings, database: Database) -> None:
        self._database = database
        self._zone = settings.zone
        self._zones = Lookup(zones.of_persons)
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
        outcomes, turns = [], await self._turns(space, candidates)
        async for candidate, turn in paced(zip(candidates, turns, strict=True)):
            [extraction] = await self._extractor.extract([turn], [])
            outcomes.append(outcome_of(candidate, extraction))
        return outcomes

    async def _turns(self, space: str, candidates: Sequence[Candidate]) -> list[Turn]:
        """Each candidate with its time in its speaker's zone."""
        said = [one.message for one in candidates]
        unsure = {
            one.place.handle for one in said if not has_zone(said_at(one)) and mentions_time(one.text or "")
        }
        known = await self._zones(self._database.space(space), unsure) if unsure else {}
        # What this batch shows has not been stored yet.
        known = {seen.handle: seen.zone for one in said if (seen := zone_seen(one))} | known
        return [
            one.turn(local_zone(said_at(one.message), known.get(one.message.place.handle), self._zone))
            for one in candidates
        ]


def outcome_of(candidate: Candidate, extraction: Extraction) -> Outcome:
    if extraction.failed:
        return candidate.outcome("failed", extraction.reason)
    if extraction.drafts:
        return candidate.outcome("stored", extraction.reason, extraction.drafts)
    return candidate.outcome("no_facts", extraction.reason or "it states nothing to remember")
