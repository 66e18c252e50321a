"""Entries of the change log."""

import msgspec
from msgspec import Struct, field

from factbus.models import Fact, InboxMessage, Update, UpdateKind


class Route(Struct, omit_defaults=True):
    """What a gateway needs in order to pass an update on without decoding it."""

    seq: int
    kind: UpdateKind
    recipients: list[str] = field(name="readers")  # keys of audiences, agents and tokens
    slot: str | None = None
    sessions: list[str] = []
    erasure_keys: list[str] = field(default_factory=list, name="about")  # erasing any of these blanks it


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
        sessions: list[str] | None = None,
        message: InboxMessage | None = None,
    ) -> int:
        self.seq += 1
        route = Route(
            self.seq, kind, recipients, fact.slot if fact else None, sessions or [], erasure_keys or []
        )
        update = msgspec.json.encode(Update(self.seq, kind, fact, message))
        self.changes.append(Change(route, msgspec.Raw(update)))
        return self.seq


def blank(fact: Fact) -> Fact:
    """What subscribers hear of an erased fact: enough to drop it, and nothing that was said."""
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
        at=fact.at,
        written_by="",
        source="",
    )
