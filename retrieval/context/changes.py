"""The later statements that may change an earlier one, and whether one evidently replaces it."""

from typing import NamedTuple

import numpy as np

from factbus.models import SPEAKER
from retrieval.evidence import Scores
from retrieval.matrix import Rows, Vector
from retrieval.pool import Mask, Pool
from retrieval.rank import best

CANDIDATES = 200  # of the likeliest changes, and half as many of the best matches
MOST_LATER = 2
# A link is worth the two statements' cosine, and these for the later one telling of a change, and for its
# matching the query. A poorer match is less likely to be the outdated answer, so its links count for less.
CHANGE, RELEVANCE, RANK = 0.35, 1.1, 0.2
LINKED, REPLACED = 0.7, 1.0
WITHOUT_QUERY = 0.3  # added when there is none
TELLS_CHANGE = 0.45
ALIKE = 0.25  # the least cosine of a statement and its replacement
SHARED_KEYWORD = 0.25  # stands in for a cosine where there are no vectors
SAME_CONVERSATION = 600  # seconds; a correction this quick is shown with what it corrects


class Later(NamedTuple):
    """`rows` may change a statement. If `replaced`, the first of them evidently does."""

    rows: list[int]
    replaced: bool


def later_changes(
    pool: Pool, statements: Mask, rows: list[int], relevance: Scores | None
) -> dict[int, Later]:
    """For each of the rows, which come best first. `relevance` is each row's cosine with the query."""
    at, change = pool.column("at"), pool.column("change").astype(np.float32)
    later = np.flatnonzero(statements & (at > at[rows].min(initial=np.inf)))
    if not len(later):
        return {}
    candidates = best(pool, later, change, CANDIDATES, by_tier=False)
    if relevance is not None:
        candidates = np.union1d(candidates, best(pool, later, relevance, CANDIDATES // 2, by_tier=False))
    alike = _alike(pool, np.array(rows), candidates)
    links = alike + CHANGE * change[candidates]
    if relevance is None:
        links += WITHOUT_QUERY
    else:
        links += RELEVANCE * relevance[candidates] - RANK * np.log1p(np.arange(len(rows)))[:, None]
    links[at[rows][:, None] >= at[candidates]] = 0
    found = {}
    for place in np.flatnonzero(links.max(axis=1) >= LINKED).tolist():
        row, strongest = rows[place], np.argsort(-links[place])[: 3 * MOST_LATER].tolist()
        linked = [
            one
            for one in strongest
            if links[place, one] >= LINKED and _may_change(pool, row, candidates[one])
        ]
        if linked:
            first = linked[0]
            evident = links[place, first] >= REPLACED and alike[place, first] >= ALIKE
            replaced = _is_old_reply(pool, row, candidates[first]) or (
                evident and _replaces(pool, row, candidates[first])
            )
            found[row] = Later(candidates[linked[:MOST_LATER]].tolist(), bool(replaced))
    return found


def _alike(pool: Pool, rows: Rows, candidates: Rows) -> Vector:
    vectors = pool.vectors(rows)
    if vectors.size:
        return vectors @ pool.vectors(candidates).T
    alike = np.zeros((len(rows), pool.size), np.float32)
    for place, row in enumerate(rows.tolist()):
        for keyword in pool.keywords(row):
            holders = pool.rows(keyword)
            alike[place, holders] += SHARED_KEYWORD * min(1, 3 / len(holders)) if len(holders) else 0
    return alike[:, candidates].clip(max=2 * SHARED_KEYWORD)


def _may_change(pool: Pool, old: int, new: int) -> bool:
    """Two keyed facts are both current, unless one names the other's subject more loosely."""
    first, second = pool.item(old).fact, pool.item(new).fact
    if not (first and second) or "note" in (first.kind, second.kind):
        return True
    subjects = set(first.bare_category.split()), set(second.bare_category.split())
    return first.bare_category != SPEAKER and (subjects[0] <= subjects[1] or subjects[1] <= subjects[0])


def _is_old_reply(pool: Pool, old: int, new: int) -> bool:
    """An assistant's turn from before a fact got a new value most likely repeats the old one."""
    fact = pool.item(new).fact
    return pool.item(old).sort == "assistant" and fact is not None and fact.supersedes is not None


def _replaces(pool: Pool, old: int, new: int) -> bool:
    first, second = pool.item(old), pool.item(new)
    if first.standing or not first.chat or pool.column("health")[old] > 0.5:
        return False  # missing one of these costs more than showing it beside its successor
    if first.fact and second.fact and "note" not in (first.fact.kind, second.fact.kind):
        return False
    apart = pool.column("at")[new] - pool.column("at")[old] > SAME_CONVERSATION
    return bool(apart and pool.column("change")[new] >= TELLS_CHANGE)
