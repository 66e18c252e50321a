"""What is kept beside the facts. Each record lists, in `erasure_keys`, whose erasure removes it."""

from datetime import datetime

import msgspec
from msgspec import Struct, field

from factbus.models import Correction, Handle, Id, InboxMessage, Profile, Tier, Time
from factbus.operations import AuditEntry, PersonUpdate
from memory.claims import Claim
from memory.messages import StoredMessage
from memory.zones import Zone


class Reply(Struct, omit_defaults=True):
    """The committed result of a command: its `body`, or an error's code and message."""

    key: str
    fingerprint: str
    seq: int
    body: msgspec.Raw = msgspec.Raw(b"null")
    error: tuple[str, str] | None = None
    erasure_keys: list[str] = field(default_factory=list, name="about")
    erased: dict[str, datetime] = {}  # an erasure's watermarks, so that a redelivery still purges Redis


class Audited(Struct):
    id: str
    entry: AuditEntry
    erasure_keys: list[str] = field(name="about")


class InboxEntry(Struct):
    """A message in one agent's inbox."""

    recipient: str
    message: InboxMessage
    erasure_keys: list[str] = field(name="about")


class Record(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One line of an export, with one field set. The first line has the format's version and the space."""

    factbus_export: int | None = None
    space: str | None = None
    agent: Profile | None = None
    person: list[Handle] | None = None
    message: StoredMessage | None = None
    claim: Claim | None = None
    tier: tuple[str, str, Tier] | None = None  # audience, topic, tier
    letter: InboxEntry | None = None
    audit: Audited | None = None
    zone: Zone | None = None
    watermark: tuple[Id, Time] | None = None
    end: int | None = None  # the number of lines before this one


class Load(Struct, forbid_unknown_fields=True):
    """A run of an export's records, and the space that it was exported from."""

    space: str
    records: list[Record]


class Correct(Correction, kw_only=True):
    """A correction, with the id from its URL."""

    id: Id


class ChangePerson(PersonUpdate, kw_only=True):
    """A change to a person, with the handle from its URL."""

    handle: Handle


class Hidden(Struct):
    """The messages and claims that one request to forget took out, as they were."""

    began: datetime
    ended: datetime
    messages: list[StoredMessage]
    claims: list[Claim]
