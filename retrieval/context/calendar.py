"""Answers "tomorrow" and "last weekend" by date, and keeps past events from passing for coming ones."""

from datetime import datetime, timedelta

import numpy as np

from memory.periods import Period
from retrieval.context.query import Query
from retrieval.evidence import Scores
from retrieval.items import Item
from retrieval.pool import Mask
from runtime.settings import DAY

# In points.
DATED = 5  # for being about the days that the query names
ROUTINE = 4
SAID_THEN = 4  # for having been said on those days, if they are past
UPCOMING = timedelta(7)  # what "what's coming up?" means


def asked_periods(query: Query) -> list[Period]:
    if query.evidence.periods or query.intents["agenda"] < 0.6:
        return query.evidence.periods
    today = query.at.replace(hour=0, minute=0, second=0, microsecond=0)
    return [Period(today, today + UPCOMING)]


def calendar_points(query: Query, periods: list[Period]) -> Scores:
    """Above zero for each row that falls in the periods."""
    pool, now = query.pool, query.at.timestamp()
    points: Scores = np.zeros(pool.size, np.float32)
    for period in periods:
        rows, starts, ends, weekdays = pool.periods
        # Days read in two zones overlap by some hours, which must not count.
        start, end = period.start.timestamp(), period.end.timestamp()
        overlap = np.minimum(ends, end) - np.maximum(starts, start)
        # "In March" says little about one day of March.
        share = np.clip(2 * overlap / (ends - starts), 0.2, 1) * (overlap >= DAY / 2) * (weekdays == 0)
        np.maximum.at(points, rows, DATED * share)
        routine = (weekdays & _weekdays(period) != 0) & (pool.column("at")[rows] < end)
        np.maximum.at(points, rows[routine], ROUTINE)
        if start < now:
            at = pool.column("at")
            said_then = (at >= start) & (at < end)
            points[said_then] = np.maximum(points[said_then], SAID_THEN * (1 if end <= now else 0.6))
    points *= query.visible & ~query.small_talk
    return points


def other_days(query: Query, periods: list[Period], points: Scores) -> Mask:
    """For a query about certain days: the rows that are about other days, all of which are over."""
    over: Mask = np.zeros(query.pool.size, bool)
    if periods:
        rows, _, ends, weekdays = query.pool.periods
        over[rows] = True
        over[rows[(ends > query.at.timestamp()) | (weekdays != 0)]] = False
    over[points > 0] = False
    return over


def date_remark(item: Item, now: datetime, asked: bool) -> str:
    """The date that a line means, where the model needs it, and whether it has passed."""
    days = [period for period in item.periods if not period.weekdays]
    if not days or len(days) < len(item.periods):
        return ""
    if all(period.end <= now for period in days):
        return "now past" if any(period.start > item.at for period in days) else ""
    if not asked or len(days) > 1 or f"{days[0].start:%Y-%m-%d}" in item.words:
        return ""
    return f"for {days[0].start:%a %Y-%m-%d}" if days[0].end - days[0].start < timedelta(1.5) else ""


def _weekdays(period: Period) -> int:
    days = range(min(7, round((period.end - period.start) / timedelta(1))))
    return period.weekdays or sum({1 << (period.start + timedelta(day)).weekday() for day in days})
