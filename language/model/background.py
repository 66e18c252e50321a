"""What a model is shown beside the messages that it reads."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Protocol

from msgspec import Struct

from factbus.models import Kind
from memory.drafts import Said


class Known(Struct):
    """A current fact of the audience."""

    category: str
    key: str
    kind: Kind
    value: Any
    text: str
    at: datetime
    id: str | None = None  # None until it is stored
    owner: str | None = None  # in a group, the handle whose own fact it is
    speaker: str | None = None  # in a group, the name of who said it
    search_words: str | None = None
    receipt: str = ""  # of its message, until it is stored
    nearness: dict[str, float] = {}  # its cosine with each message, by the message's text


class Earlier(Struct):
    """One of the chat's last turns."""

    receipt: str
    text: str
    at: datetime
    speaker: str | None  # a handle, or None for the assistant
    name: str | None = None


class Background(Protocol):
    instructions: str | None
    earlier: list[Earlier]  # oldest first

    async def related(self, turns: Sequence[Said]) -> list[Known]:
        """The facts that these messages may bear on, the likeliest first."""

    def holder(self, category: str, key: str, owner: str | None) -> Known | None:
        """The single value that is stored under this key."""
