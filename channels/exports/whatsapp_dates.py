"""The dates and times that start each entry of a WhatsApp export, as phones write them."""

import re
from collections.abc import Mapping
from datetime import date, time, timedelta
from itertools import pairwise
from typing import NamedTuple

from factbus.errors import Invalid

ORDERS = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
ERAS = {"R": 2018, "令和": 2018, "H": 1988, "平成": 1988}

_AM = (
    "am a ص قظ صبح 上午 凌晨 清晨 早上 半夜 午夜 午前 오전 새벽 vorm morgens vormittags πμ öö sa fm dop "
    "дп pg damanhã damadrugada delamañana delamadrugada inthemorning पूर्वाह्न सुबह"
)
_PM = (
    "pm p م بظ بعدازظهر 下午 傍晚 午後 오후 저녁 nachm nachmittags abends μμ ös ch em odp "
    "пп ptg datarde meio-dia delatarde delmediodía intheafternoon intheevening noon अपराह्न दोपहर शाम"
)
_NIGHT = "晚上 밤 nachts danoite meia-noite delanoche atnight midnight रात"
# Each word for a part of the day, without dots and spaces, and the first of the twelve hours it can mean.
PERIODS = {
    word: start
    for words, start in ((_AM, 0), ("mittags 中午", 11), (_PM, 12), (_NIGHT, 18))
    for word in words.split()
}

_ERA = "|".join(ERAS)
_DATE = rf"(?P<date>(?:{_ERA})?\d{{1,4}}(?P<mark>[./-]) ?\d{{1,2}}(?P=mark) ?(?:{_ERA})?\d{{1,4}})"
_DATE += r"\.?(?: ?(?:BE|AP|AH|г\.|р\.|ж\.|ه\u200d?\.ش\.?|هـ))?"
_TIME = r"(?P<before>[^\d,]{0,14}?) ?(?P<hour>\d{1,2})(?:[:.]| h )(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
_TIME += r" ?(?P<after>[^\d,]{0,18}?)"
_GAP = r"(?:[,،，] ?| )(?:à |às |um |klo |kl\.? )?"
_STAMPS = (re.compile(_DATE + _GAP + _TIME), re.compile(_TIME + _GAP + _DATE))


class Stamp(NamedTuple):
    date: str
    time: time | None
    """None when the word for the part of the day is unknown, or the time impossible."""
    style: tuple[bool, str]


def parse_stamp(text: str) -> Stamp | None:
    for pattern in _STAMPS:
        if found := pattern.fullmatch(text):
            return Stamp(found["date"], _time(found), (pattern is _STAMPS[0], found["mark"]))
    return None


def _time(found: re.Match[str]) -> time | None:
    hour = int(found["hour"])
    period = (found["before"] + found["after"]).replace(".", "").replace(" ", "").casefold()
    if period not in ("", "uhr", "น", "ч", "h"):
        if period not in PERIODS:
            return None
        if hour <= 12:
            hour = (PERIODS[period] + (hour - PERIODS[period]) % 12) % 24
    try:
        return time(hour, int(found["minute"]), int(found["second"] or 0))
    except ValueError:
        return None


def read_dates(lines: Mapping[str, int], asked: str | None) -> tuple[str, dict[str, date]]:
    """The order of day, month and year, and each written date's meaning. `lines` says where each is."""
    readings, failures = {}, []
    for order in [asked] if asked else ORDERS:
        days = {written: day for written in lines if (day := _day(written, order))}
        if len(days) == len(lines):
            readings[order] = days
        else:
            failures.append(next(written for written in lines if written not in days))
    if not readings:
        worst = max(failures, key=lines.__getitem__)
        meant = f"as {ORDERS[asked]}" if asked else "in the same order as those before it"
        raise Invalid(
            f"line {lines[worst]}: {worst} is no date {meant} "
            "(in the Gregorian, Buddhist, Japanese, Minguo or Persian calendar)"
        )
    # Most dates with a two-digit year can be read year first, which few phones write. That reading
    # stays in the running only if it makes the chat run more smoothly than another does.
    if (
        "ymd" in readings
        and len(readings) > 1
        and _jumps(readings["ymd"]) >= min(_jumps(days) for order, days in readings.items() if order != "ymd")
    ):
        del readings["ymd"]
    (order, days), *others = readings.items()
    for other, other_days in others:
        if unsure := next((written for written in lines if days[written] != other_days[written]), None):
            raise Invalid(
                f"line {lines[unsure]}: {unsure} could be {days[unsure]} or {other_days[unsure]}, "
                f"and no other date settles it; pass --date-order {order} or --date-order {other}"
            )
    return order, days


def _jumps(days: Mapping[str, date]) -> int:
    return sum(abs((later - earlier).days) for earlier, later in pairwise(days.values()))


def _day(written: str, order: str) -> date | None:
    parts = dict(zip(order, re.split(r"[./-] ?", written), strict=True))
    try:
        return _in_calendar(parts["y"], int(parts["m"]), int(parts["d"]))
    except ValueError:
        return None


def _in_calendar(written_year: str, month: int, day: int) -> date | None:
    """The year tells the calendar, because every chat is from 2009 or later."""
    for era, start in ERAS.items():
        if written_year.startswith(era):
            return date(start + int(written_year.removeprefix(era)), month, day)
    year = int(written_year)
    if 1388 <= year < 1430:
        return _persian(year, month, day)
    # Gregorian and Buddhist in four digits and in two, then Minguo.
    for first, last, shift in (
        (2009, 2099, 0),
        (2552, 2642, -543),
        (9, 51, 2000),
        (52, 97, 1957),
        (98, 188, 1911),
    ):
        if first <= year <= last:
            return date(year + shift, month, day)
    return None


def _persian(year: int, month: int, day: int) -> date | None:
    if not (1 <= month <= 12 and 1 <= day <= (31 if month <= 6 else 30)):
        return None
    leap_days = (8 * year + 21) // 33 - (8 * 1400 + 21) // 33
    days = 365 * (year - 1400) + leap_days + 30 * (month - 1) + min(month - 1, 6) + day - 1
    return date(2021, 3, 21) + timedelta(days)
