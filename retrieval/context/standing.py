"""The standing part: what bears on any turn. It does not depend on the query or on today's date."""

import numpy as np

from retrieval.evidence import Scores
from retrieval.pool import Mask, Pool
from retrieval.rank import best
from retrieval.readings import STANDING

# What it costs to miss each kind: an allergy matters more than a favourite colour.
WEIGHTS = {"health": 3.0, "instruction": 1.8, "identity": 1.4, "preference": 0.8}
PINNED = 4
NEWEST = 0.6  # for the newest statement, falling by half with every `HALVING` later ones
HALVING = 150
OTHERS = 0.6  # the share that counts of what another member says of themselves
MOST = 30


def standing_rows(pool: Pool, visible: Mask, asker: str | None) -> list[int]:
    """The most important first."""
    marked = pool.column("marked")
    found = (pool.column("marked") > 0) | (pool.of_sort("statement") & (pool.column("standing") >= STANDING))
    rows = np.flatnonzero(visible & found)
    if not len(rows):
        return []
    weights: Scores = np.zeros(pool.size, np.float32)
    weights[rows] = sum(weight * pool.column(label)[rows] for label, weight in WEIGHTS.items())
    # Counted in standing statements and not in days, so that neither small talk nor time changes the order.
    later = np.argsort(np.argsort(-pool.column("at")[rows], kind="stable"))
    weights[rows] += NEWEST * 0.5 ** (later / HALVING) + PINNED * (marked[rows] == 2)
    chosen = best(pool, rows, weights, MOST, by_tier=False).tolist()
    for row in chosen:
        if pool.item(row).about not in (None, asker):
            weights[row] *= OTHERS + (1 - OTHERS) * pool.column("instruction")[row]
    return sorted(chosen, key=lambda row: (-round(float(weights[row]), 3), pool.item(row).id))
