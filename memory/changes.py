"""Entries of the change log."""

from datetime import UTC

import msgspec
from msgspec import Struct, field

from factbus.models import Fact, InboxMessage, Update, UpdateKind
from memory.fold import State
from memory.periods import Period


class Route(Struct, omit_defaults=True):
    """What a gateway needs in order to pass an update on without decoding it."""

    seq: int
    kind: UpdateKind
    recipients: list[str] = field(name="readers")  # keys of audiences, agents and tokens
    slot: str | None = None
    sessions: list[str] = []
    erasure_keys: list[str] = field(default_factory=list, name="about")  # erasing any of these blanks it
    blanked: list[int] = []  # earlier changes that have lost their words, and must leave the facts stream
    periods: list[Period] = []
    standing: bool | None = None
    fact: str | None = None  # the id of the fact whose words it holds
    jumped_from: int | None = None

    @property
    def previous(self) -> int:
        """The `seq` of the change before this one."""
        return self.seq - 1 if self.jumped_from is None else self.jumped_from


class Change(Struct):
    route: Route
    update: msgspec.Raw


class Log:
    """Numbers the changes of one transaction."""

    def __init__(self, seq: int) -> None:
        self.seq = seq
        self.changes: list[Change] = []

    def add(
        self,
        kind: UpdateKind,
        recipients: list[str],
        *,
        erasure_keys: list[str] | None = None,
        fact: Fact | None = None,
        state: State | None = None,
        message: InboxMessage | None = None,
        blanked: list[int] | None = None,
    ) -> int:
        self.seq += 1
        route = Route(self.seq, kind, recipients, None, [], erasure_keys or [], blanked or [])
        if state:
            fact, route.sessions, route.periods, route.standing = (
                state.fact,
                state.sessions,
                state.periods,
                state.standing,
            )
        if fact:
            route.slot, route.fact = fact.slot, fact.id if fact.key else None
        update = msgspec.json.encode(Update(self.seq, kind, fact, message))
        self.changes.append(Change(route, msgspec.Raw(update)))
        return self.seq


def blank(fact: Fact) -> Fact:
    """What subscribers hear of a removed fact: enough to drop it, and nothing that was said."""
    return Fact(
        id=fact.id,
        slot=fact.slot,
        kind=fact.kind,
        category="",
        key="",
        value=None,
        text="",
        audience=fact.audience,
        version=fact.version,
        at=fact.at.astimezone(UTC),  # its zone would tell where the speaker was
        written_by="",
        source="",
    )


def blanked(change: Change) -> Change:
    """The change without its words. A subscriber that replays it drops the slot."""
    route, fact = change.route, msgspec.json.decode(change.update, type=Update).fact
    recipients = route.recipients if fact and route.kind != "amended" else []
    kind: UpdateKind = "expired" if route.kind == "expired" else "retracted"
    update = msgspec.json.encode(Update(route.seq, kind, fact and blank(fact)))
    return Change(Route(route.seq, kind, recipients, route.slot), msgspec.Raw(update))
