"""Which rows match the query well enough to be put in a prompt that did not ask for them."""

import math
from typing import NamedTuple

import numpy as np

from retrieval.context.calendar import with_dates
from retrieval.context.query import Query
from retrieval.evidence import UNSEEN_FACTS, Evidence, Scores
from retrieval.pool import Mask
from retrieval.rank import SHORTLIST, best, in_order

# Strengths are on the scale of cosines, where unrelated texts are near 0.
BAR = 0.22
BAR_GROWTH = 0.05  # with the log of the number of rows, as the best chance match grows
LOWEST_BAR, HIGHEST_BAR = 0.14, 0.48
PERSONAL = 0.12  # off the bar: what bears on a request is seldom the very thing asked for
GENERAL = 0.15  # onto it, for a question that anyone would get the same answer to
LENIENT, LOWEST_LENIENT = (
    0.18,
    0.28,
)  # off it, and the least left, in a block that has the standing part anyway
DOUBTFUL, NEAR_DOUBTFUL = 0.2, 0.8  # under the bar: the least strength, and the least share of the best
LASTING_STRENGTH = 0.1  # for what is surely standing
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
ERRAND = 1.5  # off a passing request
LASTING = 1.0  # for what is likely to be standing
RECENT = 0.5  # for the newest row, falling by half with every `HALVING` seconds before it
HALVING = 45 * 86_400


class Matches(NamedTuple):
    rows: list[int]  # best first
    sure: bool  # else they are worth a line or two


def ranked_matches(query: Query, count: int, *, lenient: bool) -> Matches:
    """`lenient` is for a block that will not be empty anyway."""
    wanted, sure = _matching(query, lenient)
    wanted, scores, dated = with_dates(query, wanted, _scores(query, wanted))
    rows = np.flatnonzero(wanted)
    ranked = in_order(query.pool, best(query.pool, rows, scores, count), scores) if len(rows) else []
    return Matches([row for row in ranked if not query.is_itself(row)], sure or dated)


def _matching(query: Query, lenient: bool) -> tuple[Mask, bool]:
    """If one row is convincing, the looser matches come too, to use the budget."""
    evidence, wanted, general = query.evidence, query.visible & ~query.small_talk, query.intents["general"]
    bar = min(BAR + BAR_GROWTH * math.log(evidence.count + 2), HIGHEST_BAR)
    bar = max(bar - PERSONAL * (1 - general) ** 2 + GENERAL * general, LOWEST_BAR)
    if lenient:
        bar = max(bar - LENIENT, min(bar, LOWEST_LENIENT))
    strength = _strength(evidence) + LASTING_STRENGTH * lenient * (1 - general) * query.lasting
    strength = np.maximum(strength, bar * ((evidence.coverage >= MOST_KEYWORDS) | _beyond_chance(evidence)))
    strength *= wanted
    strongest = float(strength.max())
    if strongest < bar:
        return lenient & (strength >= max(DOUBTFUL, NEAR_DOUBTFUL * strongest)), False
    loose = LOOSE + (1 - LOOSE) * general**2
    return strength >= min(bar, max(loose * bar, NEAR_BEST * strongest)), True


def _scores(query: Query, matches: Mask) -> Scores:
    pool, evidence, rows = query.pool, query.evidence, np.flatnonzero(matches)
    scores = (
        evidence.scores(best(pool, rows, evidence.points, SHORTLIST)) if len(rows) else evidence.points.copy()
    )
    at = pool.column("at")
    scores += RECENT * np.exp2((at - at[query.visible].max()).clip(max=0) / HALVING)
    scores += LASTING * query.lasting
    scores -= (
        ASSISTANT * (1 - 2 * query.intents["conversation"]) * query.assistants + QUESTION * query.questions
    )
    scores -= ERRAND * (1 - query.intents["conversation"]) * pool.column("errand") * (1 - query.lasting)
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
