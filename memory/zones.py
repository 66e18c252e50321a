"""Time zones. A time in UTC says nothing of where its speaker is: webhooks send UTC for everyone."""

import re
from datetime import datetime, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from msgspec import Struct

from factbus.errors import Invalid
from factbus.models import Handle, Message, Time
from memory.messages import said_at


class Zone(Struct):
    """A handle's zone, as it was chosen or last seen `at` that time."""

    handle: Handle
    chosen: bool
    zone: str
    at: Time


@lru_cache(maxsize=1024)
def read_zone(name: str) -> tzinfo:
    try:
        if re.fullmatch(r"[+-](?:0\d|1[0-5]):[0-5]\d", name):
            return datetime.strptime(name, "%z").tzinfo or ZoneInfo("UTC")
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise Invalid(f"{name!r} is not a time zone such as Europe/Oslo, UTC or -08:00") from None


def has_zone(at: datetime) -> bool:
    return bool(at.utcoffset())


def local_zone(at: datetime, persons: str | None, default: tzinfo) -> tzinfo:
    """The zone that a relative date is read in: the time's own, or else its speaker's, or else the default."""
    if at.tzinfo and has_zone(at):
        return at.tzinfo
    return read_zone(persons) if persons else default


def zone_seen(message: Message) -> Zone | None:
    at = said_at(message)
    if not has_zone(at) or message.role != "user":
        return None
    return Zone(message.place.handle, False, f"{at:%z}"[:3] + ":" + f"{at:%z}"[3:5], at)
