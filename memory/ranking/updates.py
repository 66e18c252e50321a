"""Notes replace nothing, so when two speak of the same thing, the newer is put first."""

from memory.ranking.evidence import Evidence
from memory.ranking.index import keywords

WINDOW = 10  # only this many top places are reordered
ALIKE = 0.3  # the least cosine between two notes on one thing
NEARLY = 0.4  # the share of the older note's points that the newer needs
LONG = 8  # keywords; from here on a note may be on the same thing in quite other words


def newer_first(evidence: Evidence, rows: list[int]) -> list[int]:
    """The ranked rows, with each note's updates moved ahead of it."""
    waiting, placed = rows[:WINDOW], []
    found = {row: keywords(evidence.pool.entry(row)) for row in waiting}
    while waiting:
        updates = [row for row in waiting[1:] if _updates(evidence, row, waiting[0], found)]
        newest = max(updates, key=lambda row: evidence.pool.entry(row).fact.at, default=waiting[0])
        waiting.remove(newest)
        placed.append(newest)
    return placed + rows[WINDOW:]


def _updates(evidence: Evidence, new: int, old: int, found: dict[int, set[str]]) -> bool:
    pool = evidence.pool
    newer, older = pool.entry(new), pool.entry(old)
    if newer.fact.at <= older.fact.at or "note" not in (newer.fact.kind, older.fact.kind):
        return False
    if evidence.favour[new] < evidence.favour[old] or evidence.points[new] < NEARLY * evidence.points[old]:
        return False
    lost = evidence.terms & found[old] - found[new]
    if lost and _is_lookalike(lost, found[new], found[old], evidence):
        return False
    first, second = pool.vector(new), pool.vector(old)
    if first is None or second is None:
        return bool(evidence.terms & found[new] & found[old])
    return float(first @ second) >= ALIKE


def _is_lookalike(lost: set[str], new: set[str], old: set[str], evidence: Evidence) -> bool:
    """Whether a note that lacks some of the asked words is about another thing: db-18, not db-17."""
    if any(character.isdigit() for term in lost for character in term) and len(new) < 2 * LONG:
        return True
    return max(len(new), len(old)) < LONG or 2 * len(new & old) >= len(old) or not evidence.terms & new
