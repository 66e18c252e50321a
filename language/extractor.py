"""The one interface of both extractors."""

from collections.abc import Sequence
from typing import Protocol

from memory.drafts import Extraction, KnownKey, Turn


class Extractor(Protocol):
    async def extract(self, turns: Sequence[Turn], known: Sequence[KnownKey]) -> list[Extraction]:
        """One extraction for each turn, in order.

        The turns are of one audience, oldest first. Raises `Unavailable` when they should wait.
        """
        ...
