"""What travels on the streams. An entry has the fields `space` and `data`; `data` is one of these as JSON.

On `inbound` it is the public `Message`.
"""

from datetime import datetime

import msgspec
from msgspec import Struct

from factbus.models import Message, Place, Status
from memory.claims import Question
from memory.drafts import Draft, Turn


class Candidate(Struct, omit_defaults=True):
    """A message that passed the filter."""

    receipt: str
    agent: str
    message: Message
    before: str | None = None
    asker: str | None = None  # the key of who said `before`, when that is another person

    @property
    def question(self) -> Question | None:
        return Question(self.before, self.asker) if self.before and self.asker else None

    @property
    def turn(self) -> Turn:
        message = self.message
        assert message.at is not None
        handle, in_group = message.place.handle, message.group is not None
        return Turn(message.text or "", message.at, handle, message.sender_name, in_group, self.before)

    def outcome(self, status: Status, reason: str | None, drafts: list[Draft] | None = None) -> "Outcome":
        return Outcome(self.receipt, self, status, reason, drafts or [])


class Outcome(Struct, omit_defaults=True):
    """What the filter or an extractor made of a message. Without a candidate, it was erased on its way."""

    receipt: str
    candidate: Candidate | None = None
    status: Status = "no_facts"
    reason: str | None = None
    drafts: list[Draft] = []
    lock: str | None = None  # to free once these drafts can be seen by the audience's next model call


class Command(Struct, omit_defaults=True):
    """A write by tool or API. Commands with one `key` take effect once."""

    key: str
    fingerprint: str  # of the name and arguments, to tell a retry from a key that is used again
    name: str
    arguments: msgspec.Raw
    agent: str
    display_name: str
    at: datetime
    reply_to: str
    place: Place | None = None


class Access(Struct):
    """The ids of slots that were read."""

    slots: list[str]
