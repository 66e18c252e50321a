"""The days that a statement is about."""

from msgspec import Struct

from factbus.models import Time


class Period(Struct, frozen=True, array_like=True):
    """From `start` up to, but not including, `end`.

    A weekly routine has `weekdays`, with bit 0 for Monday. It goes on after its first day, which is
    what `start` and `end` hold.
    """

    start: Time
    end: Time
    weekdays: int = 0
