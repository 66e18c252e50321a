"""The sentences of a long text that are worth their place in the block."""

import numpy as np

from language.keywords import keywords
from retrieval.context.query import Query
from retrieval.matrix import Vector
from retrieval.passages import LONGEST_TEXT, passages
from retrieval.pool import Pool
from retrieval.readings import STANDING

# In characters.
WHOLE = 240  # a text up to this long is shown whole
BEST, OTHER, BESIDE = 480, 160, 160  # the most of one of the best matches, of another, and of its sequels
STANDING_WHOLE, STANDING_MOST = 110, 220

KEYWORDS = 0.5  # what all of the query's keywords are worth, beside a cosine
LASTING = 0.15
FIRST = 0.05  # a text's first sentence tends to say what it is about
NEAR_BEST = 0.5


def relevant_excerpt(query: Query, row: int, length: int) -> str:
    text = query.pool.item(row).words
    if len(text) <= min(WHOLE, length) and "```" not in text:
        return text
    weights, reading = query.evidence.weights, query.pool.reading(row)
    if len(text) > LONGEST_TEXT and (start := _first_keyword(text, weights)) > LONGEST_TEXT // 2:
        text, reading = "… " + text[start - BEST : start + BEST].partition(" ")[2], None
    parts = passages(text)
    held = (sum(weights[keyword] for keyword in keywords(part) & weights.keys()) for part in parts)
    scores = np.fromiter(held, np.float32) * (KEYWORDS / (sum(weights.values()) or 1))
    if reading and len(reading.labels) == len(parts) + 1:
        scores += LASTING * reading.standing[1:] * (not query.assistants[row])
        if (vector := query.question.vector) is not None and len(vector) == reading.vectors.shape[1]:
            scores += reading.vectors[1:] @ vector
    scores[0] += FIRST
    # A text that is nearly short enough keeps its sentences for as long as they fit.
    return _join(parts, scores, length, 0 if len(text) <= 1.5 * length else NEAR_BEST * float(scores.max()))


def standing_excerpt(pool: Pool, row: int) -> str:
    item = pool.item(row)
    if len(item.words) <= STANDING_WHOLE or (item.standing and len(item.words) <= BEST):
        return item.words
    parts, reading = passages(item.words), pool.reading(row)
    if reading is None or len(reading.labels) != len(parts) + 1:
        return _join(parts, np.ones(len(parts), np.float32), STANDING_MOST, 0)
    scores = reading.standing[1:]
    return _join(parts, scores, STANDING_MOST, min(0.6 * STANDING, float(scores.max())))


def _first_keyword(text: str, weights: dict[str, float]) -> int:
    """Where the rarest of the query's keywords that the text has first occurs."""
    for keyword in sorted(weights, key=weights.__getitem__, reverse=True)[:10]:
        if (start := text.lower().find(keyword)) >= 0:
            return start
    return 0


def _join(parts: tuple[str, ...], scores: Vector, length: int, least: float) -> str:
    """The best passages that fit, in their own order, with a mark for what is left out between them."""
    chosen: list[int] = []
    for place in np.argsort(-scores, kind="stable").tolist():
        if not chosen or ((not least or scores[place] >= least) and len(parts[place]) <= length):
            chosen.append(place)
            length -= len(parts[place])
    chosen.sort()
    return " ".join(
        f"… {parts[place]}" if place and place - 1 not in chosen else parts[place] for place in chosen
    )
