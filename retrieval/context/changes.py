"""The later statements that may change an earlier one, and whether one evidently replaces it."""

from typing import NamedTuple

import numpy as np

from factbus.models import SPEAKER
from retrieval.evidence import Scores
from retrieval.matrix import Rows, Vector
from retrieval.pool import Mask, Pool
from retrieval.rank import best
from retrieval.requests import WITH_BOTH

CANDIDATES = 120  # of the likeliest changes, and as many of the best matches
MOST_LATER = 2
# A link's strength is the log of the odds that the later statement replaces the earlier one. The weights come
# from a logistic regression on the development cases of `benchmarks/quality`.
ALIKE = 10.5  # for the cosine of the two
CROWD = (
    17  # against the cosine of the earlier one with its sixth-nearest: a much-discussed subject proves little
)
RELEVANCE = 6.5  # for the later one's cosine with the query
CHANGE = 2.5  # for its telling of a change
APART = 0.28  # for the log of the hours between them
BASE = -6.5
LINKED, REPLACED = -3, -0.5
TELLS_CHANGE = 0.35  # the least probability; without it a look-alike is as likely as a replacement
AS_RELEVANT = 0.5  # a replacement matches the query at least this well, beside what it replaces
NEIGHBOURS = 6
USUAL = 0.12  # the least for that cosine, since a few statements cannot show what is usual
LONG_APART = 1000  # hours
LINKED_WITHOUT_QUERY = -2
LINKED_TO_BEST = -6  # the best match is the likeliest to be taken for the answer
SHARED_KEYWORD = 0.35  # the cosine that a rare keyword stands for
NEWEST = 10  # candidates in any case, since they may not be classified yet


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
    chosen = np.zeros(pool.size, bool)
    chosen[best(pool, later, change, CANDIDATES, by_tier=False)] = True
    chosen[later[np.argpartition(at[later], -min(NEWEST, len(later)))[-NEWEST:]]] = True
    if relevance is not None:
        chosen[best(pool, np.flatnonzero(statements), relevance, CANDIDATES, by_tier=False)] = True
    candidates = np.flatnonzero(chosen)
    links = _links(pool, np.array(rows), candidates)
    links += 0 if relevance is None else RELEVANCE * relevance[candidates]
    least = np.full(len(rows), LINKED_WITHOUT_QUERY if relevance is None else LINKED)
    if relevance is not None:
        least[0] = LINKED_TO_BEST
    found = {}
    for place in np.flatnonzero(links.max(axis=1) >= least).tolist():
        row, strongest = rows[place], np.argsort(-links[place])[: 3 * MOST_LATER].tolist()
        linked = [
            one
            for one in strongest
            if links[place, one] >= least[place] and _may_change(pool, row, candidates[one])
        ]
        if linked:
            new, evident = candidates[linked[0]], links[place, linked[0]] >= REPLACED
            evident &= relevance is None or relevance[new] >= AS_RELEVANT * relevance[row]
            replaced = _is_old_reply(pool, row, new) or (evident and _may_be_left_out(pool, row, new))
            found[row] = Later(candidates[linked[:MOST_LATER]].tolist(), bool(replaced))
    return found


def _links(pool: Pool, rows: Rows, candidates: Rows) -> Vector:
    """From each row to each candidate, before the query is counted."""
    at, alike = pool.column("at"), _alike(pool, rows, candidates)
    alike[rows[:, None] == candidates] = 0
    crowd = np.sort(alike)[:, -NEIGHBOURS, None].clip(min=USUAL) if len(candidates) >= NEIGHBOURS else USUAL
    hours = (at[candidates] - at[rows][:, None]) / 3600
    links = BASE + ALIKE * alike - CROWD * crowd + CHANGE * pool.column("change")[candidates]
    links += APART * np.log1p(hours.clip(0, LONG_APART))
    return np.where(hours > 0, links, -np.inf)


def _alike(pool: Pool, rows: Rows, candidates: Rows) -> Vector:
    """Their cosines. Where one of a pair has no vector, as just after it was said, rare keywords stand in."""
    first, second = pool.vectors(rows), pool.vectors(candidates)
    alike: Vector = first @ second.T
    lacking = ~np.outer(first.any(axis=1), second.any(axis=1))
    for place in np.flatnonzero(lacking.any(axis=1)).tolist():
        shared = np.zeros(pool.size, np.float32)
        for keyword in pool.keywords(int(rows[place])):
            holders = pool.rows(keyword)
            shared[holders] += SHARED_KEYWORD * min(1, 3 / max(1, len(holders)))
        np.copyto(alike[place], shared[candidates].clip(max=1.5 * SHARED_KEYWORD), where=lacking[place])
    return alike


def _may_change(pool: Pool, old: int, new: int) -> bool:
    """Two keyed facts are both current, unless one names the other's subject more loosely."""
    first, second = pool.item(old).fact, pool.item(new).fact
    if not (first and second) or "note" in (first.kind, second.kind):
        return True
    subjects = set(first.bare_category.split()), set(second.bare_category.split())
    return first.bare_category != SPEAKER and (subjects[0] <= subjects[1] or subjects[1] <= subjects[0])


def _is_old_reply(pool: Pool, old: int, new: int) -> bool:
    """An assistant's turn on a fact's subject, from before it got a new value, most likely repeats the old one."""
    fact = pool.item(new).fact
    if pool.item(old).sort != "assistant" or fact is None or fact.supersedes is None:
        return False
    return not pool.keywords(old).isdisjoint(pool.keywords(new))


def _may_be_left_out(pool: Pool, old: int, new: int) -> bool:
    first, second = pool.item(old), pool.item(new)
    if first.standing or not first.chat or pool.column("health")[old] > 0.5:
        return False  # missing one of these costs more than showing it beside its successor
    if first.about and first.about != second.about:
        return False  # what one member says of themselves does not outdate what another said
    if pool.column("change")[new] < TELLS_CHANGE:
        return False
    if pool.column("forget")[new] >= WITH_BOTH:
        return False  # a request to forget that is still here has been undone, or meant nothing
    return not (first.fact and second.fact and "note" not in (first.fact.kind, second.fact.kind))
