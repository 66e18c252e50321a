"""Which facts match well enough to be put in a prompt that did not ask for them."""

import math
import re

import numpy as np

from retrieval.evidence import UNSEEN_FACTS, Evidence
from retrieval.pool import Mask

# Strengths are on the scale of cosines, where unrelated texts are near 0.
BAR = 0.2
BAR_GROWTH = 0.03  # with the log of the number of facts, as the best chance match grows
LOWEST_BAR, HIGHEST_BAR = 0.14, 0.45
MOST_KEYWORDS = 0.6  # a fact with this share of the question's keywords clears any bar
OVER_CHANCE = 1  # in keyword weight
NEAR_BEST = 0.5  # the share of the best fact's strength that the others need
ADVICE = 0.15  # off the bar
NAMED_SPEAKER = 0.2  # for the facts of a person whom the question names
ENOUGH_KEYWORDS = 3  # of a long question, for want of a vector
# What holding all of the question's keywords is worth: beside a cosine, against one, and without one.
KEYWORDS_BESIDE, KEYWORDS_AGAINST, KEYWORDS_ALONE = 0.1, 0.55, 0.85

_ASKS_ADVICE = re.compile(
    r"\b(?:recommend|suggest|advi[cs]e"
    r"|(?:ideas?|tips?|options|should (?:i|we)|best|(?:a|any|some) good|help me)\b)",
    re.IGNORECASE,
)


def convincing(evidence: Evidence, wanted: Mask) -> Mask:
    weights = sorted(evidence.weights.values(), reverse=True) or [1]
    coverage = evidence.coverage
    meaning = evidence.cosines + KEYWORDS_BESIDE * coverage + NAMED_SPEAKER * evidence.by_named
    alone = KEYWORDS_ALONE * np.minimum(evidence.matched / sum(weights[:ENOUGH_KEYWORDS]), 1)
    strength = np.where(evidence.embedded, np.maximum(meaning, KEYWORDS_AGAINST * coverage), alone)
    bar = min(BAR + BAR_GROWTH * math.log(evidence.count + 2), HIGHEST_BAR)
    if _ASKS_ADVICE.search(evidence.question):  # what bears on advice is seldom the very thing asked for
        bar = max(bar - ADVICE, LOWEST_BAR)
    strength = np.maximum(strength, bar * (coverage >= MOST_KEYWORDS))
    enough: Mask = strength >= max(bar, NEAR_BEST * float(strength[wanted].max()))
    return enough | _beyond_chance(evidence)


def _beyond_chance(evidence: Evidence) -> Mask:
    """The facts that hold rare keywords together, such as both halves of a name, whatever their cosine."""
    # A weight is the log of a keyword's rarity, so chance gives the best of n facts a sum of about log(n).
    unlikely = evidence.matched >= math.log(evidence.count + UNSEEN_FACTS) + OVER_CHANCE
    return unlikely & (evidence.hits >= max(2, len(evidence.weights) / 2))
