"""The messages that a message cannot be understood without: the ones just after it, and just before."""

from collections.abc import Iterator

import numpy as np

from factbus.models import SPEAKER, normalise
from retrieval.context.query import Query

MINUTE = 60
AT_ONCE = 5 * MINUTE
SOON = 45 * MINUTE
SAME_DAY = 26 * 60 * MINUTE
LOOK_AHEAD = 5  # messages
# How likely a message must be to lean on an earlier one, by how soon after it comes.
LEANS = ((AT_ONCE, 0.25), (SOON, 0.35), (SAME_DAY, 0.45))
CHANGES = 0.5
GENEROUS = 0.3
SHORT = 8  # keywords
BRIEF = 60  # characters
MOST_BESIDE = 3
BESIDE = 160  # characters


def followups(query: Query, row: int, *, generous: bool) -> list[int]:
    """What continues, answers or corrects the row in its chat: "make that 4", "he bailed"."""
    found: list[int] = []
    last, between = row, 0
    for rows in _around(query, row, 1):
        gap = _gap(query, last, rows[0])
        if gap > SAME_DAY or len(found) >= 3:
            break
        if query.assistants[rows[0]]:
            wanted = _is_answer(query, last, gap)
        else:
            wanted = _leans(query, rows[0], gap * 4**between, last, GENEROUS * generous)
            between += not wanted and not query.small_talk[rows[0]]
        if wanted:
            found += rows[:2]
            last, between = rows[0], 0
    return found


def lead_in(query: Query, row: int) -> list[int]:
    """What the row itself leans on: the question that it answers, or the statement that it corrects."""
    for rows in _around(query, row, -1):
        gap = _gap(query, rows[0], row)
        if query.assistants[row]:
            return rows[-1:] if gap <= AT_ONCE and not query.assistants[rows[0]] else []
        if not query.small_talk[rows[0]]:
            return rows[-1:] if _leans(query, row, gap * 2, rows[0]) else []
    return []


def same_statement(query: Query, row: int) -> list[int]:
    """The rest of a short message, and a named thing's other facts, such as a meeting's time beside its day."""
    pool, fact = query.pool, query.pool.item(row).fact
    if fact is None or not query.pool.item(row).chat:
        return []
    rows = np.flatnonzero(pool.messages == pool.messages[row]).tolist()
    if fact.kind != "note" and fact.bare_category != SPEAKER:
        rows += pool.rows(("category", normalise(fact.category)))[-MOST_BESIDE:].tolist()
    return [one for one in rows if query.visible[one] and len(pool.item(one).words) <= BESIDE][
        : 2 * MOST_BESIDE
    ]


def _is_answer(query: Query, last: int, gap: float) -> bool:
    """The assistant's reply matters after a question, or when the query asks what was said."""
    if gap > AT_ONCE or query.assistants[last]:
        return False
    return bool(query.questions[last]) or query.asks("conversation")


def _leans(query: Query, row: int, gap: float, on: int, bonus: float = 0) -> bool:
    pool = query.pool
    if query.small_talk[row]:  # such as "yep go with that"
        return bool(query.assistants[on]) and gap <= SOON
    leaning = (
        pool.column("followup")[row]
        + pool.column("acceptance")[row]
        + CHANGES * pool.column("change")[row] * (gap <= SOON)
    )
    if not pool.is_read(row):  # not classified yet
        leaning = float(pool.column("length")[row] <= SHORT and gap <= SOON)
    # The more a message says, the less it needs another.
    leaning = (leaning + bonus * (gap <= SOON)) * min(1, BRIEF / len(pool.item(row).words)) ** 2
    return any(gap <= within and leaning >= least for within, least in LEANS)


def _around(query: Query, row: int, direction: int) -> Iterator[list[int]]:
    """The rows of each next, or each previous, message of the chat."""
    pool = query.pool
    links, message = pool.links[direction > 0], pool.messages[row]
    for _ in range(LOOK_AHEAD):
        message = links[message]
        if not pool.message_times[message]:
            return
        if rows := [one for one in np.flatnonzero(pool.messages == message).tolist() if query.visible[one]]:
            yield rows


def _gap(query: Query, first: int, second: int) -> float:
    return float(query.pool.column("at")[second] - query.pool.column("at")[first])
