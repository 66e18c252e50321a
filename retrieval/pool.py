"""The indexes that one read may see, as a single table."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval.index import Index, Item, Label, Rows, Vector

Mask = NDArray[np.bool_]


class Pool:
    """Rows, and the numbers of messages, run on from one index to the next."""

    def __init__(self, indexes: Sequence[Index]) -> None:
        self._indexes = indexes
        *self._starts, self.size = accumulate((len(index.entries) for index in indexes), initial=0)
        self._first_messages = list(accumulate((len(index.timeline.after) for index in indexes), initial=0))

    def entry(self, row: int) -> Item:
        place = bisect_right(self._starts, row) - 1
        return self._indexes[place].entry(row - self._starts[place])

    def vector(self, row: int) -> Vector | None:
        place = bisect_right(self._starts, row) - 1
        return self._indexes[place].vector(row - self._starts[place])

    def column(self, name: str) -> NDArray[np.float64]:
        return _join([index.column(name) for index in self._indexes])

    def cosines(self, vector: Vector | None) -> Vector:
        return _join([index.cosines(vector) for index in self._indexes])

    def rows(self, label: Label) -> Rows:
        return self._numbered(lambda index: index.rows(label), self._starts)

    def rows_named(self, part: str) -> Rows:
        return self._numbered(lambda index: index.rows_named(part), self._starts)

    def mask(self, labels: Iterable[Label]) -> Mask:
        """Which rows have any of the labels."""
        mask = np.zeros(self.size, bool)
        for label in labels:
            mask[self.rows(label)] = True
        return mask

    def messages(self) -> Rows:
        """Each row's message."""
        return self._numbered(lambda index: index.column("message"), self._first_messages)

    def links(self) -> tuple[Rows, Rows]:
        """For each message, the one before and the one after. A missing one is a number that no row has."""
        return (
            self._numbered(lambda index: np.array(index.timeline.before), self._first_messages),
            self._numbered(lambda index: np.array(index.timeline.after), self._first_messages),
        )

    def _numbered(self, read: Callable[[Index], NDArray[Any]], starts: list[int]) -> Rows:
        pairs = zip(self._indexes, starts, strict=False)
        return _join([read(index) + start if start else read(index) for index, start in pairs])


def _join(parts: list[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
