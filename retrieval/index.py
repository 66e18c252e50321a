"""One audience's facts, laid out for ranking."""

import math
import re
from array import array
from collections import defaultdict
from functools import partial
from zlib import crc32

import msgspec
import numkong
import numpy as np
from numpy.typing import NDArray

from factbus.models import SPEAKER, Fact, normalise
from language.keywords import keywords
from language.words import words
from retrieval.timeline import Timeline

Vector = NDArray[np.float32]
Rows = NDArray[np.intp]
Label = str | tuple[str, str]
"""What rows are listed under: a keyword, or a field and its value."""

TIERS = {"hot": 0, "warm": 1, "cold": 2}
_COLUMNS = {
    "at": "d",
    "expires": "d",
    "length": "f",  # in keywords
    "tier": "b",
    "message": "i",  # its number in the timeline
    "name": "i",  # where the row's line of `_names` ends
    "tie_break": "I",  # a last tie-break, from the slot
    "scale": "f",  # of the 8-bit vector; NaN while there is none
}


class Item(msgspec.Struct):
    """A fact, with what ranking needs to know beside it."""

    fact: Fact
    words: str  # the statement without the speaker's name; what is embedded
    speaker: str | None = None  # the display name, in groups
    sessions: list[str] = []


class Index:
    """Rows are only appended. A removed row is marked expired, and dropped once most rows are."""

    __slots__ = ("_columns", "_names", "_postings", "_rows", "_vectors", "entries", "timeline")

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self.entries: list[Item | None] = []
        self.timeline = Timeline()
        self._rows: dict[str, int] = {}
        self._postings: defaultdict[Label, array[int]] = defaultdict(partial(array, "i"))
        self._columns: dict[str, array[float]] = {name: array(code) for name, code in _COLUMNS.items()}
        self._names = bytearray()  # a line of category and key per row
        self._vectors: NDArray[np.int8] = np.empty((0, 0), np.int8)

    def __len__(self) -> int:
        return len(self._rows)

    def put(self, entry: Item) -> None:
        """Add the entry, or replace its slot's. The vector is kept if the words are the same."""
        vector = self._kept_vector(entry)
        self.remove(entry.fact.slot)
        self._append(entry, vector)

    def remove(self, slot: str) -> None:
        row = self._rows.pop(slot, None)
        if row is None:
            return
        self.timeline.remove(self.entry(row).fact)
        self.entries[row] = None
        self._columns["expires"][row] = -math.inf
        if len(self.entries) > 2 * len(self._rows):
            kept = [(entry, self._kept_vector(entry)) for entry in self.entries if entry]
            self._clear()
            for entry, vector in kept:
                self._append(entry, vector)

    def set_vector(self, slot: str, vector: Vector) -> None:
        """Give a slot its unit vector. A slot that has gone meanwhile is ignored."""
        row = self._rows.get(slot)
        if row is None:
            return
        if len(vector) != self._vectors.shape[1]:  # the first vector, or another embedder's
            self._vectors = np.empty((0, len(vector)), np.int8)
            self._columns["scale"] = array("f", [math.nan]) * len(self.entries)
        if row >= len(self._vectors):
            grown = np.zeros((max(len(self.entries), row * 3 // 2), len(vector)), np.int8)
            grown[: len(self._vectors)] = self._vectors
            self._vectors = grown
        self._vectors[row], self._columns["scale"][row] = _quantise(vector)

    def entry(self, row: int) -> Item:
        entry = self.entries[row]
        assert entry, "a removed row is never ranked"
        return entry

    def vector(self, row: int) -> Vector | None:
        scale = self._columns["scale"][row]
        return None if math.isnan(scale) else self._vectors[row] * np.float32(scale)

    def column(self, name: str) -> NDArray[np.float64]:
        return np.array(self._columns[name])

    def rows(self, label: Label) -> Rows:
        return np.array(self._postings.get(label, ()), np.intp)

    def rows_named(self, part: str) -> Rows:
        """The rows whose category and key hold this text."""
        needle = _name(part)
        if not needle or needle not in self._names:
            return np.empty(0, np.intp)
        starts = [match.start() for match in re.finditer(re.escape(needle) + b".*", self._names)]
        return np.searchsorted(self.column("name"), starts, side="right")

    def cosines(self, vector: Vector | None) -> Vector:
        """Each row's cosine with the vector; NaN where there is nothing to compare."""
        if vector is None or len(vector) != self._vectors.shape[1]:
            return np.full(len(self.entries), np.nan, np.float32)
        steps, scale = _quantise(vector)
        cosines = np.array(self._columns["scale"], np.float32) * scale
        vectors = self._vectors[: len(cosines)]
        cosines[: len(vectors)] *= np.asarray(numkong.dot(vectors, steps), np.float32)
        return cosines

    def _kept_vector(self, entry: Item) -> Vector | None:
        row = self._rows.get(entry.fact.slot)
        return self.vector(row) if row is not None and self.entry(row).words == entry.words else None

    def _append(self, entry: Item, vector: Vector | None) -> None:
        fact, row = entry.fact, len(self.entries)
        self.entries.append(entry)
        self._rows[fact.slot] = row
        found = found_by(entry)
        for label in (*found, *_fields(entry)):
            self._postings[label].append(row)
        if fact.kind != "note":
            self._names += _name(f"{fact.category} {fact.key}") + b"\n"
        expires = fact.expires_at.timestamp() if fact.expires_at else math.inf
        message = self.timeline.add(fact)
        values = (
            fact.at.timestamp(),
            expires,
            len(found),
            TIERS[fact.tier],
            message,
            len(self._names),
            crc32(fact.slot.encode()),
            math.nan,
        )
        for column, value in zip(self._columns.values(), values, strict=True):
            column.append(value)
        if vector is not None:
            self.set_vector(fact.slot, vector)


def found_by(entry: Item) -> set[str]:
    """What an entry is found by. A note's category and key, and a speaker's handle, say nothing."""
    fact = entry.fact
    text = f"{entry.speaker or ''} {entry.words}"
    if fact.kind == "note":
        return keywords(text)
    subject = "" if fact.bare_category == SPEAKER else fact.bare_category
    return keywords(f"{text} {subject} {fact.key} {_plain(fact.value)}")


def _quantise(vector: Vector) -> tuple[NDArray[np.int8], float]:
    """Eight bits keep a cosine to about 0.001, and are scanned four times faster."""
    scale = float(np.abs(vector).max()) / 127 or 1.0
    return np.rint(vector / scale).astype(np.int8), scale


def _plain(value: object) -> str:
    if isinstance(value, str):
        return value
    return msgspec.json.encode(value).decode().replace("\\n", " ").replace("\\t", " ")


def _fields(entry: Item) -> list[Label]:
    labels: list[Label] = [("category", normalise(entry.fact.category))]
    if entry.sessions:
        labels += [("session", session) for session in entry.sessions]
    if entry.speaker:
        labels += [("speaker", term) for term in keywords(entry.speaker)]
    if entry.fact.about:
        labels.append(("about", entry.fact.about))
    return labels


def _name(text: str) -> bytes:
    return " ".join(words(text)).encode()
