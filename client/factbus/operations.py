"""The models of the calls that need an admin token."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from factbus.models import Audience, Channel, Handle, Id, Message, Time

EXPORT_FORMAT = 1


class Person(Struct):
    """`unheard` lists the handles from which nothing is stored, which may be misspelt."""

    id: str
    handles: list[str]
    zone: str | None = None
    unheard: list[str] = []


class PersonUpdate(Struct, forbid_unknown_fields=True):
    """`zone` is a name such as `Europe/Oslo`, or an offset. With null, the zone last seen counts again."""

    zone: Id | None


class Link(Struct, forbid_unknown_fields=True):
    handles: Annotated[list[Handle], Meta(min_length=2, max_length=100)]


class Unlink(Struct, forbid_unknown_fields=True):
    handle: Handle


class Erasure(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Whom to erase: the person with `handle`, the `group` on `channel`, or the `space`, by its name."""

    handle: Handle | None = None
    channel: Channel | None = None
    group: Id | None = None
    space: Id | None = None

    def __post_init__(self) -> None:
        named = [self.handle, self.group, self.space]
        if named.count(None) != 2 or bool(self.channel) != bool(self.group):
            raise ValueError("give one of `handle`, `channel` with `group`, or `space`")


class Erased(Struct):
    messages: int
    claims: int


class Restore(Struct, forbid_unknown_fields=True):
    """`receipt` is that of the message that asked to forget something."""

    receipt: Id


class Restored(Struct):
    messages: int


class Loaded(Struct):
    """`skipped` counts the records that were refused as repeats, or as erased or forgotten since."""

    loaded: int = 0
    skipped: int = 0


class AuditEntry(Struct, kw_only=True):
    at: Time
    action: str
    agent: str
    audience: Audience | None = None
    category: str | None = None
    key: str | None = None
    old_value: Any = None
    new_value: Any = None
    old_agent: str | None = None


class AuditQuery(Struct, omit_defaults=True, forbid_unknown_fields=True):
    category: Id | None = None
    key: Id | None = None
    agent: Id | None = None
    action: Id | None = None
    since: Time | None = None
    until: Time | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class AuditLog(Struct, omit_defaults=True):
    """Newest first."""

    entries: list[AuditEntry]
    truncated: bool = False  # there are older ones: ask again `until` the last of these


class Failure(Struct):
    """A message whose receipt is `failed`."""

    id: str
    reason: str | None
    message: Message


class Failures(Struct, omit_defaults=True):
    failures: list[Failure]
    truncated: bool = False  # there are more than these


class Replay(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """The receipts of the failed messages to try again; by default, all."""

    ids: Annotated[list[Id], Meta(max_length=1000)] | None = None


class Replayed(Struct):
    replayed: int


class StageStatus(Struct):
    """`lag` entries wait to be read, and `pending` ones are being worked on. Ages are in seconds."""

    name: str
    lag: int
    pending: int
    oldest_age: float
    consumers: int
    waiting_for: str | None = None


class Usage(Struct):
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Backfill(Struct):
    """Long work that the jobs workers have yet to finish, after an upgrade or a change of embedder."""

    name: str
    done: int
    total: int


Instructions = Annotated[str, Meta(max_length=2000, description="Tells the model what to keep.")]


class SpaceSettings(Struct):
    instructions: Instructions | None = None


class SettingsUpdate(Struct, forbid_unknown_fields=True):
    """What is left out stays as it is, and `null` clears."""

    instructions: Instructions | UnsetType | None = UNSET


class SpaceStatus(Struct):
    """The stages are shared by all spaces; the other figures are this space's."""

    space: str
    seq: int
    stages: list[StageStatus]
    backlog: int
    dead_letters: int
    failed: int
    tiers: dict[str, int]
    model: Usage
    backfills: list[Backfill] = []
    changes: int = 0  # so far; `seq` is no count, since it jumps
