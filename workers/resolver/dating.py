"""Gives claims and turns the days that they are about, read in their speaker's zone as they were said."""

from collections.abc import Sequence
from datetime import datetime

from factbus.models import Place
from language.calendar.reader import read_periods
from memory.claims import Claim
from memory.messages import StoredMessage, said_at
from memory.periods import Period
from memory.zones import has_zone, local_zone
from runtime.settings import default_zone
from storage import zones
from workers.resolver.unit_of_work import UnitOfWork


async def date_claims(work: UnitOfWork, claims: Sequence[Claim]) -> list[Claim]:
    """Fill in `periods` where it is empty, and return the claims that this changed."""
    undated = [claim for claim in claims if not (claim.periods or claim.retract)]
    found = await _read(work, [(claim.text, claim.at, claim.place) for claim in undated])
    for claim, periods in zip(undated, found, strict=True):
        claim.periods = periods
    return [claim for claim in undated if claim.periods]


async def date_turns(work: UnitOfWork, turns: Sequence[StoredMessage]) -> None:
    undated = [
        (one, one.message) for one in turns if one.message and not one.periods and one.status != "noise"
    ]
    found = await _read(work, [(one.turn_text, said_at(message), message.place) for one, message in undated])
    for (one, _), periods in zip(undated, found, strict=True):
        one.periods = periods


async def _read(work: UnitOfWork, said: list[tuple[str, datetime, Place | None]]) -> list[list[Period]]:
    # Most texts name no day, and then nobody's zone has to be looked up.
    found = [read_periods(text, at) for text, at, _ in said]
    unsure = {number: one for number, one in enumerate(said) if found[number] and not has_zone(one[1])}
    handles = {place.handle for _, _, place in unsure.values() if place}
    known = await zones.of_persons(work.transaction, handles) if handles else {}
    for number, (text, at, place) in unsure.items():
        local = at.astimezone(local_zone(at, known.get(place.handle) if place else None, default_zone()))
        found[number] = read_periods(text, local)
    return found
