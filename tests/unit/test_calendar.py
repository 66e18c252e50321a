from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from language.calendar.reader import MOST_PERIODS, read_periods

WEDNESDAY = datetime(2026, 3, 4, 12, tzinfo=UTC)
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def read(text, at=WEDNESDAY, **options):
    """Each period as "03-05", "03-09..03-15" or "every Mon Wed"."""
    found = []
    for period in read_periods(text, at, **options):
        first, last = (f"{day:%m-%d}" for day in (period.start, period.end - timedelta(1)))
        routine = [name for number, name in enumerate(WEEKDAYS) if period.weekdays >> number & 1]
        found.append(
            " ".join(["every", *routine]) if routine else first if first == last else f"{first}..{last}"
        )
    return ", ".join(found)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("dentist tomorrow at 3", "03-05"),
        ("dentist on the 12th at 11", "03-12"),
        ("flight on Monday", "03-09"),
        ("I was sick on Monday", "03-02"),
        ("next Thursday", "03-12, 03-05"),
        ("Monday next week", "03-09"),
        ("rota for next week: long days tues and weds", "03-09..03-15, 03-10, 03-11"),
        ("last weekend we hiked", "02-28..03-01"),
        ("party sat 8pm", "03-07"),
        ("12-15 March in Rome", "03-12..03-15"),
        ("in two weeks", "03-18"),
        ("3 days ago", "03-01"),
        ("due 25/12", "12-25"),
        ("tomorrow (Thursday 2026-03-05)", "03-05"),
        ("yoga on tuesdays and thursdays", "every Tue Thu"),
        ("I play Mon/Wed/Fri mornings", "every Mon Wed Fri"),
        ("bridge on Monday afternoons", "every Mon"),
        ("la reunión es el martes que viene", "03-10"),
        ("mañana por la mañana tengo dentista", "03-05"),
        ("consulta na sexta-feira", "03-06"),
        ("semana que vem", "03-09..03-15"),
        ("Termin am 12. März um 10 Uhr", "03-12"),
        ("übermorgen Zahnarzt", "03-06"),
        ("dienstags schwimmen", "every Tue"),
        ("j'ai vu Paul hier", "03-03"),
        ("rendez-vous lundi prochain", "03-09"),
        ("domani sera", "03-05"),
        ("la settimana prossima", "03-09..03-15"),
        ("明天下午开会", "03-05"),
        ("下周二去上海", "03-10"),
        ("3月12号交报告", "03-12"),
        ("每周三游泳", "every Wed"),
    ],
)
def test_days_are_resolved_against_when_they_were_said(text, days):
    assert read(text) == days


@pytest.mark.parametrize(
    "text",
    [
        "we live on the 3rd floor",
        "finished 2nd in the race",
        "I sat in the sun",
        "that may be ok, 2 may be enough",
        "corro por la mañana",
        "ich bin hier",
        "version 1.12.3 on 24/7",
        "Marco is 3",
        "on 3/4",
        "February 30",
    ],
)
def test_what_names_no_certain_day_gives_none(text):
    assert read(text) == ""


def test_a_weekday_is_today_in_a_question_and_next_weeks_in_a_statement():
    assert (read("Wednesday", question=True), read("Wednesday")) == ("03-04", "03-11")


def test_a_day_is_the_speakers_and_not_utcs():
    late = WEDNESDAY.replace(hour=23, tzinfo=timezone(timedelta(hours=-8)))
    [period] = read_periods("tomorrow", late)
    assert period.start.isoformat() == "2026-03-05T00:00:00-08:00"


PIECES = (
    "next last every the of to in ago week weekend month Monday sat March tomorrow 31 3 9999 th 2026-02-30"
)
PIECES += " 12/25 - / , ( 下 周二 月 号 dia hier ٣ ²"


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    words=st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=3), max_size=12),
    at=st.sampled_from([WEDNESDAY, datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 30, tzinfo=UTC)]),
)
def test_any_text_at_any_time_gives_a_few_periods_that_run_forwards(words, at):
    periods = read_periods(" ".join(words), at)
    assert len(periods) <= MOST_PERIODS
    assert all(period.start < period.end for period in periods)
