"""One audience's facts and turns, laid out for ranking."""

import math
import re
from array import array
from collections import defaultdict
from functools import partial
from zlib import crc32

import msgspec
import numpy as np
from numpy.typing import NDArray

from factbus.models import SPEAKER, normalise
from language.keywords import keywords
from language.words import words
from retrieval.items import SORTS, Item
from retrieval.matrix import Matrix, Rows, Vector
from retrieval.readings import LABELS, Reading
from retrieval.timeline import Timeline

Term = str | tuple[str, str]
"""What rows are listed under: a keyword, or a field and its value."""

TIERS = {"hot": 0, "warm": 1, "cold": 2}

PASSAGE_SHARE = 0.7

_COLUMNS = {
    "at": "d",
    "expires": "d",
    "length": "f",  # in keywords
    "tier": "b",
    "sort": "b",  # its place in `SORTS`
    "message": "i",  # its number in the timeline
    "name": "i",  # where the row's line of `_names` ends
    "tie_break": "I",
    "marked": "b",  # 1 if the fact is standing, and 2 if a tool has said so
}
# From the row's reading: the highest probability of each label in any of its passages.
_READ_COLUMNS = ("standing", *LABELS)
# A row has any number of periods, so they are a table of their own.
_PERIOD_COLUMNS = {"row": "i", "start": "d", "end": "d", "weekdays": "b"}


class Index:
    """Rows are only appended. A removed row is marked expired, and dropped once most rows are."""

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self.items: list[Item | None] = []
        self.timeline = Timeline()
        self._rows: dict[str, int] = {}
        self._postings: defaultdict[Term, array[int]] = defaultdict(partial(array, "i"))
        codes = _COLUMNS | dict.fromkeys(_READ_COLUMNS, "f")
        self._columns: dict[str, array[float]] = {name: array(code) for name, code in codes.items()}
        self._periods: dict[str, array[float]] = {name: array(code) for name, code in _PERIOD_COLUMNS.items()}
        self._names = bytearray()  # a line of category and key per row
        self._clear_readings(0)

    def _clear_readings(self, width: int) -> None:
        self._wholes, self._passages = Matrix(width), Matrix(width)
        self._passage_rows = array("i")  # the row that each passage belongs to
        self._read: dict[int, tuple[int, bytes]] = {}  # by row: its first passage, and its labels

    def __len__(self) -> int:
        return len(self._rows)

    def put(self, item: Item) -> bool:
        """Add the item, or replace the one with its id. Returns whether it has its reading still."""
        row = self._rows.get(item.id)
        reading = self.reading(row) if row is not None and self.item(row).words == item.words else None
        self.remove(item.id)
        self._append(item, reading)
        return reading is not None

    def remove(self, id: str) -> None:
        row = self._rows.pop(id, None)
        if row is None:
            return
        self.timeline.remove(self.item(row))
        self.items[row] = None
        self._columns["expires"][row] = -math.inf
        if len(self.items) > 2 * len(self._rows):
            kept = [(item, self.reading(row)) for row, item in enumerate(self.items) if item]
            self._clear()
            for item, reading in kept:
                self._append(item, reading)

    def set_reading(self, id: str, reading: Reading) -> None:
        """An item that has gone meanwhile is ignored."""
        row = self._rows.get(id)
        if row is None:
            return
        if reading.vectors.shape[1] != self._wholes.width:  # the first vector, or another embedder's
            self._clear_readings(reading.vectors.shape[1])
        self._read[row] = len(self._passage_rows), reading.labels.tobytes()
        if self._wholes.width:
            self._wholes.set(row, reading.vectors[:1])
            if len(reading.vectors) > 1:
                self._passages.set(len(self._passage_rows), reading.vectors[1:])
                self._passage_rows.extend([row] * (len(reading.vectors) - 1))
        for name, value in zip(_READ_COLUMNS, reading.summary(), strict=True):
            self._columns[name][row] = value

    def item(self, row: int) -> Item:
        item = self.items[row]
        assert item, "a removed row is never ranked"
        return item

    def is_read(self, row: int) -> bool:
        return row in self._read

    def reading(self, row: int) -> Reading | None:
        if row not in self._read:
            return None
        first, stored = self._read[row]
        labels = np.frombuffer(stored, np.float32).reshape(-1, len(LABELS))
        vectors = self.vectors(np.array([row]))
        if len(labels) > 1:
            vectors = np.concatenate([vectors, self._passages.get(np.arange(first, first + len(labels) - 1))])
        return Reading(vectors, labels)

    def vectors(self, rows: Rows) -> Vector:
        return self._wholes.get(rows)

    def column(self, name: str) -> NDArray[np.float64]:
        return np.array(self._columns[name])

    def period_column(self, name: str) -> NDArray[np.float64]:
        return np.array(self._periods[name])

    def rows(self, term: Term) -> Rows:
        return np.array(self._postings.get(term, ()), np.intp)

    def rows_named(self, part: str) -> Rows:
        """The rows whose category and key hold this text."""
        needle = _name(part)
        if not needle or needle not in self._names:
            return np.empty(0, np.intp)
        starts = [match.start() for match in re.finditer(re.escape(needle) + b".*", self._names)]
        return np.searchsorted(self.column("name"), starts, side="right")

    def cosines(self, vector: Vector | None) -> Vector:
        """Each row's cosine with the vector, raised towards that of its best passage. NaN if it has none."""
        cosines = self._wholes.cosines(vector, len(self.items))
        if self._passage_rows and vector is not None:
            best = cosines.copy()
            np.fmax.at(
                best, np.array(self._passage_rows), self._passages.cosines(vector, len(self._passage_rows))
            )
            cosines += PASSAGE_SHARE * (best - cosines)
        return cosines

    def _append(self, item: Item, reading: Reading | None) -> None:
        fact, row = item.fact, len(self.items)
        self.items.append(item)
        self._rows[item.id] = row
        found = found_by(item)
        for term in (*found, *_fields(item)):
            self._postings[term].append(row)
        if fact and fact.kind != "note":
            self._names += _name(f"{fact.category} {fact.key}") + b"\n"
        values = (
            item.at.timestamp(),
            fact.expires_at.timestamp() if fact and fact.expires_at else math.inf,
            len(found),
            TIERS[fact.tier] if fact else 0,
            SORTS.index(item.sort),
            self.timeline.add(item),
            len(self._names),
            crc32(item.id.encode()),
            bool(fact and fact.standing) + bool(item.standing),
            *[0] * len(_READ_COLUMNS),
        )
        for column, value in zip(self._columns.values(), values, strict=True):
            column.append(value)
        for period in item.periods:
            values = row, period.start.timestamp(), period.end.timestamp(), period.weekdays
            for column, value in zip(self._periods.values(), values, strict=True):
                column.append(value)
        if reading:
            self.set_reading(item.id, reading)


def found_by(item: Item) -> set[str]:
    """An item's keywords. A note's category and key, and a speaker's handle, say nothing."""
    fact = item.fact
    text = f"{item.speaker or ''} {item.words} {(fact and fact.search_words) or ''}"
    if fact is None or fact.kind == "note":
        return keywords(text)
    subject = "" if fact.bare_category == SPEAKER else fact.bare_category
    value = _plain(fact.value)
    return keywords(f"{text} {subject} {fact.key} {'' if value in text else value}")


def _plain(value: object) -> str:
    if isinstance(value, str):
        return value
    return msgspec.json.encode(value).decode().replace("\\n", " ").replace("\\t", " ")


def _fields(item: Item) -> list[Term]:
    shown, fact = item.shown, item.fact
    terms: list[Term] = [("session", session) for session in item.sessions]
    if shown.channel:
        terms.append(("channel", shown.channel))
    if item.speaker:
        terms += [("speaker", keyword) for keyword in keywords(item.speaker)]
    if fact:
        terms.append(("category", normalise(fact.category)))
    if fact and fact.kind == "value":
        terms.append(("key", normalise(fact.key)))
    if item.about:
        terms.append(("about", item.about))
    return terms


def _name(text: str) -> bytes:
    return " ".join(words(text)).encode()
