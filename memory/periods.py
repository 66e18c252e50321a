"""The days that a statement is about."""

from datetime import datetime

from msgspec import Struct

from factbus.models import Time, When


class Period(Struct, frozen=True, array_like=True):
    """From `start` up to, but not including, `end`.

    A weekly routine has `weekdays`, with bit 0 for Monday. It goes on after its first day, which is
    what `start` and `end` hold.
    """

    start: Time
    end: Time
    weekdays: int = 0


def main_period(periods: list[Period], said_at: datetime) -> When | None:
    """A fact's `when`: the first period that was not over when it was said, or else the first."""
    main = next((period for period in periods if period.end > said_at), periods[0] if periods else None)
    return When(main.start, main.end) if main else None
