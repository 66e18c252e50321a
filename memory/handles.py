"""One spelling for each channel and handle, so that one person is never several."""

import re
import unicodedata
from functools import lru_cache

from factbus.errors import Invalid
from factbus.models import Place

PHONE_CHANNELS = frozenset({"whatsapp", "sms", "mms", "rcs", "signal", "imessage", "viber", "phone", "voice"})

_PHONE_NUMBER = re.compile(
    r"(?:(?:tel|sms|whatsapp):)?\s*(?P<number>[+(\d][+\d\s()./\u2010-\u2015\u2212-]*)"
    r"(?:(?::\d+)?@(?:s\.whatsapp\.net|c\.us))?",
    re.IGNORECASE,
)
_SHORTEST_NUMBER = 5


def usual_channel(channel: str) -> str:
    if not (name := channel.strip().lower()):
        raise Invalid("`channel` is blank")
    return name


@lru_cache(maxsize=4096)
def usual_place(place: Place) -> Place:
    channel = usual_channel(place.channel)
    sender = _digits(place.sender) if channel in PHONE_CHANNELS else place.sender
    return Place(channel, sender, place.group)


def usual_handle(handle: str) -> str:
    return usual_place(Place(*handle.split(":", 1))).handle


def _digits(sender: str) -> str:
    """A phone number as its country code and digits. Any other sender stays as it is."""
    # Phones wrap a copied number in invisible marks of direction.
    visible = "".join(char for char in sender if unicodedata.category(char) != "Cf")
    found = _PHONE_NUMBER.fullmatch(unicodedata.normalize("NFKC", visible).strip())
    if not found:
        return sender
    # The zero of "+44 (0)20" is dialled only inside the country.
    number = re.sub(r"(?<=\d)\s*\(0\)", "", found["number"])
    digits = "".join(str(int(char)) for char in number if char.isdecimal())
    return digits.removeprefix("00") if len(digits) >= _SHORTEST_NUMBER else sender
