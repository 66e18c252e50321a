"""Claims, and how a message's drafts become them."""

import string
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from factbus.models import SPEAKER, Audience, Kind, Message, Place, Tier, Time, normalise
from memory.audiences import FLEET, audience_of, chat_key, digest
from memory.drafts import Draft
from memory.periods import Period
from memory.slots import Subject, as_text, item_key, with_subject

_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation + "¿¡’？。，", " "))


class Claim(Struct, kw_only=True, omit_defaults=True):
    """One assertion or retraction. It is stored as this JSON, and never changed."""

    id: str
    topic: str
    audience: Audience
    place: Place | None = None
    at: Time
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
    expires_at: Time | None = None
    pin: Tier | None = None
    periods: list[Period] = []
    standing: bool | None = None  # an extractor's opinion, or a tool's decision
    search_words: str | None = None
    only_standing: bool = False  # it decides that, and says nothing else

    agent: str
    source: str
    speaker: str | None = None
    asker: str | None = None  # the key of another speaker, whose question it takes words from
    borrowed: list[str] = []  # the earlier turns and facts that a model took its words from
    session: str | None = None
    receipt: str | None = None  # None when a tool call made it
    message: str | None = None
    # Set on what `forget` leaves in a slot: the last version, so that numbering carries on from it.
    forgot_version: int = 0

    @property
    def order(self) -> tuple[datetime, str, str]:
        return self.at, self.rank, self.id

    @property
    def home(self) -> str:
        return FLEET if self.place is None or self.audience == "fleet" else chat_key(self.place)


class Question(NamedTuple):
    """What another speaker asked just before."""

    text: str
    asker: str


def claims_of(
    drafts: list[Draft], message: Message, receipt: str, agent: str, arrival: int, question: Question | None
) -> list[Claim]:
    assert message.at is not None
    place = message.place
    # Channels count their ids upwards, which orders the messages of one second or minute.
    rank = f"{len(message.id or ''):03}{message.id or ''}{digest(message.sender, message.text or '')}"
    claims = {}
    for position, draft in enumerate(drafts):
        own = place.group and (draft.own or normalise(draft.category) == SPEAKER)
        subject = Subject(draft.category, place.handle if own else None)
        topic = subject.prefix(draft.key) + (draft.item or item_key(draft.kind, draft.value))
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
            standing=draft.standing or None,
            periods=draft.periods,
            search_words=draft.search_words,
            borrowed=draft.borrowed,
            agent=agent,
            source=place.channel,
            speaker=(message.sender_name or place.sender) if place.group else None,
            asker=question.asker
            if question and borrows(f"{draft.category} {draft.text}", message, question.text)
            else None,
            session=message.session,
            receipt=receipt,
            message=message.id,
        )
    return list(claims.values())


def borrows(kept: str, answer: Message, question: str) -> bool:
    """Whether what is kept of an answer has words that only its question had."""
    held, asked, said = (
        set(normalise(text).translate(_PUNCTUATION).split()) for text in (kept, question, answer.text or "")
    )
    return bool(held & asked - said - {SPEAKER})


def moved(claim: Claim, place: Place) -> Claim:
    """The claim as if it had been made at another spelling of its place."""
    owner = place.handle if claim.owner and claim.place and claim.owner == claim.place.handle else claim.owner
    topic = with_subject(claim.topic, Subject(claim.category, owner)) if owner else claim.topic
    return replace(claim, place=place, owner=owner, topic=topic)


def forget_key(home: str, prefix: str) -> str:
    """The key of the watermark that `forget` leaves on a topic, or on all of a key's topics."""
    return f"{home}:{prefix}"
