"""What a worker tells the consumer loop about its work."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from bus.entries import Entry, Forward

E = TypeVar("E")


class Stage(ABC, Generic[E]):
    """Raise `Unavailable` to wait, `Invalid` from `decode` to give up, and anything else to retry."""

    stream: str
    batch = 500
    concurrency = 1  # lanes that run at once
    read_ahead = 1000  # entries held at once
    disposable = False  # the stream trims itself, so entries are acknowledged and left on it

    @abstractmethod
    def decode(self, entry: Entry) -> E: ...

    def lane(self, event: E) -> str:
        """Within a space, entries of one lane share batches, and run one batch at a time."""
        return ""

    @abstractmethod
    async def handle(self, space: str, events: Sequence[E]) -> Sequence[Forward | None] | None:
        """Have the events' effect, and say what each becomes. It may be asked to do so twice."""

    async def give_up(self, space: str, event: E, reason: str) -> Forward | None:
        """Make sure that someone hears of an event that is going to the dead letters."""
        return None

    def redact(self, data: bytes) -> bytes:
        """An entry's data as it may be kept in the dead letters."""
        return data
