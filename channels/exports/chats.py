"""Whose facts an imported chat becomes, and ids for what has none."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from itertools import islice

from msgspec.structs import replace

from factbus.errors import Invalid
from factbus.models import Message, normalise


@dataclass(frozen=True)
class Chat:
    group: str
    """The id under which it is kept, unless it becomes one person's."""
    speakers: Mapping[str, str]
    """Names by sender."""
    direct: bool


@dataclass
class Import:
    """The flags of one import, and the notes that tell its user how the export was read."""

    person: str | None = None
    sender: str | None = None
    group: str | None = None
    date_order: str | None = None
    zone: tzinfo | None = None
    notes: list[str] = field(default_factory=list)
    _speakers: dict[str, str] = field(default_factory=dict)
    _found: str | None = None

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def local_time(self, clock: datetime) -> datetime:
        if self.zone:
            return clock.replace(tzinfo=self.zone)
        self.note("The export gives no time zone, so this machine's is used; --timezone sets another.")
        return clock.astimezone()

    def place(self, chat: Chat, messages: Iterable[Message]) -> Iterator[Message]:
        """Put a chat's messages in its group or, if it is a direct chat of `person`, in theirs."""
        person = self._find_person(chat)
        sender = self.sender or person
        if chat.direct and sender and person and not self.group:
            for message in messages:
                own = message.sender == person
                yield replace(
                    message,
                    sender=sender,
                    group=None,
                    session=f"import-{chat.group}",
                    role=message.role if own else "assistant",
                    sender_name=message.sender_name if own else None,
                )
            return
        if chat.direct and not self.group:
            self.note("A direct chat is kept as a group of its own; --person NAME makes it that person's.")
        group = self.group or chat.group
        for message in messages:
            yield replace(
                message, group=group, sender=sender if sender and message.sender == person else message.sender
            )

    def check_person(self) -> None:
        if self.person and not self._found:
            speakers = _listed(self._speakers) or "none"
            raise Invalid(f"--person {self.person!r} is not among its speakers: {speakers}")

    def _find_person(self, chat: Chat) -> str | None:
        if self.person is None:
            return None
        wanted = normalise(self.person)
        self._speakers |= chat.speakers
        for sender, name in chat.speakers.items():
            if wanted in (normalise(sender), normalise(name)):
                if self._found not in (None, sender):
                    both = _listed({one: self._speakers[one] for one in (self._found, sender)})
                    raise Invalid(f"--person {self.person!r} fits both {both}; give the id instead")
                self._found = sender
        return self._found if self._found in chat.speakers else None


class Numbering:
    """Ids that keep the order of messages of the same time, and come out the same in a longer export."""

    def __init__(self) -> None:
        self._day = ""
        self._counts: Counter[str] = Counter()

    def next(self, clock: datetime | None, content: str) -> str:
        stamp = f"{clock:%Y%m%dT%H%M%S}" if clock else "undated"
        if stamp[:8] != self._day:
            self._day, self._counts = stamp[:8], Counter()
        self._counts[stamp] += 1
        # The digest keeps apart two chats of one person that have a message at the same time.
        return f"{stamp}-{self._counts[stamp]}-{digest(content)[:8]}"


def fingerprint(messages: Iterable[Message]) -> str:
    """A group id for a chat that has none, from its opening, since names and file names repeat."""
    return "chat-" + digest("\n".join(f"{message.id} {message.text}" for message in islice(messages, 3)))


def digest(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _listed(speakers: Mapping[str, str]) -> str:
    first = islice(speakers.items(), 20)
    return ", ".join(repr(name) if name == sender else f"{name!r} ({sender})" for sender, name in first)
