"""The built-in extractor, which needs no key, network or model."""

from collections.abc import Sequence

from memory.drafts import NOTE, Draft, Extraction, KnownKey, Turn


class BuiltinExtractor:
    async def extract(self, turns: Sequence[Turn], known: Sequence[KnownKey]) -> list[Extraction]:
        return [Extraction([Draft("user", NOTE, turn.text, turn.text, "note", own=True)]) for turn in turns]
