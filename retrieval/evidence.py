"""How well each fact matches a question. Scores are in points: one is a standard deviation of cosines."""

import math
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from language.calendar.reader import read_periods
from language.keywords import keywords
from language.words import words
from retrieval.matrix import Rows, Vector
from retrieval.passages import is_code
from retrieval.pool import Mask, Pool
from runtime.settings import DAY

Scores = NDArray[np.float32]

KEYWORD = 0.5  # points for a unit of keyword weight
MOST_KEYWORD_POINTS = 10  # so that a long question's many words do not drown its meaning
BY_KEYWORDS = 0.6  # the least cosine of a row that holds all of the question's keywords
LENGTH_DAMPING = 0.3  # low, since a longer message mostly says more
UNSEEN_FACTS = 10  # added to the count, since a handful of facts cannot show that a word is common
LEAST_SPREAD = 0.1  # of cosines, for the same reason
SPEAKER = 3
PERIOD = 3
TOLD_WITHIN = 7 * DAY  # people tell of things some days after they happen
LENGTH = 0.2  # points by the root of a fact's keywords: reactions are short, and resemble everything
FULL_LENGTH = 30
AFTER = (0.4, 0.25)  # the share of a message's points that goes to the next one, and the one after
BEFORE = (0.2, 0.1)

PAUSE = 3600  # messages more seconds apart than this are not one conversation
QUESTION_END = 500  # of a long question, this many characters count at each end
_FIRST_PERSON = frozenset({"i", "me", "my", "mine"})


class Question(NamedTuple):
    text: str
    vector: Vector | None
    at: datetime  # in the asker's zone
    asker: str | None = None  # the handle that "I" and "my" stand for
    in_group: bool = False


def gist(query: str) -> str:
    """A query without its pasted code, and of a long one only the ends, where people say what they want."""
    if len(query) > 4 * QUESTION_END:
        query = f"{query[: 2 * QUESTION_END]}\n{query[-2 * QUESTION_END :]}"
    if "\n" in query:
        query = "\n".join(line for line in query.splitlines() if not is_code(line)).strip() or query
    return query if len(query) <= 2 * QUESTION_END else f"{query[:QUESTION_END]} {query[-QUESTION_END:]}"


class Evidence:
    """One question against the `live` rows of a pool."""

    def __init__(self, pool: Pool, live: Mask, question: Question) -> None:
        self.pool, self.question, self.terms = pool, question.text, keywords(question.text)
        self.now = question.at
        self.count = int(np.count_nonzero(live))
        self.lengths = pool.column("length")
        self.cosines = pool.cosines(question.vector)
        self.embedded = live & ~np.isnan(self.cosines)
        self.weights: dict[str, float] = {}  # of the question's keywords: the rarer, the heavier
        self.matched = np.zeros(pool.size, np.float32)  # each row's sum of them
        self.hits = np.zeros(pool.size, np.int16)  # and how many they are
        for term in sorted(self.terms):
            rows = pool.rows(term)
            holders = np.count_nonzero(live[rows])
            self.weights[term] = math.log((self.count + UNSEEN_FACTS) / (holders + 1))
            self.matched[rows] += self.weights[term]
            self.hits[rows] += 1
        self.coverage = self.matched / (sum(self.weights.values()) or 1)
        # The embedder may not know a word, or the language. Holding the question's words speaks for itself.
        self.cosines = np.maximum(self.cosines, BY_KEYWORDS * self.coverage - (self.hits == 0))
        self.points = self._fuse(live)
        self.by_named = pool.mask(("speaker", term) for term in self.terms)
        self.periods = read_periods(question.text, question.at, question=True)
        self.favour = self._favour(question.asker)

    def _fuse(self, live: Mask) -> Scores:
        usual_length = max(1.0, float(self.lengths[live].mean()))
        by_words = self.matched * live / (1 - LENGTH_DAMPING + LENGTH_DAMPING / usual_length * self.lengths)
        by_words *= min(KEYWORD, MOST_KEYWORD_POINTS / max(1.0, float(by_words.max())))
        meaning = by_words
        if len(cosines := self.cosines[self.embedded]):
            usual = float(cosines.sum(dtype=np.float64)) / (len(cosines) + UNSEEN_FACTS)
            spread = max(float(cosines.std()), LEAST_SPREAD)
            meaning = (self.cosines - usual) / spread
            # Until a fact has its vector, its share of the keywords stands for its share of the best meaning.
            guess = np.maximum(by_words, self.coverage * (float(cosines.max()) - usual) / spread)
            np.copyto(meaning, guess, where=~self.embedded)
        points: Scores = (by_words + meaning).astype(np.float32, copy=False)
        return points

    def _favour(self, asker: str | None) -> Scores:
        """Points for being said by the person, and at the time, that the question names."""
        speakers = self.by_named
        if asker and not speakers.any() and _FIRST_PERSON.intersection(words(self.question)):
            speakers = self.pool.mask([("about", asker)])
        points: Scores = speakers * np.float32(SPEAKER)
        for period in self.periods:
            at, start, end = self.pool.column("at"), period.start.timestamp(), period.end.timestamp()
            points[(at >= start - DAY) & (at <= end + TOLD_WITHIN) & (start < self.now.timestamp())] += (
                PERIOD / len(self.periods)
            )
        return points

    def scores(self, seeds: Rows) -> Scores:
        """Everything that speaks for each row. `seeds` are the best matches."""
        substance = LENGTH * np.sqrt(np.minimum(self.lengths, FULL_LENGTH))
        scores: Scores = self.points + self.favour + substance + self._support(seeds)
        return scores

    def _support(self, seeds: Rows) -> Scores:
        """Points for standing near a seed's message: an answer often lacks the words of its question."""
        (before, after), messages, times = self.pool.links, self.pool.messages, self.pool.message_times
        sources, which = np.unique(messages[seeds], return_inverse=True)
        strength = np.zeros(len(sources), np.float32)
        np.maximum.at(strength, which, self.points[seeds])
        support = np.zeros(len(after), np.float32)
        for links, shares in ((after, AFTER), (before, BEFORE)):
            reached = sources
            for share in shares:
                reached = links[reached]
                support[reached] += share * strength * (np.abs(times[reached] - times[sources]) <= PAUSE)
        # It closes part of the gap to the best match, so company alone never takes first place.
        best = max(1.0, float(strength.max()))
        points: Scores = np.minimum(support[messages] / best, 0.9) * np.clip(best - self.points, 0, best)
        return points
