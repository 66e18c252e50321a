"""Which rows match the query well enough to be put in a prompt that did not ask for them."""

import math

import numpy as np

from retrieval.context.query import Query
from retrieval.evidence import UNSEEN_FACTS, Evidence, Scores
from retrieval.pool import Mask
from retrieval.rank import SHORTLIST, best

# Strengths are on the scale of cosines, where unrelated texts are near 0.
BAR = 0.2
BAR_GROWTH = 0.03  # with the log of the number of rows, as the best chance match grows
LOWEST_BAR, HIGHEST_BAR = 0.14, 0.45
PERSONAL = 0.18  # off the bar: what bears on a request is seldom the very thing asked for
GENERAL = 0.15  # onto it, for a question that anyone would get the same answer to
LOOSE = 0.45  # once one row clears the bar, the others need this share of it
NEAR_BEST = 0.3  # and this share of the best row's strength
MOST_KEYWORDS = 0.6  # a row with this share of the question's keywords clears any bar
OVER_CHANCE = 1  # in keyword weight
NAMED_SPEAKER = 0.2  # for the words of a person whom the question names
ENOUGH_KEYWORDS = 3  # of a long question, for want of a vector
# What holding all of the question's keywords is worth: beside a cosine, against one, and without one.
KEYWORDS_BESIDE, KEYWORDS_AGAINST, KEYWORDS_ALONE = 0.1, 0.55, 0.85

# In points, as `Evidence` gives them.
ASSISTANT = 1.5  # off the assistant's turns, unless the query asks what was said
QUESTION = 1.0  # off a bare question
LASTING = 1.0  # for what is likely to be standing
RECENT = 1.0  # for the newest row, falling by half with every `HALVING` seconds before it
HALVING = 45 * 86_400


def matching(query: Query) -> Mask:
    """No row, unless one is convincing. Then the looser matches come too, to use the budget."""
    evidence, wanted = query.evidence, query.visible & ~query.small_talk
    strength = _strength(evidence) * wanted
    bar = min(BAR + BAR_GROWTH * math.log(evidence.count + 2), HIGHEST_BAR)
    bar = max(
        bar - PERSONAL * (1 - query.intents["general"]) ** 2 + GENERAL * query.intents["general"], LOWEST_BAR
    )
    strength = np.maximum(
        strength, bar * (wanted & ((evidence.coverage >= MOST_KEYWORDS) | _beyond_chance(evidence)))
    )
    strongest = float(strength.max())
    if strongest < np.float32(bar):
        return np.zeros(query.pool.size, bool)
    loose = LOOSE + (1 - LOOSE) * query.intents["general"]
    enough: Mask = strength >= np.float32(min(bar, max(loose * bar, NEAR_BEST * strongest)))
    return enough


def match_scores(query: Query, matches: Mask) -> Scores:
    pool, evidence, rows = query.pool, query.evidence, np.flatnonzero(matches)
    scores = (
        evidence.scores(best(pool, rows, evidence.points, SHORTLIST)) if len(rows) else evidence.points.copy()
    )
    at = pool.column("at")
    scores += RECENT * np.exp2((at - at[query.visible].max()).clip(max=0) / HALVING)
    scores += LASTING * pool.column("standing") * query.statements
    scores -= (
        ASSISTANT * (1 - 2 * query.intents["conversation"]) * query.assistants + QUESTION * query.questions
    )
    return scores


def _strength(evidence: Evidence) -> Scores:
    weights = sorted(evidence.weights.values(), reverse=True) or [1]
    meaning = evidence.cosines + KEYWORDS_BESIDE * evidence.coverage + NAMED_SPEAKER * evidence.by_named
    alone = KEYWORDS_ALONE * np.minimum(evidence.matched / sum(weights[:ENOUGH_KEYWORDS]), 1)
    return np.where(
        evidence.embedded, np.maximum(meaning, KEYWORDS_AGAINST * evidence.coverage), alone
    ).astype(np.float32)


def _beyond_chance(evidence: Evidence) -> Mask:
    """The rows that hold rare keywords together, such as both halves of a name, whatever their cosine."""
    # A weight is the log of a keyword's rarity, so chance gives the best of n rows a sum of about log(n).
    unlikely = evidence.matched >= math.log(evidence.count + UNSEEN_FACTS) + OVER_CHANCE
    return unlikely & (evidence.hits >= max(2, len(evidence.weights) / 2))
