"""Finds the days that a text names, and resolves them against when it was said."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Literal

from language.calendar.vocabulary import Word, tagged
from language.sentences import sentences
from language.wordlists import word_lists
from memory.periods import Period

LONGEST_TEXT = 4000  # characters; the rest of a document names no appointments
MOST_PERIODS = 12
RECENT = timedelta(30)  # a date with no year that is at most this far back is taken as past

_LISTS = word_lists(__package__)
_STEP = {"+": 1, "-": -1, "=": 0}
_WEEK = timedelta(7)

Days = tuple[date, date, int]
"""The first day, the last day, and the weekdays of a routine."""


def read_periods(text: str, at: datetime, *, question: bool = False) -> list[Period]:
    """In the order said, as whole days in the zone of `at`. Words with two readings give the likelier first."""
    found: list[Period] = []
    text = text[:LONGEST_TEXT]
    for sentence in sentences(text) if tagged(text) else ():
        for first, last, weekdays in _Sentence(tagged(sentence), at.date(), question).days():
            with suppress(OverflowError):
                start, end = (
                    datetime.combine(day, time(), at.tzinfo) for day in (first, last + timedelta(1))
                )
                found.append(Period(start, end, weekdays))
    return list(dict.fromkeys(found))[:MOST_PERIODS]


def mentions_days(text: str) -> bool:
    return bool(read_periods(text, datetime(2000, 1, 1)))


class _Sentence:
    def __init__(self, words: list[Word], today: date, question: bool) -> None:
        self._words = words
        self._tags = "".join(word.tag for word in words)
        self._today = today
        self._monday = today - timedelta(today.weekday())
        self._question = question
        self._start = self._end = 0  # of the date that is being read
        self._said = {word.text for word in words}

    def days(self) -> Iterator[Days]:
        for match in _DATE.finditer(self._tags):
            assert match.lastgroup
            self._start, self._end = match.span()
            with suppress(ValueError, OverflowError):  # "February 30", or past the end of the calendar
                yield from _FORMS[match.lastgroup][1](self, self._words[match.start() : match.end()])

    def _tense(self) -> Literal["past", "future", "unsure"]:
        before = self._words[self._start - 1] if self._start else None
        if before and (before.tag == "t" or before.text in ("for", "by", "is")) and not self._question:
            return "future"
        if self._said & _LISTS["future"]:
            return "future"
        if self._said & _LISTS["past"]:
            return "past"
        # "Booked the dentist Tuesday" and "visited the dentist Tuesday" look alike.
        return "unsure" if any(len(word) > 4 and word.endswith("ed") for word in self._said) else "future"

    def _by_tense(self, past: Days, future: Days) -> list[Days]:
        return {"past": [past], "future": [future], "unsure": [future, past]}[self._tense()]

    def _nothing(self, _: list[Word]) -> list[Days]:
        return []

    def _iso(self, words: list[Word]) -> list[Days]:
        day = date.fromisoformat(words[-1].text)
        return [(day, day + timedelta(6 * (words[0].tag == "K")), 0)]

    def _figures(self, words: list[Word]) -> list[Days]:
        """ "25/12" and "12/25" are clear, but "3/4" is not, and "24/7" is no date at all."""
        text = words[-1].text
        day, month, *year = map(int, re.findall(r"\d+", text))
        if "/" in text and (text == "24/7" or (day != month and max(day, month) <= 12)):
            return []
        day, month = (month, day) if month > 12 else (day, month)
        return [_day(self._dated(month, day, year[0] % 2000 + 2000 if year else None))]

    def _date(self, words: list[Word]) -> list[Days]:
        days, months, years = ([word.value for word in words if word.tag == tag] for tag in "NMy")
        first = self._dated(months[0], days[0], years[0] if years else None)
        last = first.replace(month=months[-1], day=days[-1], year=first.year + (months[-1] < months[0]))
        return [(first, max(last, first + timedelta(6 * (words[0].tag == "K"))), 0)]

    def _dated(self, month: int, day: int, year: int | None) -> date:
        if year:
            return date(year, month, day)
        earliest = self._today - (timedelta(330) if self._tense() == "past" else RECENT)
        return date(earliest.year + ((month, day) < (earliest.month, earliest.day)), month, day)

    def _day_of_month(self, words: list[Word]) -> list[Days]:
        day = next(word.value for word in words if word.tag == "N")
        if not self._is_day_of_month(words):
            return self._weekday(words[:1]) if words[0].tag == "W" else []
        near = [self._today + timedelta(offset) for offset in range(-62, 63)]
        weekday = words[0].value if words[0].tag in "Ww" else None
        fitting = [one for one in near if one.day == day and weekday in (None, one.weekday())]
        if weekday is not None:
            return (
                [_day(min(fitting, key=lambda one: abs(one - self._today)))]
                if fitting
                else self._weekday(words[:1])
            )
        past, future = (
            max(one for one in fitting if one <= self._today),
            min(one for one in fitting if one >= self._today),
        )
        return self._by_tense(_day(past), _day(future))

    def _is_day_of_month(self, words: list[Word]) -> bool:
        """ "The 3rd" is a day, but "the 3rd floor", "the 3" and "Tuesday 3 people" are not."""
        if words[0].text == "dia" or not words[-1].text.isascii():
            return True
        after = self._words[self._end : self._end + 1]
        counts_something = any(word.tag == "x" or word.text == "of" for word in after)
        if words[0].tag in "Ww":
            return words[-1].tag == "o" or not (counts_something or self._tags[self._end :].startswith("t"))
        marked = words[0].tag == "d" and (words[-1].tag == "o" or words[0].text in _LISTS["day_alone"])
        return marked and not counts_something

    def _month(self, words: list[Word]) -> list[Days]:
        month = next(word.value for word in words if word.tag == "M")
        year = next((word.value for word in words if word.tag == "y"), None)
        if year is None:
            past = words[0].tag == "-" or words[0].text == "since" or self._tense() == "past"
            year = self._today.year + (-(month > self._today.month) if past else month < self._today.month)
        return [_whole_month(year, month)]

    def _year(self, words: list[Word]) -> list[Days]:
        return [(date(words[-1].value, 1, 1), date(words[-1].value, 12, 31), 0)]

    def _near_day(self, words: list[Word]) -> list[Days]:
        if words[0].text == "hier" and not self._said & _LISTS["french"]:
            return []
        return [_day(self._today + timedelta(words[0].value))]

    def _counted(self, words: list[Word]) -> list[Days]:
        count = next(word.value for word in words if word.tag in "Nn")
        length = {"D": 1, "K": 7, "O": 30}[next(word.tag for word in words if word.tag in "DKO")]
        sign = -1 if any(word.tag == "a" for word in words) else 1
        day = self._today + timedelta(sign * count * length)
        return [_whole_month(day.year, day.month) if length == 30 else _day(day)]

    def _routine(self, words: list[Word]) -> list[Days]:
        weekdays = [word.value for word in words if word.tag in "WwP"]
        first = self._today + timedelta(min((weekday - self._today.weekday()) % 7 for weekday in weekdays))
        return [(first, first, sum({1 << weekday for weekday in weekdays}))]

    def _weekday_of_week(self, words: list[Word]) -> list[Days]:
        weekday = next(word.value for word in words if word.tag in "Ww")
        return [_day(self._monday + _step(words) * _WEEK + timedelta(weekday))]

    def _weekday(self, words: list[Word]) -> list[Days]:
        weekdays = [word for word in words if word.tag in "Ww"]
        ahead, step = (weekdays[0].value - self._today.weekday()) % 7, _step(words)
        coming = self._today + timedelta(ahead or (0 if self._question or words[0].tag == "=" else 7))
        previous = self._today - timedelta(-ahead % 7 or 7)
        length = timedelta((weekdays[-1].value - weekdays[0].value) % 7)
        if step and not weekdays[0].text.isascii():  # in Chinese it always names a calendar week
            return self._weekday_of_week(words)
        if not step and "+K" in self._tags[: self._start]:  # "next week I work Tuesday"
            day = self._monday + _WEEK + timedelta(weekdays[0].value)
            return [(day, day + length, 0)]
        if step < 0:
            return [_day(previous)]
        if step > 0:
            # While this week's Thursday is still ahead, people disagree on which is "next Thursday".
            next_week = self._monday + _WEEK + timedelta(weekdays[0].value)
            return [_day(next_week), _day(coming)] if coming > self._today else [_day(next_week)]
        return self._by_tense((previous, previous + length, 0), (coming, coming + length, 0))

    def _week(self, words: list[Word]) -> list[Days]:
        monday = self._monday + _step(words) * _WEEK
        return [(monday, monday + timedelta(6), 0)]

    def _weekend(self, words: list[Word]) -> list[Days]:
        saturday = self._monday + timedelta(5)
        last, this, following = (
            (day, day + timedelta(1), 0) for day in (saturday - _WEEK, saturday, saturday + _WEEK)
        )
        begun, step = self._today >= saturday, _step(words)
        if step:
            return [last] if step < 0 else [following] if begun else [following, this]
        return [this] if begun else self._by_tense(last, this)

    def _near_month(self, words: list[Word]) -> list[Days]:
        year, month = divmod(self._today.year * 12 + self._today.month - 1 + _step(words), 12)
        return [_whole_month(year, month + 1)]


def _step(words: list[Word]) -> int:
    return next((_STEP[word.tag] for word in words if word.tag in _STEP), 0)


def _day(day: date) -> Days:
    return day, day, 0


def _whole_month(year: int, month: int) -> Days:
    return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(1), 0


# Each form is a pattern over the tags of `Word`. At any position the first form that fits is taken.
_FORMS: dict[str, tuple[str, Callable[[_Sentence, list[Word]], list[Days]]]] = {
    # An extractor has put the date after these words already.
    "resolved": (r"[-+=]?[RWwK]x?(?=\((?:W|dKf)?I)|dNo(?=\(W?I)", _Sentence._nothing),
    "iso": (r"(?:Kf)?I", _Sentence._iso),
    "figures": (r"(?:[Ww],?)?F", _Sentence._figures),
    "date": (
        r"(?:Kf|[Ww],?)?(?:d?No?(?:[t&]d?No?)?f?M(?!N[^o])(?:td?No?f?M)?|Md?No?(?:tM?No?)?)(?:,?f?y)?",
        _Sentence._date,
    ),
    "day_of_month": (r"(?:[Ww],?d?No?|dNo?|No)(?![onNDKO])", _Sentence._day_of_month),
    "month": (r"(?:[-+]|[im]t?m?)M(?!N)(?:f?y)?|Mf?y", _Sentence._month),
    "year": (r"iy", _Sentence._year),
    "near_day": (r"R", _Sentence._near_day),
    "counted": (r"[ia]n?[Nn][DKO]|[Nn][DKO]a", _Sentence._counted),
    "routine": (
        r"(?:\*d?[WwP]|P)(?:[,&]*[WwP])*|[Ww](?:[,&]*[Ww])*p|[Ww](?:[,&]*[Ww]){2,}",
        _Sentence._routine,
    ),
    "weekday_of_week": (
        r"(?:[-+=]K|K[-+]),?[sd]?[Ww]|[Ww]f?d?s?(?:[-+=]K|K[-+])",
        _Sentence._weekday_of_week,
    ),
    "weekday": (
        r"=?\+?[Ww]t[Ww]|=?[-+=][Ww]|W[-+](?![xKEORWw])|W|w(?=s?[cN])|(?<=[tf&])w",
        _Sentence._weekday,
    ),
    "week": (r"[-+=]K|K[-+]", _Sentence._week),
    "weekend": (r"[-+=]E|E[-+]|(?<=d)E", _Sentence._weekend),
    "near_month": (r"[-+=]O|O[-+]", _Sentence._near_month),
}
_DATE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in _FORMS.items()))
