"""The one ranking behind `search` and `context`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np

from factbus.models import Tier, normalise
from memory.ranking.index import TIERS, Entry, Index, Vector
from memory.ranking.terms import terms


def search(
    indexes: Sequence[Index],
    query: str,
    vector: Vector | None,
    now: datetime,
    *,
    limit: int,
    tier: Tier | None = None,
    category: str | None = None,
    without_session: str | None = None,
    asker: str | None = None,
) -> list[Entry]:
    """The facts that match the query, best first."""
    found = []
    for index in indexes:
        shown = index.column("expires") > now.timestamp()
        if tier:
            shown &= index.column("tier") == TIERS[tier]
        if category:
            shown &= np.isin(np.arange(len(shown)), index.rows(("category", normalise(category))))
        if without_session:
            shown[index.rows(("session", without_session))] = False
        score = np.zeros(len(shown))
        for term in terms(query[:2000]):
            rows = index.rows(term)
            score[rows] += np.log(1 + len(shown) / (len(rows) + 0.5))
        if vector is not None:
            score += 10 * np.maximum(np.nan_to_num(index.cosines(vector)) - 0.25, 0)
        score *= shown
        for row in np.argsort(-score)[:limit]:
            if score[row] > 0 and (entry := index.entries[row]):
                found.append((score[row], entry.fact.at, entry.fact.slot, entry))
    return [entry for *_, entry in sorted(found, reverse=True)[:limit]]


def relevant(
    indexes: Sequence[Index], query: str, vector: Vector | None, now: datetime, **options: Any
) -> list[Entry]:
    """The facts worth a place in the prompt."""
    return search(indexes, query, vector, now, **options)
