"""A query, read against what one place may see."""

import time
from collections.abc import Mapping

import numpy as np

from retrieval.evidence import Evidence, Question
from retrieval.pool import Mask, Pool

WITHOUT_VECTOR = 0.6  # the cosine that holding all of the query's keywords stands for


class Query:
    """`intents` has the probability of each label of `examples/queries.toml`."""

    def __init__(self, pool: Pool, visible: Mask, question: Question, intents: Mapping[str, float]) -> None:
        self.pool = pool
        self.visible = visible
        self.text, self.vector, self.at, self.asker = question
        self.intents = intents
        self.evidence = Evidence(pool, visible, *question)
        evidence = self.evidence
        self.relevance = np.where(evidence.embedded, evidence.cosines, WITHOUT_VECTOR * evidence.coverage)
        self.assistants, self.questions = pool.of_sort("assistant"), pool.of_sort("question")
        self.small_talk = pool.of_sort("small_talk")
        self.statements = visible & ~(self.assistants | self.questions | self.small_talk)


def visible_rows(pool: Pool, session: str | None) -> Mask:
    """What has not expired, and was not learned in the session whose transcript the model has anyway."""
    visible: Mask = pool.column("expires") > time.time()
    if session:
        visible[pool.rows(("session", session))] = False
    return visible
