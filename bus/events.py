"""What travels on the streams. An entry has the fields `space` and `data`; `data` is one of these as JSON.

On `inbound` it is the public `Message`, to which a gateway adds its times.
"""

from datetime import datetime, tzinfo

import msgspec
from msgspec import Struct

from factbus.models import Message, Place, Status
from memory.claims import Question
from memory.drafts import Draft, Said
from memory.handles import usual_place
from memory.messages import Times, said_at


class Candidate(Struct, omit_defaults=True):
    """A message that passed the filter."""

    receipt: str
    agent: str
    message: Message
    before: str | None = None
    asker: str | None = None  # the key of who said `before`, when that is another person
    before_receipt: str | None = None
    times: Times | None = None
    spelt: Place | None = None  # the place as it came, if that is not its usual spelling

    def respell(self) -> None:
        place, usual = self.message.place, usual_place(self.message.place)
        if place != usual:
            self.spelt, self.message.channel, self.message.sender = place, usual.channel, usual.sender

    @property
    def places(self) -> list[Place]:
        """An erasure from before handles had one spelling is recorded under the spelling that it named."""
        return [self.message.place, self.spelt] if self.spelt else [self.message.place]

    @property
    def question(self) -> Question | None:
        return Question(self.before, self.asker) if self.before and self.asker else None

    def turn(self, zone: tzinfo | None = None) -> Said:
        message, at = self.message, said_at(self.message)
        at = at.astimezone(zone) if zone else at
        handle, in_group = message.place.handle, message.group is not None
        return Said(message.text or "", at, handle, message.sender_name, in_group, self.before, self.receipt)

    def outcome(self, status: Status, reason: str | None, drafts: list[Draft] | None = None) -> "Outcome":
        return Outcome(self.receipt, self, status, reason, drafts or [])


class Outcome(Struct, omit_defaults=True):
    """What the filter or an extractor made of a message. Without a candidate, it was erased on its way.

    With a model, a message first comes as `pending`: it is stored as a turn, and then passed to the model.
    """

    receipt: str
    candidate: Candidate | None = None
    status: Status = "no_facts"
    reason: str | None = None
    drafts: list[Draft] = []
    rest: str | None = None
    forget: list[str] = []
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
    admin: bool = False


class Access(Struct):
    """The ids of slots that were read."""

    slots: list[str]
