"""Finds where English text names a day or a time, for the rules that file them under keys or let a fact expire."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from language.calendar.reader import read_periods
from language.calendar.vocabulary import MONTHS, WEEKDAYS

_NEAR_DAYS: tuple[str, ...] = ("day after tomorrow", "tomorrow", "tmrw", "today", "tonight", "yesterday")
_NEAR_DAYS += ("this morning", "this afternoon", "this evening")
_COUNT_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {"a": 1, "an": 1} | {word: count for count, word in enumerate(_COUNT_WORDS.split(), 1)}
CALENDAR_WORDS = frozenset((*WEEKDAYS, *MONTHS, *_NEAR_DAYS, "noon", "midnight", "weekend")) - {"may"}

_COUNT = rf"(?:\d{{1,3}}|{'|'.join(_COUNTS)})"
_WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)}|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)"
_MONTH = rf"(?:{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)"
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_HOUR = rf"(?:\d\d?|{_COUNT_WORDS.replace(' ', '|')})"

DAY = re.compile(
    rf"\b(?:(?:{_WEEKDAY},? )?(?P<date>\d{{4}}-\d\d-\d\d"
    rf"|(?:(?:the )?{_NTH} (?:of )?{_MONTH}|{_MONTH} (?:the )?{_NTH}(?!:| ?[ap]m)(?:[-–]{_NTH})?)(?:,? \d{{4}})?"
    r"|the \d\d?(?:st|nd|rd|th)(?: of this month)?(?! (?!at\b|from\b|in\b|instead\b|now\b)[a-z]))"
    rf"|(?P<weekday>(?:next week(?: on)? |(?:this coming|this|next|last|coming) )?{_WEEKDAY}(?: (?:next|this) week)?)"
    rf"|(?:the )?(?P<near>{'|'.join(_NEAR_DAYS)})"
    rf"|in (?P<count>{_COUNT}) (?:day|week)s?"
    # The rest are days in the speaker's words that name no one date.
    rf"|(?:every |each )?(?:{'|'.join(WEEKDAYS)})s?|every (?:day|weekday)|\d\d?/\d\d?(?:/\d{{2,4}})?"
    rf"|(?:next|this|the end of(?: the)?|end of(?: the)?) (?:weekend|week|month|quarter|year|{_MONTH})"
    rf"|in {_COUNT} months?|(?:early |mid[- ]|late )?(?:{'|'.join(MONTHS)})(?: \d{{4}})?|q[1-4](?: \d{{4}})?"
    r")(?: (?:morning|afternoon|evening|night))?(?!\w)",
    re.I,
)
_ZONE = r"(?: (?P<zone>utc|gmt|[ecmp][sd]?t|ces?t|bst|ist|jst))?"
CLOCK = re.compile(
    r"(?:\b(?P<named>noon|midday|midnight)|\b(?:half past|quarter (?:past|to)) " + _HOUR + r"|"
    # A bare number is a time only after a preposition, and before nothing that it could count.
    rf"(?:\b(?=\d\d?[:.]\d\d(?!\d)|{_HOUR} ?(?:[ap]\.?m\b|o'?clock))|(?:(?<=\bat )|(?<=\bto )|(?<=\btil )|(?<=\btill )"
    rf"|(?<=\buntil )|(?<=\bfrom ))(?={_HOUR}(?:$|[,!]|\.(?!\d)| (?:on|in the|to|today|tomorrow|tonight|now|instead"
    rf"|every|sharp|from|next|this|not|{_WEEKDAY})\b)))"
    rf"(?P<hour>{_HOUR})(?:[:.](?P<minute>\d\d))?(?: ?(?P<half>[ap])(?:\.m\.?|m)| o'?clock)?){_ZONE}(?!\w)",
    re.I,
)
_UNTIL = re.compile(r"\b(?:until|till|til|through|thru) (?:the end of (?=\w+day))?", re.I)
_SPAN = re.compile(rf"\bfor (?:the next|another) (?:({_COUNT}) )?(min|hour|day|week)(?:ute)?s?\b", re.I)
_REST_OF = re.compile(r"\b(?:for the rest of|until(?: the)? end of)(?: the)? (day|today|week)\b", re.I)
_SPANS = {"min": timedelta(minutes=1), "hour": timedelta(hours=1), "day": timedelta(1), "week": timedelta(7)}


def mentions_time(text: str) -> bool:
    """Whether reading the text could depend on the speaker's time zone."""
    return not text.isascii() or any(pattern.search(text) for pattern in (DAY, _UNTIL, _REST_OF))


def resolve_day(day: re.Match[str], at: datetime) -> date | None:
    """The date that a match of `DAY` means, looking forward from `at`; None if it could mean several."""
    periods = read_periods(f"on {day[0]}", at) if any(day.groupdict().values()) else []
    return periods[0].start.date() if len(periods) == 1 else None


def with_date(day: re.Match[str], at: datetime) -> str:
    """The speaker's words for a day, followed by its date: "tomorrow (Friday 2026-03-06)"."""
    resolved = resolve_day(day, at)
    if day[0].lower() in ("this week", "next week") and at.year < date.max.year:
        monday = at.date() + timedelta(7 * day[0].lower().startswith("next") - at.weekday())
        return f"{day[0]} (the week of {monday})"
    if resolved is None or resolved.isoformat() in day[0]:
        return day[0]
    weekday = WEEKDAYS[resolved.weekday()]
    return (
        f"{day[0]} ({resolved})" if weekday in day[0].lower() else f"{day[0]} ({weekday.title()} {resolved})"
    )


def end_of_period(text: str, at: datetime) -> datetime | None:
    """When the period that the text names ("until 17:00", "for the next hour") is surely over."""
    end = None
    with suppress(ValueError, OverflowError):
        if span := _SPAN.search(text):
            end = at + _count(span[1] or "1") * _SPANS[span[2].casefold()]
        elif rest := _REST_OF.search(text):
            end = end_of_day(at.date() + timedelta(6 - at.weekday() if rest[1].lower() == "week" else 0), at)
        elif until := _UNTIL.search(text):
            end = _until(text, until.end(), at)
    return end if end and end > at else None


def end_of_day(day: date, at: datetime) -> datetime:
    """The midnight that ends a day, in the zone of `at`."""
    return datetime.combine(day, time.max, at.tzinfo)


def _until(text: str, start: int, at: datetime) -> datetime | None:
    day, clock = DAY.search(text, start), CLOCK.search(text, start)
    if not any(found and found.start() == start for found in (day, clock)):
        return None
    last_day = resolve_day(day, at) if day else at.date()
    if last_day is None:
        return None
    times = _readings(clock) if clock else []
    if not times:
        # A time in another zone, or one that we cannot read, gives no end at all.
        return None if clock else end_of_day(last_day, at)
    moments = [datetime.combine(last_day, reading, at.tzinfo) for reading in times]
    if day:
        return moments[-1]
    return min(moment if moment > at else moment + timedelta(1) for moment in moments)


def _readings(clock: re.Match[str]) -> list[time]:
    """The times of day that a match of `CLOCK` could mean, earliest first."""
    if clock["zone"] or not (clock["named"] or clock["hour"]):
        return []
    if clock["named"]:
        return [time.max if clock["named"].lower() == "midnight" else time(12)]
    hour, minute = _count(clock["hour"]), int(clock["minute"] or 0)
    if clock["half"]:
        return [time(hour % 12 + 12 * (clock["half"].lower() == "p"), minute)]
    if hour > 12 or clock["hour"].startswith("0"):
        return [time(hour, minute)]
    return [time(hour % 12, minute), time(hour % 12 + 12, minute)]


def _count(word: str) -> int:
    return _COUNTS.get(word.casefold()) or int(word)
