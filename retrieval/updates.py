"""Notes replace nothing, so when two speak of the same thing, the newer is put first."""

import re
from functools import cache

import numpy as np

from language.keywords import keywords
from retrieval.evidence import Evidence
from retrieval.index import found_by
from retrieval.items import Item

WINDOW = 10  # only this many top places are reordered
ALIKE = 0.2  # the least cosine between two notes on one thing
FIELD = 5  # the place whose points stand for what any fact near the topic gets
LEAD = 0.3  # the share of the older note's lead over the field that the newer needs
LEVEL = 0.85  # or this share of its points, since the field may be all updates
LONG = 8  # keywords; from here on a note may be on the same thing in quite other words

# What happened once is not changed by what happened later.
_ASKS_OF_EVENT = re.compile(r"\b(?:when|why|what|how|who) did\b", re.IGNORECASE)
TELLS_OF_CHANGE = re.compile(
    r"\b(?:now|actually|instead|anymore|no longer|moved|changed|switched|pushed|postponed|rescheduled"
    r"|cancell?ed|called off|delayed|extended)\b",
    re.IGNORECASE,
)


def newer_first(evidence: Evidence, rows: list[int]) -> list[int]:
    """The ranked rows, with each note's newest update moved ahead of it."""
    if _ASKS_OF_EVENT.search(evidence.question):
        return rows
    pool, waiting = evidence.pool, rows[:WINDOW]
    placed: list[int] = []
    facts = {row: pool.fact(row) for row in waiting}
    points = {row: float(evidence.points[row]) for row in waiting}
    field = max(0, sorted(points.values())[-FIELD]) if len(points) >= FIELD else 0
    found = cache(lambda row: found_by(pool.item(row)))

    def updates(new: int, old: int) -> bool:
        return (
            facts[new].at > facts[old].at
            and not any(facts[new].messages == facts[row].messages != [] for row in placed)
            and "note" in (facts[new].kind, facts[old].kind)
            and points[new] >= min(field + LEAD * (points[old] - field), LEVEL * points[old])
            and evidence.favour[new] >= evidence.favour[old]
            and _alike(evidence, new, old)
            and not _lookalike(evidence.terms, pool.item(new), found(new), pool.item(old), found(old))
        )

    while waiting:
        newest_first = sorted(waiting, key=lambda row: facts[row].at, reverse=True)
        placed.append(next((row for row in newest_first if updates(row, waiting[0])), waiting[0]))
        waiting.remove(placed[-1])
    return placed + rows[WINDOW:]


def _alike(evidence: Evidence, new: int, old: int) -> bool:
    first, second = evidence.pool.vectors(np.array([new, old]))
    return not (first.any() and second.any()) or float(first @ second) >= ALIKE


def _lookalike(asked: set[str], newer: Item, new: set[str], older: Item, old: set[str]) -> bool:
    """Whether the newer note lacks asked words because it is about another thing: db-18, not db-17."""
    lost = (asked & old) - new
    if not lost:
        return False
    if not asked & new:
        return True
    if max(len(new), len(old)) >= LONG and 2 * len(new & old) < len(old):
        return False
    names = keywords(
        " ".join(word for word in older.words.split() if not (word.isalpha() and word.islower()))
    )
    return bool(lost & names) or not TELLS_OF_CHANGE.search(newer.words)
