"""The one ranking behind `search` and `context`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Required, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from factbus.models import Tier, normalise
from retrieval.evidence import Evidence, Scores
from retrieval.gate import convincing
from retrieval.index import TIERS, Index, Item, Rows, Vector
from retrieval.loose_changes import with_loose_changes
from retrieval.pool import Mask, Pool
from retrieval.updates import newer_first

SHORTLIST = 50
NAMED = 3  # points for holding the query in the category or key
REPEAT = 2  # points off for each better fact of the same message
FAINT = 0.2  # a cosine under this is no match


class Options(TypedDict, total=False):
    limit: Required[int]
    tier: Tier | None
    category: str | None
    without_session: str | None  # leave out what was learned in this session
    asker: str | None  # the handle that "I" and "my" stand for


def search(
    indexes: Sequence[Index], query: str, vector: Vector | None, now: datetime, **options: Unpack[Options]
) -> list[Item]:
    """The facts that match the query by keyword, meaning, or part of a category or key. Best first."""
    return _rank(indexes, query, vector, now, options, strict=False)


def relevant(
    indexes: Sequence[Index], query: str, vector: Vector | None, now: datetime, **options: Unpack[Options]
) -> list[Item]:
    """As `search`, but only the facts that match well enough for a place in the prompt."""
    return _rank(indexes, query, vector, now, options, strict=True)


def _rank(
    indexes: Sequence[Index],
    query: str,
    vector: Vector | None,
    now: datetime,
    options: Options,
    *,
    strict: bool,
) -> list[Item]:
    pool = Pool([index for index in indexes if len(index)])
    if not pool.size:
        return []
    live = pool.column("expires") > now.timestamp()
    wanted = _wanted(pool, live, options)
    if not wanted.any():
        return []
    evidence = Evidence(pool, live, query, vector, now, options.get("asker"))
    if strict:
        matches = convincing(evidence, wanted)
    else:
        named = pool.rows_named(evidence.question)
        evidence.points[named] += NAMED
        matches = (evidence.matched > 0) | (evidence.cosines >= FAINT)
        matches[named] = True
    rows = np.flatnonzero(matches & wanted)
    if not len(rows):
        return []
    messages = pool.messages()
    scores = evidence.scores(_best(pool, rows, evidence.points, SHORTLIST), messages)
    best = _best(pool, rows, scores, max(SHORTLIST, options["limit"]))
    ordered = newer_first(evidence, _in_order(pool, best, scores, messages))
    ordered = with_loose_changes(pool, wanted, ordered)
    return [pool.entry(row) for row in ordered[: options["limit"]]]


def _wanted(pool: Pool, live: Mask, options: Options) -> Mask:
    wanted = live.copy()
    if tier := options.get("tier"):
        wanted &= pool.column("tier") == TIERS[tier]
    if category := options.get("category"):
        wanted &= pool.mask([("category", normalise(category))])
    if session := options.get("without_session"):
        wanted[pool.rows(("session", session))] = False
    return wanted


def _best(pool: Pool, rows: Rows, scores: Scores, count: int) -> Rows:
    """The `count` best rows. Ties go by tier, time and slot, never by the order of insertion."""
    if len(rows) <= count:
        return rows
    rounded = scores[rows].round(3)
    last = np.partition(rounded, -count)[-count]
    better, tied = rows[rounded > last], rows[rounded == last]
    room = count - len(better)
    if len(tied) > room:
        order = np.lexsort(_tie_breaks(pool, tied))
        tied = tied[order[:room]]
    return np.concatenate([better, tied])


def _tie_breaks(pool: Pool, rows: Rows) -> list[NDArray[np.float64]]:
    """The weakest first, as `lexsort` takes them."""
    return [pool.column("tie_break")[rows], -pool.column("at")[rows], pool.column("tier")[rows]]


def _in_order(pool: Pool, rows: Rows, scores: Scores, messages: Rows) -> list[int]:
    """Best first, without letting one message fill the top places."""
    costs = -scores[rows].round(3).astype(np.float64)
    order = np.lexsort([*_tie_breaks(pool, rows), costs])
    seen: dict[int, int] = {}
    spread = []
    for place, (cost, row, message) in enumerate(
        zip(costs[order].tolist(), rows[order].tolist(), messages[rows[order]].tolist(), strict=True)
    ):
        seen[message] = seen.get(message, -1) + 1
        spread.append((cost + REPEAT * seen[message], place, row))
    return [row for *_, row in sorted(spread)]
