"""The standing part: what bears on any turn. It does not depend on the query or on today's date."""

import numpy as np

from retrieval.context.block import SHORTEST_LINE, Block, Line
from retrieval.context.changes import TELLS_CHANGE, Later, later_changes
from retrieval.context.excerpts import standing_excerpt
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
SURE = 0.7  # a probability


def add_standing(
    block: Block, pool: Pool, visible: Mask, asker: str | None, tokens: int, for_health: int
) -> None:
    """Use up to `tokens` of the block, or up to `for_health` on what is surely about health, or was set by a tool."""
    rows, room = _standing_rows(pool, visible, asker), block.room
    changes = later_changes(pool, visible & (pool.of_sort("fact") | pool.of_sort("statement")), rows, None)
    for row in rows:
        vital = pool.column("health")[row] >= SURE or pool.item(row).standing
        leave = max(0, room - (for_health if vital else tokens))
        if block.room - leave < SHORTEST_LINE:
            continue
        later = changes.get(row, Later([], False))
        # What may change it comes along, unless that is an everyday remark on the same subject.
        newer = [new for new in later.rows if pool.column("change")[new] >= TELLS_CHANGE][:1]
        shown = newer if later.replaced and newer else [row, *newer]
        lines = (Line(pool.item(one), standing_excerpt(pool, one), wish_remark(pool, one)) for one in shown)
        block.add(lines, dated=False, leave=leave)


def wish_remark(pool: Pool, row: int) -> str:
    item = pool.item(row)
    is_wish = item.chat and item.sort != "assistant" and pool.column("instruction")[row] >= SURE
    return ("wish" if item.speaker else "their wish") if is_wish else ""


def _standing_rows(pool: Pool, visible: Mask, asker: str | None) -> list[int]:
    """The most important first."""
    marked = pool.column("marked")
    found = (marked > 0) | (pool.of_sort("statement") & (pool.column("standing") >= STANDING))
    rows = np.flatnonzero(visible & found)
    if not len(rows):
        return []
    weights: Scores = np.zeros(pool.size, np.float32)
    weights[rows] = sum(weight * pool.column(label)[rows] for label, weight in WEIGHTS.items())
    # Counted in standing statements and not in days, so that neither small talk nor time changes the order.
    later = np.empty(len(rows))
    later[np.argsort(-pool.column("at")[rows], kind="stable")] = np.arange(len(rows))
    weights[rows] += NEWEST * np.exp2(-later / HALVING) + PINNED * (marked[rows] == 2)
    chosen = best(pool, rows, weights, MOST, by_tier=False).tolist()
    for row in chosen:
        if pool.item(row).about not in (None, asker):
            weights[row] *= OTHERS + (1 - OTHERS) * pool.column("instruction")[row]
    return sorted(chosen, key=lambda row: (-round(float(weights[row]), 3), pool.item(row).id))
