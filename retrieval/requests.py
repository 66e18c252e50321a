"""Recognises "forget what I said about my salary", and finds what it means."""

import math
import re

import numpy as np

from language.calendar.reader import read_periods
from language.calendar.vocabulary import date_keywords
from language.keywords import keywords
from language.words import is_unspaced, words
from retrieval.classifier import cues, without_cues
from retrieval.evidence import Evidence, Question
from retrieval.items import Item
from retrieval.matrix import Vector
from retrieval.passages import passages
from retrieval.pool import Mask, Pool
from retrieval.readings import STANDING, Reading
from runtime.settings import DAY

LONGEST_REQUEST = 400  # characters; the request is hidden too, so it must not hold much else
# The least probability for a sentence that speaks of erasing and of what was told, only of erasing, or of neither.
WITH_BOTH, WITH_ERASE, WITHOUT_CUES = 0.4, 0.6, 0.9
# On the scale of cosines.
KEYWORDS = 0.4  # for holding all of the topic's keywords
POINTED_AT = 0.15  # for being the last thing said, or from the day that the request names
MEANT = 0.32
ALSO_MEANT = 0.85  # this share of the best, for further statements on the topic
REWORDED = 0.65  # the same statement in other words
CONTINUES = 0.45
LEANS = 0.4  # the least probability that a sentence leans on the one before
JUST_SAID = 3600  # seconds
SAME_TELLING = 600

# A request is an order or a polite question. In these, somebody else erases, has erased, or is quoted.
_ERASES = r"(?:forg[eo]t|delet|eras|wip|remov)"
_NOT_ASKED = re.compile(
    rf"""\b(?:I|we)(?:['’]\w+)?\ (?:(?!said)\w+\ )?forg[eo]t
    |\b(?:he|she|they|me\ to|him\ to|her\ to)\ {_ERASES}
    |\b(?:did|do|does|have|why|how|if|when)(?:n['’]?t)?\ (?:\w+\ )?(?:you|u)\ (?:\w+\ ){{0,2}}{_ERASES}
    |(?:^|[,;:]\ )(?:you|u)(?:['’]\w+)?\ (?!can|could|may|should|must|need|have\ to|better)(?:\w+\ ){{0,2}}{_ERASES}
    |\w\W*\ ["“](?:\w+\ )?{_ERASES}""",
    re.IGNORECASE | re.VERBOSE,
)
_EVERYTHING = re.compile(r"\b(?:everything|all|todo|tudo|alles|tout|tutto)\b|所有|一切", re.IGNORECASE)


def asking_part(text: str, reading: Reading) -> str:
    """The text up to its last sentence that asks to forget, or "". What follows is a reason, and no topic."""
    if len(text) > LONGEST_REQUEST or reading.of("forget").max() < WITH_BOTH:
        return ""
    parts = passages(text)
    chances = reading.of("forget")[-len(parts) :].tolist()
    asking = [place for place, part in enumerate(parts) if chances[place] >= _least_chance(part)]
    return " ".join(parts[: asking[-1] + 1]) if asking else ""


def _least_chance(sentence: str) -> float:
    found = set(cues(sentence))
    if "keeps" in found or _NOT_ASKED.search(sentence):
        return math.inf
    return WITHOUT_CUES if "erase" not in found else WITH_BOTH if "told" in found else WITH_ERASE


def topic_of(request: str) -> str:
    """What is left of the request without its words of asking, erasing, telling and time."""
    dates = date_keywords(request)
    left = words(without_cues(request, ("erase", "told", "asking")))
    return " ".join(word for word in left if keywords(word) - dates or is_unspaced(word))


def meant(pool: Pool, request: Item, topic: str, vector: Vector | None) -> list[Item]:
    """The requester's own earlier statements on the topic; with no topic, what they said last."""
    at, said = pool.column("at"), request.at.timestamp()
    own = (at < said) & (pool.column("expires") > said) & (pool.of_sort("fact") | pool.of_sort("statement"))
    if request.about:
        own &= pool.mask(("speaker", keyword) for keyword in keywords(request.speaker or "")) | pool.mask(
            [("about", request.about)]
        )
    if not own.any():
        return []
    if periods := read_periods(request.words, request.at, question=True):
        # "What I said yesterday" may have been said a day earlier or later, but not weeks ago.
        start, end = periods[-1].start.timestamp(), periods[-1].end.timestamp()
        near = own & (at >= start - DAY) & (at < end + DAY)
        own, pointed = near if end <= said + DAY and near.any() else own, own & (at >= start) & (at < end)
    else:
        pointed = own & (at == at[own].max()) & (said - at <= JUST_SAID)
    strength = POINTED_AT * pointed
    coverage = np.zeros(pool.size, np.float32)
    if topic:
        evidence = Evidence(pool, own, Question(topic, vector, request.at))
        coverage = evidence.coverage
        on_topic = (np.nan_to_num(evidence.cosines) + KEYWORDS * coverage) * own
        # Being the last thing said counts only if nothing is plainly on the topic.
        strength = on_topic if on_topic.max() >= MEANT and not periods else on_topic + strength * own
    if strength.max() >= MEANT:
        # "Drew's brother" is not everything about Drew.
        chosen = (strength >= max(MEANT, ALSO_MEANT * strength.max())) & (
            coverage >= coverage[strength.argmax()]
        )
        rows = np.flatnonzero(own)
        chosen[rows] |= pool.vectors(rows) @ pool.vectors(np.array([strength.argmax()]))[0] >= REWORDED
    elif _EVERYTHING.search(request.words) and not (periods or "pointing" in cues(request.words)):
        return []  # that is an erasure; hiding the last message and the request would only look like one
    elif len(keywords(topic)) <= 1:
        # Whatever word is left is more likely part of the asking, as in "forget that last bit".
        chosen = (
            pointed & (at == at[pointed].max(initial=0)) & (not topic or "pointing" in cues(request.words))
        )
    else:
        return []
    return [pool.item(row) for row in _with_rest(pool, own, np.flatnonzero(chosen).tolist())]


def _with_rest(pool: Pool, own: Mask, rows: list[int]) -> set[int]:
    """Also what goes on with one of these, since people tell one thing in several sentences and messages."""
    found, at = set(rows), pool.column("at")
    for row in rows:
        message = pool.messages[row]
        near = np.flatnonzero(own & (at >= at[row]) & (at <= at[row] + SAME_TELLING))
        alike = pool.vectors(near) @ pool.vectors(np.array([row]))[0]
        same, following = (pool.messages[near] == one for one in (message, pool.links[1][message]))
        leans = (pool.column("followup")[near] >= LEANS) & (pool.column("standing")[near] < STANDING)
        goes_on = (same & leans) | (following & leans & (alike >= CONTINUES / 3))
        found.update(near[goes_on | (alike >= CONTINUES)].tolist())
    return found
