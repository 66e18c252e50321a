"""Claims, and how a message's drafts become them."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from factbus.models import SPEAKER, Audience, Kind, Message, Place, Tier, normalise
from memory.audiences import FLEET, audience_of, chat_key, digest
from memory.drafts import Draft
from memory.slots import Subject, as_text


class Claim(Struct, kw_only=True, omit_defaults=True):
    """One assertion or retraction. It is stored as this JSON, and never changed."""

    id: str
    topic: str
    audience: Audience
    place: Place | None = None
    at: datetime
    rank: str = ""  # breaks ties of `at`, by content alone, so that arrival order cannot matter
    arrival: int  # only picks a version's id, which a late repeat should not change

    category: str
    owner: str | None = None
    key: str
    kind: Kind = "value"
    value: Any
    text: str
    retract: bool = False
    relates: bool = False
    expires_at: datetime | None = None
    pin: Tier | None = None

    agent: str
    source: str
    speaker: str | None = None
    session: str | None = None
    receipt: str | None = None  # None when a tool call made it
    message: str | None = None

    @property
    def order(self) -> tuple[datetime, str, str]:
        return self.at, self.rank, self.id

    @property
    def home(self) -> str:
        return FLEET if self.place is None or self.audience == "fleet" else chat_key(self.place)


def claims_of(drafts: list[Draft], message: Message, receipt: str, agent: str, arrival: int) -> list[Claim]:
    assert message.at is not None
    place = message.place
    # Channels count their ids upwards, which orders the messages of one second or minute.
    rank = f"{len(message.id or ''):03}{message.id or ''}{digest(message.sender, message.text or '')}"
    claims = {}
    for position, draft in enumerate(drafts):
        own = place.group and (draft.own or normalise(draft.category) == SPEAKER)
        subject = Subject(draft.category, place.handle if own else None)
        topic = subject.topic(draft.key, draft.kind, draft.value)
        # By content, so that an edit keeps the ids of the facts that it leaves alone.
        claim_id = digest(receipt, topic, as_text(draft.value), str(draft.retract))
        claims[claim_id] = Claim(
            id=claim_id,
            topic=topic,
            audience=audience_of(place),
            place=place,
            at=message.at,
            rank=f"{rank}{position:04}",
            arrival=arrival,
            category=draft.category,
            owner=subject.owner,
            key=draft.key,
            kind=draft.kind,
            value=draft.value,
            text=draft.text,
            retract=draft.retract,
            relates=draft.relates,
            expires_at=draft.expires_at,
            agent=agent,
            source=place.channel,
            speaker=(message.sender_name or place.sender) if place.group else None,
            session=message.session,
            receipt=receipt,
            message=message.id,
        )
    return list(claims.values())


def forget_key(home: str, prefix: str) -> str:
    """The key of the watermark that `forget` leaves on a topic, or on all of a key's topics."""
    return f"{home}:{prefix}"
