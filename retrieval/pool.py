"""The indexes that one read may see, as a single table."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from factbus.models import Fact
from language.keywords import keywords
from retrieval.index import Index, Term, found_by
from retrieval.items import SORTS, Item, Sort
from retrieval.matrix import Rows, Vector
from retrieval.passages import LONGEST_TEXT
from retrieval.readings import Reading

Mask = NDArray[np.bool_]


class Pool:
    """Rows, and the numbers of messages, run on from one index to the next. It is for one read only."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        self._indexes = [index for index in indexes if len(index)] or [Index()]
        *self._starts, self.size = accumulate((len(index.items) for index in self._indexes), initial=0)
        self._first_messages = list(
            accumulate((len(index.timeline.after) for index in self._indexes), initial=0)
        )
        self._columns: dict[str, NDArray[np.float64]] = {}
        self._keywords: dict[int, set[str]] = {}

    def item(self, row: int) -> Item:
        index, row = self._locate(row)
        return index.item(row)

    def fact(self, row: int) -> Fact:
        fact = self.item(row).fact
        assert fact, "the row is a turn"
        return fact

    def reading(self, row: int) -> Reading | None:
        index, row = self._locate(row)
        return index.reading(row)

    def is_read(self, row: int) -> bool:
        index, row = self._locate(row)
        return index.is_read(row)

    def keywords(self, row: int) -> set[str]:
        if row not in self._keywords:
            item = self.item(row)
            self._keywords[row] = (
                found_by(item) if len(item.words) < LONGEST_TEXT else keywords(item.words[:LONGEST_TEXT])
            )
        return self._keywords[row]

    def vectors(self, rows: Rows) -> Vector:
        """Zeros stand for the rows that have none yet."""
        found = []
        for index, start in zip(self._indexes, self._starts, strict=True):
            theirs = (rows >= start) & (rows < start + len(index.items))
            found.append((theirs, index.vectors(rows[theirs] - start)))
        vectors = np.zeros((len(rows), max(some.shape[1] for _, some in found)), np.float32)
        for theirs, some in found:
            if some.shape[1] == vectors.shape[1]:
                vectors[theirs] = some
        return vectors

    def column(self, name: str) -> NDArray[np.float64]:
        if name not in self._columns:
            self._columns[name] = _join([index.column(name) for index in self._indexes])
        return self._columns[name]

    def of_sort(self, sort: Sort) -> Mask:
        mask: Mask = self.column("sort") == SORTS.index(sort)
        return mask

    def cosines(self, vector: Vector | None) -> Vector:
        return _join([index.cosines(vector) for index in self._indexes])

    def rows(self, term: Term) -> Rows:
        return self._numbered(lambda index: index.rows(term), self._starts)

    def rows_named(self, part: str) -> Rows:
        return self._numbered(lambda index: index.rows_named(part), self._starts)

    def mask(self, terms: Iterable[Term]) -> Mask:
        """Which rows have any of the terms."""
        mask = np.zeros(self.size, bool)
        for term in terms:
            mask[self.rows(term)] = True
        return mask

    @cached_property
    def periods(self) -> tuple[Rows, NDArray[np.float64], NDArray[np.float64], NDArray[Any]]:
        """For every period: its row, start, end and weekdays."""
        start, end, weekdays = (
            _join([index.period_column(name) for index in self._indexes])
            for name in ("start", "end", "weekdays")
        )
        return self._numbered(lambda index: index.period_column("row"), self._starts), start, end, weekdays

    @cached_property
    def messages(self) -> Rows:
        """Each row's message."""
        return self._numbered(lambda index: index.column("message"), self._first_messages)

    @cached_property
    def links(self) -> tuple[Rows, Rows]:
        """For each message, the one before and the one after. A missing one is a number that no row has."""
        return (
            self._numbered(lambda index: np.array(index.timeline.before), self._first_messages),
            self._numbered(lambda index: np.array(index.timeline.after), self._first_messages),
        )

    @cached_property
    def message_times(self) -> NDArray[np.float64]:
        return _join([np.array(index.timeline.times) for index in self._indexes])

    def _locate(self, row: int) -> tuple[Index, int]:
        """The row's index, and its number there."""
        place = bisect_right(self._starts, row) - 1
        return self._indexes[place], row - self._starts[place]

    def _numbered(self, read: Callable[[Index], NDArray[Any]], starts: list[int]) -> Rows:
        pairs = zip(self._indexes, starts, strict=False)
        return _join([read(index) + start if start else read(index) for index, start in pairs])


def _join(parts: list[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
