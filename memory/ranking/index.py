"""One audience's facts, laid out for ranking."""

import math
from array import array
from collections import defaultdict
from functools import partial
from zlib import crc32

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from factbus.models import Fact, normalise
from memory.ranking.terms import terms

Vector = NDArray[np.float32]
Label = str | tuple[str, str]
"""What rows are listed under: a keyword, or a field and its value."""

TIERS = {"hot": 0, "warm": 1, "cold": 2}
COLUMNS = ("at", "expires", "length", "tier", "lot", "embedded")


class Entry(Struct):
    """A fact, with what ranking needs to know beside it."""

    fact: Fact
    words: str  # the statement without the speaker's name; what is embedded
    speaker: str | None = None  # the display name, in groups
    sessions: list[str] = []


class Index:
    """Rows are only appended. A removed row is marked expired, and dropped once most rows are."""

    __slots__ = ("_columns", "_postings", "_rows", "_vectors", "entries")

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self.entries: list[Entry | None] = []
        self._rows: dict[str, int] = {}
        self._postings: defaultdict[Label, array[int]] = defaultdict(partial(array, "i"))
        self._columns = {name: array("d") for name in COLUMNS}
        self._vectors: Vector = np.empty((0, 0), np.float32)

    def __len__(self) -> int:
        return len(self._rows)

    def put(self, entry: Entry) -> None:
        """Add the entry, or replace its slot's. The vector is kept if the words are the same."""
        vector = self._vector(entry.fact.slot, entry.words)
        self.remove(entry.fact.slot)
        self._append(entry, vector)

    def remove(self, slot: str) -> None:
        row = self._rows.pop(slot, None)
        if row is None:
            return
        self.entries[row] = None
        self._columns["expires"][row] = -math.inf
        if len(self.entries) > 2 * len(self._rows):
            kept = [(entry, self._vector(entry.fact.slot, entry.words)) for entry in self.entries if entry]
            self._clear()
            for entry, vector in kept:
                self._append(entry, vector)

    def set_vector(self, slot: str, vector: Vector) -> None:
        """Give a slot its unit vector. A slot that has gone meanwhile is ignored."""
        row = self._rows.get(slot)
        if row is None:
            return
        if len(vector) != self._vectors.shape[1]:  # the first vector, or another embedder's
            self._vectors = np.empty((0, len(vector)), np.float32)
            self._columns["embedded"] = array("d", [0]) * len(self.entries)
        if row >= len(self._vectors):
            grown = np.zeros((max(len(self.entries), row * 3 // 2), len(vector)), np.float32)
            grown[: len(self._vectors)] = self._vectors
            self._vectors = grown
        self._vectors[row] = vector
        self._columns["embedded"][row] = 1

    def column(self, name: str) -> NDArray[np.float64]:
        return np.array(self._columns[name])

    def rows(self, label: Label) -> NDArray[np.intp]:
        return np.array(self._postings.get(label, ()), np.intp)

    def cosines(self, vector: Vector) -> Vector:
        """Each row's cosine with the vector; NaN where there is nothing to compare."""
        cosines = np.full(len(self.entries), np.nan, np.float32)
        if len(vector) == self._vectors.shape[1]:
            vectors = self._vectors[: len(cosines)]
            cosines[: len(vectors)] = vectors @ vector
            cosines[self.column("embedded") == 0] = np.nan
        return cosines

    def _vector(self, slot: str, words: str) -> Vector | None:
        row = self._rows.get(slot)
        if row is None or not self._columns["embedded"][row]:
            return None
        entry = self.entries[row]
        return self._vectors[row] if entry and entry.words == words else None

    def _append(self, entry: Entry, vector: Vector | None) -> None:
        fact, row = entry.fact, len(self.entries)
        self.entries.append(entry)
        self._rows[fact.slot] = row
        keywords = terms(
            entry.words if fact.kind == "note" else f"{entry.words} {fact.category} {fact.key} {fact.value}"
        )
        for label in (
            *keywords,
            ("category", normalise(fact.category)),
            *(("session", s) for s in entry.sessions),
        ):
            self._postings[label].append(row)
        expires = fact.expires_at.timestamp() if fact.expires_at else math.inf
        values = (fact.at.timestamp(), expires, len(keywords), TIERS[fact.tier], crc32(fact.slot.encode()), 0)
        for column, value in zip(self._columns.values(), values, strict=True):
            column.append(value)
        if vector is not None:
            self.set_vector(fact.slot, vector)
