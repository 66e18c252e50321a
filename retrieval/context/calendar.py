"""Answers "tomorrow" and "last weekend" by date, and keeps past events from passing for coming ones."""

from datetime import timedelta

import numpy as np

from language.calendar.vocabulary import date_keywords
from memory.periods import Period
from retrieval.context.conversation import named_channel
from retrieval.context.query import Query
from retrieval.evidence import Scores
from retrieval.pool import Mask
from runtime.settings import DAY

# In points.
DATED = 5  # for being about the days that the query names
ROUTINE = 4
SAID_THEN = 4  # for having been said on those days, if they are past
UPCOMING = timedelta(7)  # what "what's coming up?" means
ON_TOPIC = 0.4  # the cosine at which a row matches a query by date for more than its words of time


def asks_by_date(query: Query) -> bool:
    return bool(query.evidence.periods) and query.asks("agenda")


def with_dates(query: Query, wanted: Mask, scores: Scores) -> tuple[Mask, Scores, bool]:
    """The matches and their scores once the days that the query names count, and whether any row is in them."""
    intents, today = query.intents, query.at.replace(hour=0, minute=0, second=0, microsecond=0)
    periods = query.evidence.periods or [Period(today, today + UPCOMING)] * query.asks("agenda")
    if not periods:
        return wanted, scores, False
    points = _points(query, periods) * (not query.asks("general"))
    if (channel := named_channel(query)).any():
        points[~channel] /= 2
    # Words such as "tomorrow" match whatever was once said to be tomorrow.
    if asks_by_date(query):
        topic = query.evidence.terms - date_keywords(query.question.text)
        wanted = wanted & (query.pool.mask(topic) | (query.relevance >= ON_TOPIC))
    if intents["agenda"] >= 0.3:
        wanted = wanted & ~_over(query)
    by_date = min(1, intents["agenda"] + intents["conversation"] + 0.2)
    return wanted | (points > 0), scores * (1 - 0.6 * by_date) + points * (0.4 + by_date), bool(points.any())


def date_remark(query: Query, row: int) -> str:
    """The date that a line means, where the model needs it, and whether it has passed."""
    item = query.pool.item(row)
    days = item.periods
    if not days or item.sort == "assistant" or any(period.weekdays for period in days):
        return ""
    if all(period.end <= query.at for period in days):
        return "now past" if any(period.start > item.at for period in days) else ""
    asked = query.evidence.periods or query.asks("agenda")
    if not asked or len(days) > 1 or f"{days[0].start:%Y-%m-%d}" in item.words:
        return ""
    return f"for {days[0].start:%a %Y-%m-%d}" if days[0].end - days[0].start < timedelta(1.5) else ""


def _points(query: Query, periods: list[Period]) -> Scores:
    """Above zero for each row that falls in the periods."""
    pool, now, at = query.pool, query.at.timestamp(), query.pool.column("at")
    rows, starts, ends, weekdays = pool.periods
    points: Scores = np.zeros(pool.size, np.float32)
    for period in periods:
        # Days read in two zones overlap by some hours, which must not count.
        start, end = period.start.timestamp(), period.end.timestamp()
        overlap = np.minimum(ends, end) - np.maximum(starts, start)
        # "In March" says little about one day of March.
        share = np.clip(2 * overlap / (ends - starts), 0.2, 1) * (overlap >= DAY / 2) * (weekdays == 0)
        np.maximum.at(points, rows, DATED * share)
        np.maximum.at(points, rows[(weekdays & _weekdays(period) != 0) & (at[rows] < end)], ROUTINE)
        if start < now:
            said_then = (at >= start) & (at < end)
            points[said_then] = np.maximum(points[said_then], SAID_THEN * (1 if end <= now else 0.6))
    points *= query.visible & ~query.small_talk
    return points


def _over(query: Query) -> Mask:
    """The rows that are about certain days, all of which have passed."""
    rows, _, ends, weekdays = query.pool.periods
    over: Mask = np.zeros(query.pool.size, bool)
    over[rows] = True
    over[rows[(ends > query.at.timestamp()) | (weekdays != 0)]] = False
    return over


def _weekdays(period: Period) -> int:
    days = range(min(7, round((period.end - period.start) / timedelta(1))))
    return period.weekdays or sum({1 << (period.start + timedelta(day)).weekday() for day in days})
