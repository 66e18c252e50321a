"""The ranking behind `search`."""

import math
import time
from collections.abc import Sequence
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from factbus.models import Fact, normalise
from factbus.tools import Search
from retrieval.evidence import Evidence, Question, Scores
from retrieval.index import TIERS, Index
from retrieval.loose_changes import with_loose_changes
from retrieval.matrix import Rows
from retrieval.pool import Mask, Pool
from retrieval.updates import newer_first

SHORTLIST = 50
NAMED = 3  # points for holding the query in the category or key
REPEAT = 2  # points off for each better fact of the same message
FAINT = 0.2  # a cosine under this is no match


def search(indexes: Sequence[Index], question: Question, request: Search) -> list[Fact]:
    """The facts that match by keyword, meaning, or part of a category or key. Best first."""
    pool = Pool(indexes)
    live = (pool.column("expires") > time.time()) & pool.of_sort("fact")
    wanted = live.copy()
    if request.tier:
        wanted &= pool.column("tier") == TIERS[request.tier]
    if request.category:
        wanted &= pool.mask([("category", normalise(request.category))])
    if request.since or request.until:
        wanted &= _within(pool, request.since, request.until)
    if not wanted.any():
        return []
    evidence = Evidence(pool, live, question)
    named = pool.rows_named(evidence.question)
    evidence.points[named] += NAMED
    matches = (evidence.matched > 0) | (evidence.cosines >= FAINT)
    matches[named] = True
    rows = np.flatnonzero(matches & wanted)
    if not len(rows):
        return []
    scores = evidence.scores(best(pool, rows, evidence.points, SHORTLIST))
    ordered = newer_first(
        evidence, in_order(pool, best(pool, rows, scores, max(SHORTLIST, request.limit)), scores)
    )
    return [pool.fact(row) for row in with_loose_changes(pool, wanted, ordered)[: request.limit]]


def _within(pool: Pool, since: datetime | None, until: datetime | None) -> Mask:
    """The rows that are about a time in this range, and those about no time that were said in it."""
    start, end = since.timestamp() if since else -math.inf, until.timestamp() if until else math.inf
    at, (rows, starts, ends, weekdays) = pool.column("at"), pool.periods
    within: Mask = (at >= start) & (at < end)
    within[rows] = False
    within[rows[(starts < end) & ((ends > start) | (weekdays != 0))]] = True
    return within


def best(pool: Pool, rows: Rows, scores: Scores, count: int, *, by_tier: bool = True) -> Rows:
    """The `count` best rows. Ties go by tier, time and slot, never by the order of insertion."""
    if len(rows) <= count:
        return rows
    rounded = scores[rows].round(3)
    last = np.partition(rounded, -count)[-count]
    better, tied = rows[rounded > last], rows[rounded == last]
    room = count - len(better)
    if len(tied) > room:
        order = np.lexsort(_tie_breaks(pool, tied)[: 3 if by_tier else 2])
        tied = tied[order[:room]]
    return np.concatenate([better, tied])


def _tie_breaks(pool: Pool, rows: Rows) -> list[NDArray[np.float64]]:
    """The weakest first, as `lexsort` takes them."""
    return [pool.column("tie_break")[rows], -pool.column("at")[rows], pool.column("tier")[rows]]


def in_order(pool: Pool, rows: Rows, scores: Scores) -> list[int]:
    """Best first, without letting one message fill the top places."""
    costs = -scores[rows].round(3).astype(np.float64)
    order = np.lexsort([*_tie_breaks(pool, rows), costs])
    seen: dict[int, int] = {}
    spread = []
    for place, (cost, row, message) in enumerate(
        zip(costs[order].tolist(), rows[order].tolist(), pool.messages[rows[order]].tolist(), strict=True)
    ):
        seen[message] = seen.get(message, -1) + 1
        spread.append((cost + REPEAT * seen[message], place, row))
    return [row for *_, row in sorted(spread)]
