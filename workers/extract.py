"""The extract stage: candidates become drafts of claims."""

from abc import abstractmethod
from collections.abc import Sequence

import msgspec

from bus import keys
from bus.entries import Entry, Forward
from bus.events import Candidate, Outcome
from bus.stage import Stage
from factbus._coalesce import Lookup
from language.builtin import read_turn
from language.dates import mentions_time
from memory.drafts import Extraction, Said
from memory.messages import said_at
from memory.zones import has_zone, local_zone, zone_seen
from retrieval.errands import Errands
from runtime.logs import trace
from runtime.pacing import paced
from runtime.settings import Settings
from storage import zones
from storage.database import Database


class Extract(Stage[Candidate]):
    stream = keys.CANDIDATES
    _decode = msgspec.json.Decoder(Candidate).decode

    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._zone = settings.zone
        self._zones = Lookup(zones.of_persons)

    def decode(self, entry: Entry) -> Candidate:
        return self._decode(entry.data)

    async def handle(self, space: str, events: Sequence[Candidate]) -> list[Forward]:
        outcomes = await self._extract(space, events)
        trace("extracted", space, ((outcome.status, outcome.receipt) for outcome in outcomes))
        return [Forward(keys.CLAIMS, outcome) for outcome in outcomes]

    async def give_up(self, space: str, event: Candidate, reason: str) -> Forward:
        return Forward(keys.CLAIMS, event.outcome("failed", reason))

    @abstractmethod
    async def _extract(self, space: str, candidates: Sequence[Candidate]) -> list[Outcome]: ...

    async def _turns(self, space: str, candidates: Sequence[Candidate]) -> list[Said]:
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


class BuiltinExtract(Extract):
    def __init__(self, settings: Settings, database: Database, errands: Errands) -> None:
        super().__init__(settings, database)
        self._errands = errands

    async def _extract(self, space: str, candidates: Sequence[Candidate]) -> list[Outcome]:
        pairs = zip(candidates, await self._turns(space, candidates), strict=True)
        return [outcome_of(candidate, self._read(turn)) async for candidate, turn in paced(pairs)]

    def _read(self, turn: Said) -> Extraction:
        drafts = read_turn(turn)
        if [draft.text for draft in drafts if draft.kind == "note"] == [
            turn.text
        ] and self._errands.is_errand(turn.text):
            return Extraction(reason="an errand, which is kept as a turn")
        return Extraction(drafts, None if drafts else "nothing stated")


def outcome_of(candidate: Candidate, extraction: Extraction) -> Outcome:
    if extraction.failed:
        return candidate.outcome("failed", extraction.reason)
    if extraction.drafts:
        outcome = candidate.outcome("stored", extraction.reason, extraction.drafts)
    else:
        outcome = candidate.outcome("no_facts", extraction.reason or "it states nothing to remember")
    outcome.rest, outcome.forget = extraction.rest, extraction.forget
    return outcome
