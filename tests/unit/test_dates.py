from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from language.dates import CLOCK, DAY, end_of_period, resolve_day, with_date

ZONE = timezone(timedelta(hours=-8))
TUESDAY = datetime(2026, 3, 3, 14, 0, tzinfo=ZONE)


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("today", "2026-03-03"),
        ("tomorrow morning", "2026-03-04"),
        ("the day after tomorrow", "2026-03-05"),
        ("Thursday", "2026-03-05"),
        ("mon", "2026-03-09"),
        ("Tuesday", "2026-03-10"),
        ("this Tuesday", "2026-03-03"),
        ("next Monday", "2026-03-09"),
        ("Thursday next week", "2026-03-12"),
        ("last Friday", "2026-02-27"),
        ("in two weeks", "2026-03-17"),
        ("the 14th", "2026-03-14"),
        ("the 1st", "2026-04-01"),
        ("Friday, March 20th", "2026-03-20"),
        ("the 5th of January", "2027-01-05"),
        ("Feb 27", "2026-02-27"),
        ("June 3-5", "2026-06-03"),
        ("4 July 1990", "1990-07-04"),
        ("2026-09-30", "2026-09-30"),
    ],
)
def test_a_day_is_resolved_against_when_it_was_said(words, meant):
    assert resolve_day(DAY.fullmatch(words), TUESDAY) == date.fromisoformat(meant)


@pytest.mark.parametrize("words", ["next Thursday", "3/4", "February 30", "every Monday", "June"])
def test_a_day_that_names_no_one_date_keeps_only_the_speakers_words(words):
    assert with_date(DAY.fullmatch(words), TUESDAY) == words


def test_tomorrow_is_reckoned_in_the_speakers_zone():
    late = datetime(2026, 3, 3, 23, 30, tzinfo=ZONE)
    assert late.astimezone(UTC).day == 4
    assert with_date(DAY.search("it is tomorrow"), late) == "tomorrow (Wednesday 2026-03-04)"


def test_the_end_of_the_calendar_gives_no_date():
    last = datetime(9999, 12, 31, tzinfo=UTC)
    assert resolve_day(DAY.search("tomorrow"), last) is None
    assert end_of_period("until tomorrow", last) is None


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        ("at 9", "9"),
        ("by 6:45am", "6:45am"),
        ("to 17:00 UTC", "17:00 UTC"),
        ("at ten o'clock", "ten o'clock"),
    ],
)
def test_times_are_found(text, clock):
    assert CLOCK.search(text)[0] == clock


@pytest.mark.parametrize("text", ["at 12 Baker Street", "to 3 people", "version 2"])
def test_other_numbers_are_no_times(text):
    assert CLOCK.search(text) is None


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("until 17:00", "03-03 17:00"),
        ("till 5", "03-03 17:00"),
        ("until 9am", "03-04 09:00"),
        ("until 5pm tomorrow", "03-04 17:00"),
        ("until Friday", "03-06 23:59"),
        ("for the next 2 hours", "03-03 16:00"),
        ("for the rest of the week", "03-08 23:59"),
    ],
)
def test_a_period_ends_no_sooner_than_it_was_said_to(text, end):
    found = end_of_period(text, TUESDAY)
    assert (f"{found:%m-%d %H:%M}", found.tzinfo) == (end, ZONE)


@pytest.mark.parametrize("text", ["until further notice", "until 5pm CET", "until 29:00", "until Feb 27"])
def test_an_unclear_or_past_end_is_no_end(text):
    assert end_of_period(text, TUESDAY) is None
