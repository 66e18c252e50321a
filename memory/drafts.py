"""What an extractor is given, and what it gives back."""

from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from factbus.models import Kind
from memory.periods import Period

NOTE = "note"
"""The key of every note. Its category is the speaker."""

BORROWED_WITHIN = timedelta(days=1)
"""A model is shown no turn from longer before a message than this."""

OF_FACT = "fact:"
"""In `borrowed`, it starts a fact's id. Any other entry is a turn's receipt."""


class Said(Struct, omit_defaults=True):
    """A masked message, as the filter and the extractors see it."""

    text: str
    at: datetime  # in the zone that the sender gave, so that "tomorrow" can be resolved
    speaker: str  # the handle
    name: str | None = None
    in_group: bool = False
    before: str | None = None  # the chat's previous turn, when it was a question or the assistant's
    receipt: str = ""


class Draft(Struct, omit_defaults=True):
    """A claim before the resolver stamps it with who said it, where and when.

    `category` and `key` are at most 256 characters, and no string holds a NUL or half an emoji.
    """

    category: str  # the subject: `user` for the speaker, else "brother", "acme meeting", "john"
    key: str
    value: Any
    # One readable statement in the speaker's voice. It holds no other slot's value and no earlier
    # value of this one, since it stays in prompts for as long as this claim is current.
    text: str
    kind: Kind = "value"  # a `value` replaces the last; each `member` and `note` has a slot of its own
    own: bool = False  # the subject is the speaker's ("my brother"), so in a group each speaker has their own
    retract: bool = False  # empties the slot if it holds `value`, or whatever it holds if `value` is None
    relates: bool = False  # `value` names a thing, so the fact is an edge of the knowledge graph
    expires_at: datetime | None = None
    standing: bool = False  # it surely bears on any turn; otherwise the index worker's classifier decides
    # The rest come only from a model.
    item: str | None = None  # names a member's or note's slot, so that a retraction need not repeat its words
    periods: list[Period] = []
    search_words: str | None = None  # in English
    borrowed: list[str] = []  # the earlier turns and facts that it takes words from


class Extraction(Struct):
    """What one turn gave. `reason` goes on the receipt, so it never quotes the message."""

    drafts: list[Draft] = []
    reason: str | None = None
    failed: bool = False  # the output was unusable, and the message can be replayed
    rest: str | None = None  # the sentences that no draft stands for, which stay a turn
    forget: list[str] = []  # the ids of the facts that the speaker asks to have forgotten
