"""Each tool, defined once. HTTP, OpenAPI, MCP, the command line and the OpenClaw plugin derive from this."""

from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct, field

from factbus.models import MAX_BATCH, Fact, Id, InboxMessage, Label, Placed, Problem, Text, Tier, Time

MAX_NAME = 256

Name = Annotated[str, Meta(max_length=MAX_NAME, pattern=r"\S")]
Category = Annotated[
    Name, Meta(description="The subject, such as `project.iat`. `user` means the person speaking.")
]
Key = Annotated[Name, Meta(description="The attribute, such as `version`.")]
Shared = Annotated[bool, Meta(description="Act on the fleet's memory, which everyone can see.")]


class Write(Placed, kw_only=True):
    request_id: Annotated[Id | None, Meta(description="A retry with the same id takes effect once.")] = None


class Remember(Write, kw_only=True):
    """Store a value under a category and key, replacing the value before it."""

    category: Category
    key: Key
    value: Annotated[Any, Meta(description="Any JSON value.")]
    ttl: Annotated[
        Annotated[float, Meta(gt=0, le=3e9)] | None, Meta(description="Seconds until the fact expires.")
    ] = None
    tier: Annotated[Tier | None, Meta(description="Pin the fact to this tier.")] = None
    source: Annotated[Label | None, Meta(description="A label; by default the agent's display name.")] = None
    standing: Annotated[
        bool | None,
        Meta(description="Whether it bears on any turn, as an allergy does, and so is in every context."),
    ] = None
    shared: Shared = False
    if_version: Annotated[
        Annotated[int, Meta(ge=0)] | None,
        Meta(description="Write only if this is the current version; 0 means absent."),
    ] = None


class Remembered(Struct):
    fact: Fact
    warning: str | None


class Recall(Placed, kw_only=True):
    """Read the current value of a category and key."""

    category: Category
    key: Key
    fresh: Annotated[bool, Meta(description="Skip any cache.")] = False
    as_of: Annotated[Time | None, Meta(description="Read what held at this time (RFC 3339).")] = None


class Recalled(Struct, omit_defaults=True):
    """For a key with many values, `members` holds them all and `fact` is the newest."""

    fact: Fact | None
    members: list[Fact] = []
    truncated: bool = False  # the set is too large for one reply, and `history` has the older members


class Search(Placed, kw_only=True):
    """Find facts by meaning, by keywords, or by part of a category or key. Best first."""

    query: Annotated[Text, Meta(description="What to look for.")]
    tier: Annotated[Tier | None, Meta(description="Only facts in this tier.")] = None
    category: Annotated[Name | None, Meta(description="Only facts of this category.")] = None
    since: Annotated[
        Time | None,
        Meta(
            description="Only facts about, or else said at, this time or later, such as 2026-03-06T00:00:00+01:00."
        ),
    ] = None
    until: Annotated[Time | None, Meta(description="The same, for before this time.")] = None
    limit: Annotated[int, Meta(ge=1, le=1000, description="The most facts to return.")] = 10


class Found(Struct, omit_defaults=True):
    facts: list[Fact]
    truncated: bool = False  # `limit` facts would have been too large a reply


class History(Placed, kw_only=True):
    """List the values that a category and key has had, newest first."""

    category: Category
    key: Key
    limit: Annotated[int, Meta(ge=1, le=MAX_BATCH, description="The most versions to return.")] = MAX_BATCH
    cursor: Annotated[Id | None, Meta(description="The `next` of the last reply, for older versions.")] = None


class Versions(Struct):
    versions: list[Fact]
    next: str | None = None


class Forget(Write, kw_only=True):
    """Forget a fact and its history. Give `category` and `key`, or the `id` of a fact or triple."""

    category: Category | None = None
    key: Key | None = None
    id: Annotated[Id | None, Meta(description="The id of a fact or triple.")] = None
    shared: Shared = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.category or self.key) if self.id else not (self.category and self.key):
            raise ValueError("give either `category` and `key`, or `id`")


class Forgotten(Struct):
    forgotten: bool


class Know(Write, kw_only=True):
    """Add a relation between two things to the knowledge graph."""

    subject: Annotated[Name, Meta(description="The thing that the relation starts from.")]
    predicate: Annotated[Name, Meta(description="The relation, such as `depends_on`.")]
    object: Annotated[Name, Meta(description="The thing that it leads to.")]
    shared: Shared = False


class Triple(Struct, omit_defaults=True):
    id: str
    subject: str
    predicate: str
    object: str
    written_by: str
    depth: int | None = None


class Known(Struct, omit_defaults=True):
    triple: Triple
    warning: str | None = None


class Ask(Placed, kw_only=True):
    """Walk the knowledge graph from a subject, breadth first."""

    subject: Annotated[Name, Meta(description="The thing to start from.")]
    depth: Annotated[int, Meta(ge=1, le=10, description="How many relations to follow.")] = 2
    direction: Annotated[
        Literal["out", "in", "both"], Meta(description="Follow relations from it, to it, or both.")
    ] = "out"
    predicate: Annotated[Name | None, Meta(description="Follow only this relation.")] = None


class Answer(Struct):
    triples: list[Triple]
    truncated: bool


class Send(Write, kw_only=True):
    """Put a message in another agent's inbox."""

    recipient: Annotated[Id | None, Meta(description="An agent's name, or `broadcast` for all others.")] = (
        None
    )
    broadcast: Annotated[bool, Meta(description="Send to every other agent.")] = False
    message: Annotated[Any, Meta(description="Text, or any JSON value.")]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.recipient == "broadcast":
            self.recipient, self.broadcast = None, True
        if self.broadcast == bool(self.recipient):
            raise ValueError("give either `recipient` or `broadcast`")


class Sent(Struct, omit_defaults=True):
    id: str
    warning: str | None = None


class Inbox(Placed, kw_only=True):
    """Read this agent's inbox, oldest first. A message stays unread until its id is passed in `ack`."""

    unread_only: Annotated[bool, Meta(description="Leave out messages already marked read.")] = False
    ack: Annotated[list[Id], Meta(max_length=1000, description="Ids of messages to mark read.")] = field(
        default_factory=list
    )
    limit: Annotated[int, Meta(ge=1, le=1000, description="The most to return; unread ones go first.")] = 100


class InboxMessages(Struct, omit_defaults=True):
    messages: list[InboxMessage]
    truncated: bool = False  # there are more than these


class Tool(NamedTuple):
    arguments: type[Placed]
    reply: type[Struct]


TOOLS: dict[str, Tool] = {
    "remember": Tool(Remember, Remembered),
    "recall": Tool(Recall, Recalled),
    "search": Tool(Search, Found),
    "history": Tool(History, Versions),
    "forget": Tool(Forget, Forgotten),
    "know": Tool(Know, Known),
    "ask": Tool(Ask, Answer),
    "send": Tool(Send, Sent),
    "inbox": Tool(Inbox, InboxMessages),
}


class BatchCall(Struct, forbid_unknown_fields=True):
    tool: Literal["remember", "forget", "know", "send"]
    arguments: dict[str, Any]


class Batch(Struct, forbid_unknown_fields=True):
    """Several writes in one request. Each succeeds or fails by itself."""

    calls: Annotated[list[BatchCall], Meta(min_length=1, max_length=MAX_BATCH)]


class BatchResult(Struct, omit_defaults=True):
    reply: Any = None
    error: Problem | None = None


class BatchResults(Struct):
    results: list[BatchResult]
