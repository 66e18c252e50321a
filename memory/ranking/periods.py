"""The day, month or year that a question names, in English or in ISO form."""

import re
from datetime import UTC, datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DATES = [
    re.compile(rf"\b{pattern}\b")
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{_DAY} ?(?:of )?(?P<month>{_MONTH})(?:,? ?{_YEAR})?",
        rf"(?P<month>{_MONTH}) {_DAY}(?:,? ?{_YEAR})?",
        rf"(?P<month>{_MONTH}),? {_YEAR}",
        rf"(?:in|of|during|last|early|late|mid) (?P<month>{_MONTH})",  # alone, "may" and "June" are no dates
        rf"(?:in|of|during) {_YEAR}",
    )
]
_RECENT = re.compile(r"\b(?:yesterday|last week)\b")


def named_period(question: str, now: datetime) -> tuple[datetime, datetime] | None:
    """The start and end of the period. A date without a year is the latest such date."""
    question = question.lower()
    for pattern in _DATES:
        if match := pattern.search(question):
            try:
                return _period(match.groupdict(), now)
            except ValueError:  # "February 30"
                return None
    if match := _RECENT.search(question):
        return now - timedelta(days=2 if match[0] == "yesterday" else 14), now
    return None


def _period(parts: dict[str, str | None], now: datetime) -> tuple[datetime, datetime]:
    year, month, day = parts.get("year"), parts.get("month"), parts.get("day")
    number = 1 if not month else int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    start = datetime(int(year or now.year), number, int(day or 1), tzinfo=UTC)
    if not year and start > now:
        start = start.replace(year=start.year - 1)
    return start, start + timedelta(days=1 if day else 31 if month else 366)
