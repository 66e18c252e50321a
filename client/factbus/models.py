"""The public models: what goes to the gateway and what comes back."""

import unicodedata
from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, field

MAX_TEXT = 65_536
MAX_BATCH = 1_000
MAX_BODY = 16 * 2**20
SEQ_HEADER = "Factbus-Seq"

# U+FFFD is what cleaning leaves of a NUL or half an emoji: in an id it could merge two people.
Id = Annotated[str, Meta(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f\ufffd]+$(?!\n)")]
Channel = Annotated[str, Meta(min_length=1, max_length=64, pattern=r"^[^\x00-\x1f\ufffd:]+$(?!\n)")]
Handle = Annotated[str, Meta(max_length=321, pattern=r"^[^\x00-\x1f\ufffd:]+:[^\x00-\x1f\ufffd]+$(?!\n)")]
Label = Annotated[str, Meta(max_length=256)]
Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Time = Annotated[datetime, Meta(tz=True)]

Audience = Literal["person", "group", "fleet"]
Kind = Literal["value", "member", "triple", "note"]
Part = Literal["standing", "relevant"]
Role = Literal["agent", "adapter", "admin"]
Status = Literal["pending", "noise", "no_facts", "stored", "failed"]
Tier = Literal["hot", "warm", "cold"]
UpdateKind = Literal["fact", "retracted", "expired", "amended", "inbox", "reload"]

SPEAKER = "user"
"""The category that means whoever is speaking."""


def normalise(name: str) -> str:
    """The form in which two categories, keys or members count as the same."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Place(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where talk happens: a direct chat, or a group when `group` is set."""

    channel: Channel
    sender: Id
    group: Id | None = None

    @property
    def handle(self) -> str:
        return f"{self.channel}:{self.sender}"


class Placed(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A request that may name a place."""

    channel: Channel | None = None
    sender: Id | None = None
    group: Id | None = None

    def __post_init__(self) -> None:
        if (self.channel or self.sender or self.group) and not (self.channel and self.sender):
            raise ValueError("a place needs both `channel` and `sender`")

    @property
    def place(self) -> Place | None:
        return Place(self.channel, self.sender, self.group) if self.channel and self.sender else None


class Message(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Something said at a place. Only a deletion may leave out `text`."""

    channel: Channel
    sender: Id
    group: Id | None = None
    text: str | None = None
    id: Id | None = None
    at: Time | None = None
    sender_name: Label | None = None
    session: Id | None = None
    role: Literal["user", "assistant"] = "user"
    edited_at: Time | None = None
    deleted: bool = False

    def __post_init__(self) -> None:
        if self.text is None and not self.deleted:
            raise ValueError("a message needs `text`")
        if self.id is None and (self.deleted or self.edited_at):
            raise ValueError("an edit or deletion needs the `id` of the original")

    @property
    def place(self) -> Place:
        return Place(self.channel, self.sender, self.group)


class Receipt(Struct):
    """What became of a message."""

    id: str
    status: Status
    reason: str | None = None
    facts: list[str] = []


class When(Struct, frozen=True):
    """The days that a fact is about: from `start` up to, but not including, `end`."""

    start: datetime
    end: datetime


class Fact(Struct, kw_only=True):
    """One version of a slot's value. A newer version has a new `id` and the same `slot`."""

    id: str
    slot: str
    kind: Kind
    category: str
    key: str
    value: Any
    text: str
    audience: Audience
    handles: list[str] | None = None
    group: str | None = None
    channel: str | None = None
    about: str | None = None
    speaker: str | None = None
    tier: Tier = "hot"
    version: int
    at: datetime
    expires_at: datetime | None = None
    supersedes: str | None = None
    written_by: str
    source: str
    messages: list[str] = []
    standing: bool = False
    when: When | None = None
    search_words: str | None = None  # from a model, in English
    by_tool: bool = False  # an agent wrote it, whatever `source` it gave

    @property
    def bare_category(self) -> str:
        """In a group, the category of a speaker's own fact starts with their handle. This leaves it out."""
        if self.about is None:
            return self.category
        return self.category.removeprefix(self.about).removeprefix("'s ") or SPEAKER


class FactPage(Struct):
    """Facts as of `seq`; subscribe after that `seq` to stay current."""

    facts: list[Fact]
    next: str | None
    seq: int
    place: Place | None = None  # that they are seen from


class ContextRequest(Placed, kw_only=True):
    """Get what is known about the user and what bears on a question, past talk included, as a block of text."""

    query: Annotated[Text | None, Meta(description="The question, or the turn to be answered.")] = None
    session: Id | None = None
    budget: Annotated[int, Meta(ge=0, le=100_000, description="The most tokens to spend.")] = 600
    at: Annotated[Time | None, Meta(description="The time of the question, with its zone (RFC 3339).")] = None
    include: Annotated[
        list[Part],
        Meta(
            min_length=1,
            description="`standing` bears on any turn, and `relevant` on this one. By default, both.",
        ),
    ] = field(default_factory=lambda: ["standing", "relevant"])

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.query is None and "relevant" in self.include:
            raise ValueError("give a `query`, unless `include` has only `standing`")


class Turn(Struct, kw_only=True):
    """A message as it was said. `id` is the channel's own."""

    receipt: str
    channel: str
    sender: str
    group: str | None = None
    sender_name: str | None = None
    role: Literal["user", "assistant"] = "user"
    id: str | None = None
    at: datetime
    text: str


class Context(Struct):
    """A block for the prompt, with the facts that it shows, best first, and the turns that no fact stands for."""

    text: str
    facts: list[Fact]
    turns: list[Turn] = []


class InboxMessage(Struct, rename={"sender": "from"}):
    id: str
    sender: str
    message: Any
    at: Time
    read: bool = False


class Update(Struct, omit_defaults=True):
    """One event of a feed. After `reload`, read the facts again."""

    seq: int
    kind: UpdateKind
    fact: Fact | None = None
    message: InboxMessage | None = None


class Profile(Struct, omit_defaults=True):
    """An agent's display name and its own JSON profile. Version 0 is the empty profile."""

    agent: str
    display_name: str
    profile: Any
    version: int
    warning: str | None = None  # on the reply to a change


class ProfileUpdate(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Fields that are left out keep their value."""

    display_name: Id | None = None
    profile: Any = UNSET
    if_version: int | None = None


class Correction(Placed, kw_only=True):
    """A new value for the fact that an id names. For a note, the value is its new words."""

    value: Any = UNSET
    standing: bool | None = None
    shared: bool = False
    request_id: Id | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.value is UNSET and self.standing is None:
            raise ValueError("give a `value`, or `standing`, or both")


class Receipts(Struct):
    receipts: list[Receipt]


class Reads(Struct, forbid_unknown_fields=True):
    """The slots of facts that were read from a cache, which keeps them hot."""

    slots: Annotated[list[Id], Meta(max_length=MAX_BATCH)]


class Problem(Struct):
    code: str
    message: str


class ErrorReply(Struct):
    error: Problem
