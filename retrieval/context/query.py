"""A query, read against what one place may see."""

import time
from collections.abc import Mapping

import numpy as np

from retrieval.evidence import BY_KEYWORDS, Evidence, Question
from retrieval.pool import Mask, Pool

# The least probability at which a query counts as having each intent.
_ASKS = {"resume": 0.3, "profile": 0.4, "past": 0.5, "agenda": 0.6, "conversation": 0.3, "general": 0.6}


class Query:
    """`intents` has the probability of each label of `examples/queries.toml`."""

    def __init__(self, pool: Pool, visible: Mask, question: Question, intents: Mapping[str, float]) -> None:
        self.pool = pool
        self.visible = visible
        self.question = question
        self.at = question.at
        self.intents = intents
        self.evidence = evidence = Evidence(pool, visible, question)
        self.relevance = np.where(evidence.embedded, evidence.cosines, BY_KEYWORDS * evidence.coverage)
        self.assistants, self.questions = pool.of_sort("assistant"), pool.of_sort("question")
        self.small_talk = pool.of_sort("small_talk")
        self.statements = visible & ~(self.assistants | self.questions | self.small_talk)
        self.lasting = pool.column("standing") ** 2 * self.statements

    def asks(self, intent: str) -> bool:
        return self.intents[intent] >= _ASKS[intent]

    def is_itself(self, row: int) -> bool:
        """An agent may have published the very turn that it now asks about."""
        item = self.pool.item(row)
        return item.sort not in ("fact", "assistant") and item.words == self.question.text


def visible_rows(pool: Pool, session: str | None) -> Mask:
    """What has not expired, and was not learned in the session whose transcript the model has anyway."""
    visible: Mask = pool.column("expires") > time.time()
    if session:
        visible[pool.rows(("session", session))] = False
    return visible
