"""What an index holds: facts, and the turns that no fact stands for."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from factbus.models import Fact, Turn
from memory.fold import words
from memory.messages import StoredMessage
from memory.periods import Period

Sort = Literal["fact", "statement", "question", "assistant", "small_talk"]
SORTS: tuple[Sort, ...] = ("fact", "statement", "question", "assistant", "small_talk")


class Item(Struct, gc=False):
    id: str  # a fact's slot, or a turn's receipt
    shown: Fact | Turn
    words: str  # without the speaker's name
    sort: Sort = "fact"
    speaker: str | None = None  # the display name, in groups
    sessions: list[str] = []
    periods: list[Period] = []
    standing: bool | None = None  # as someone has set it

    @property
    def at(self) -> datetime:
        return self.shown.at

    @property
    def fact(self) -> Fact | None:
        return self.shown if isinstance(self.shown, Fact) else None

    @property
    def chat(self) -> str:
        """Where it was said, or "" if a tool wrote it."""
        shown = self.shown
        if isinstance(shown, Fact) and (shown.by_tool or shown.source != shown.channel):
            return ""
        return f"{shown.channel}:{shown.group or ''}"

    @property
    def about(self) -> str | None:
        """In a group, the handle whose own words or fact this is."""
        shown = self.shown
        if isinstance(shown, Fact):
            return shown.about
        return f"{shown.channel}:{shown.sender}" if self.speaker else None

    @property
    def message_id(self) -> str:
        shown = self.shown
        return (shown.id if isinstance(shown, Turn) else shown.messages[-1] if shown.messages else None) or ""


def fact_item(fact: Fact, sessions: list[str], periods: list[Period], standing: bool | None) -> Item:
    return Item(fact.slot, fact, words(fact), "fact", fact.speaker, sessions, periods, standing)


def turn_item(stored: StoredMessage) -> Item:
    message = stored.message
    assert message
    sort: Sort = "assistant" if message.role == "assistant" else "statement"
    if stored.status == "noise":
        sort = "question" if stored.reason == "question" else "small_talk"
    speaker = (message.sender_name or message.sender) if message.group and sort != "assistant" else None
    return Item(
        stored.id,
        stored.as_turn(),
        stored.turn_text,
        sort,
        speaker,
        [message.session] if message.session else [],
        stored.periods,
    )
