"""The built-in extractor, which needs no key, network or model."""

from collections.abc import Sequence

from language.builtin.message import read_turn
from memory.drafts import Extraction, KnownKey, Turn


class BuiltinExtractor:
    """Reads each turn alone, so that its drafts cannot depend on what arrived with or before it."""

    async def extract(self, turns: Sequence[Turn], known: Sequence[KnownKey]) -> list[Extraction]:
        found = map(read_turn, turns)
        return [Extraction(drafts, None if drafts else "nothing stated") for drafts in found]
