"""Recognises the turns that repeat something that was removed, without keeping its words."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

REPLY_TIME = timedelta(minutes=5)
"""An assistant's turn this soon after a statement or its removal is taken as a reply to it."""


class RemovedWords(NamedTuple):
    """The hashed keywords of one removed statement. A turn that has `needed` of them repeats it."""

    home: str  # the chat whose turns may repeat it, or `FLEET` for all
    keywords: list[int]
    needed: int
    forgotten: bool  # on request, so its speaker's own questions about it go too
    said_at: datetime
    removed_at: datetime


class Echoes:
    def __init__(self, removed: Iterable[RemovedWords]) -> None:
        self._by_keyword: dict[tuple[str, int], list[RemovedWords]] = defaultdict(list)
        for statement in removed:
            for keyword in statement.keywords:
                self._by_keyword[statement.home, keyword].append(statement)

    def repeats(
        self, homes: Iterable[str], keywords: Collection[int], at: datetime, *, assistant: bool
    ) -> bool:
        held = set(keywords)
        near = {
            id(one): one for home in homes for word in held for one in self._by_keyword.get((home, word), ())
        }
        # A person who says it again afterwards means it to be known.
        grace = REPLY_TIME if assistant else timedelta()
        return any(
            (assistant or one.forgotten)
            and one.said_at <= at <= one.removed_at + grace
            and len(held.intersection(one.keywords)) >= one.needed
            for one in near.values()
        )
