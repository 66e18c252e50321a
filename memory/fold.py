"""The one fold: a slot's claims, in the order they were said, give its fact and its history."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from factbus.models import Fact, normalise
from memory.audiences import Viewpoint, chat_key
from memory.claims import Claim
from memory.periods import Period, main_period
from memory.slots import Slot, Subject, as_text

MAX_SOURCES = 100


class State(Struct, kw_only=True, omit_defaults=True):
    """A slot after some claims: its newest version, and all that is needed to fold later claims in."""

    fact: Fact
    last_order: tuple[datetime, str, str] = field(name="through")  # of the newest claim folded in
    arrival: int
    empty: bool = False  # `fact` was retracted; with version 0, the slot never had a value
    # When empty: the last time at which its speaker is known to have meant the retracted value.
    held_at: datetime | None = None
    relates: bool = False
    pinned: bool = False
    speakers: list[str] = []  # the handles behind this version
    # The keys of the groups that it came from, and of the people whose questions it quotes.
    origin_keys: list[str] = field(default_factory=list, name="witnesses")
    sessions: list[str] = []
    periods: list[Period] = []
    standing: bool | None = None  # as a tool has set it, for this version and the later ones
    writers: dict[str, datetime] = {}  # the agents behind it

    def holds(self, at: datetime) -> bool:
        return not self.empty and (self.fact.expires_at is None or self.fact.expires_at > at)


def fold(claims: Iterable[Claim], viewpoint: Viewpoint, state: State | None = None) -> dict[str, State]:
    """The state after each claim, by the claim's id, oldest first. `state` resumes an earlier fold."""
    states = {}
    for claim in sorted(claims, key=lambda claim: claim.order):
        state = states[claim.id] = step(state, claim, viewpoint)
    return states


def versions(states: Iterable[State]) -> dict[int, Fact]:
    """Each version as it last stood, by number."""
    return {state.fact.version: state.fact for state in states if not state.empty}


def step(state: State | None, claim: Claim, viewpoint: Viewpoint) -> State:
    if claim.forgot_version:
        return _forget(state, claim, viewpoint)
    if claim.only_standing and state:
        decided = replace(state, last_order=claim.order, standing=claim.standing)
        return replace(decided, fact=replace(state.fact, standing=bool(claim.standing)))
    if claim.retract:
        return _retract(state, claim, viewpoint)
    if state and state.holds(claim.at) and _repeats(claim, state.fact.value):
        return _repeat(state, claim)
    return _begin(state, claim, viewpoint)


def alike(one: Any, other: Any) -> bool:
    return normalise(as_text(one)) == normalise(as_text(other))


def words(fact: Fact) -> str:
    """The fact's text without its speaker's name."""
    return fact.text.removeprefix(f"{fact.speaker}: ") if fact.speaker else fact.text


def _repeats(claim: Claim, value: Any) -> bool:
    # People type "Blue" and "blue" alike; a program that changes a value's case or type means it.
    if claim.receipt or claim.kind in ("member", "triple"):
        return alike(claim.value, value)
    return type(claim.value) is type(value) and as_text(claim.value) == as_text(value)


def _begin(state: State | None, claim: Claim, viewpoint: Viewpoint) -> State:
    previous = state.fact if state and state.fact.version else None
    place = claim.place if claim.audience != "fleet" else None
    standing = _standing(state, claim)
    fact = Fact(
        id=claim.id,
        slot=state.fact.slot if state else Slot(viewpoint.audience, claim.topic).id,
        kind=claim.kind,
        category=Subject(claim.category, claim.owner).name,
        key=claim.key,
        value=claim.value,
        text=_text(claim),
        audience=claim.audience,
        handles=viewpoint.handles if claim.audience == "person" else None,
        group=place.group if place else None,
        channel=place.channel if place else None,
        about=claim.owner,
        speaker=claim.speaker,
        tier=claim.pin or "hot",
        version=previous.version + 1 if previous else 1,
        at=claim.at,
        expires_at=claim.expires_at,
        supersedes=previous.id if previous and previous.key else None,
        written_by=claim.agent,
        source=claim.source,
        messages=_with([], claim.message),
        standing=bool(claim.standing) if standing is None else standing,
        when=main_period(claim.periods, claim.at),
        search_words=claim.search_words,
        by_tool=claim.receipt is None,
    )
    return State(
        fact=fact,
        last_order=claim.order,
        arrival=claim.arrival,
        relates=claim.relates,
        pinned=claim.pin is not None,
        speakers=_speakers([], claim),
        origin_keys=_origin_keys([], claim),
        sessions=_with([], claim.session),
        periods=claim.periods,
        standing=standing,
        writers={claim.agent: claim.at},
    )


def _repeat(state: State, claim: Claim) -> State:
    # A speaker who says it again with more detail should be found by the new words.
    fuller = (
        claim.receipt and claim.speaker == state.fact.speaker and len(claim.text) > len(words(state.fact))
    )
    standing = _standing(state, claim)
    fact = replace(
        state.fact,
        standing=state.fact.standing or bool(claim.standing) if standing is None else standing,
        when=main_period(claim.periods, claim.at) or state.fact.when,
        text=_text(claim) if fuller else state.fact.text,
        id=claim.id if claim.arrival < state.arrival else state.fact.id,
        channel=claim.place.channel if claim.place and claim.audience != "fleet" else None,
        tier=claim.pin or (state.fact.tier if state.pinned else "hot"),
        at=claim.at,
        expires_at=claim.expires_at,
        written_by=claim.agent,
        source=claim.source,
        messages=_with(state.fact.messages, claim.message),
        by_tool=claim.receipt is None,
    )
    return State(
        fact=fact,
        last_order=claim.order,
        arrival=min(claim.arrival, state.arrival),
        relates=state.relates or claim.relates,
        pinned=state.pinned or claim.pin is not None,
        speakers=_speakers(state.speakers, claim),
        origin_keys=_origin_keys(state.origin_keys, claim),
        sessions=_with(state.sessions, claim.session),
        periods=claim.periods or state.periods,
        standing=standing,
        writers={**state.writers, claim.agent: claim.at},
    )


def _retract(state: State | None, claim: Claim, viewpoint: Viewpoint) -> State:
    held_at = claim.at if claim.value is None else None
    if state is None or state.fact.version == 0:
        # Kept because it may take back what the same person said before another audience.
        denial = _begin(None, claim, viewpoint)
        return replace(denial, fact=replace(denial.fact, version=0), empty=True, held_at=held_at)
    if claim.value is not None and not alike(claim.value, state.fact.value):
        return replace(state, last_order=claim.order)
    speakers = _speakers([], claim)
    if held_at is None and (claim.audience == "person" or set(speakers) <= set(state.speakers)):
        held_at = state.held_at if state.empty else state.fact.at
    fact = replace(state.fact, at=claim.at)
    return replace(state, fact=fact, last_order=claim.order, empty=True, held_at=held_at, speakers=speakers)


def _forget(state: State | None, claim: Claim, viewpoint: Viewpoint) -> State:
    """An empty slot that holds no words, only its version."""
    wordless = _begin(None, claim, viewpoint)
    version = max(claim.forgot_version, state.fact.version if state else 0)
    return replace(wordless, fact=replace(wordless.fact, version=version), empty=True, speakers=[])


def _standing(state: State | None, claim: Claim) -> bool | None:
    if claim.receipt is None and claim.standing is not None:
        return claim.standing
    return state.standing if state else None


def _text(claim: Claim) -> str:
    return f"{claim.speaker}: {claim.text}" if claim.speaker else claim.text


def _with(sources: list[str], source: str | None) -> list[str]:
    return sources if source is None or source in sources else [*sources[1 - MAX_SOURCES :], source]


def _speakers(speakers: list[str], claim: Claim) -> list[str]:
    return (
        speakers if claim.place is None or claim.place.handle in speakers else [*speakers, claim.place.handle]
    )


def _origin_keys(known: list[str], claim: Claim) -> list[str]:
    group = chat_key(claim.place) if claim.place and claim.place.group else None
    return [*known, *(key for key in (group, claim.asker) if key and key not in known)]
