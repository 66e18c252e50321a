"""The recent conversation, for "continue" and "where were we?"."""

import numpy as np

from language.words import words
from retrieval.context.query import Query
from retrieval.pool import Mask
from retrieval.timeline import order

MOST_TURNS = 10
BREAK = 4 * 3600  # seconds of silence that end a conversation
FEWEST_TURNS = 4  # a last remark or two is not the conversation that is meant


def named_channel(query: Query) -> Mask:
    """The rows of the channel that the query names, as in "what did we decide on Slack?"."""
    return query.pool.mask(("channel", word) for word in set(words(query.question.text)))


def last_conversation(query: Query) -> list[int]:
    """Its rows, newest first. In a direct chat, what its person last said in a group is no part of it."""
    pool, at = query.pool, query.pool.column("at")
    channel = named_channel(query)
    rows = np.flatnonzero(
        (channel if channel.any() else True) & query.visible & (at <= query.at.timestamp() + 1)
    )
    newest = [row for row in rows[np.argsort(-at[rows])[: 10 * MOST_TURNS]].tolist() if pool.item(row).chat]
    newest = [row for row in newest if not query.is_itself(row)]
    newest = [row for row in newest if not pool.item(row).shown.group] or newest
    found: list[int] = []
    for row in sorted(newest, key=lambda row: order(pool.item(row)), reverse=True):
        if len(found) >= MOST_TURNS or (len(found) >= FEWEST_TURNS and at[found[-1]] - at[row] > BREAK):
            break
        if not query.small_talk[row] or found:
            found.append(row)
    return found
