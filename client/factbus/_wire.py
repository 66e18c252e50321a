"""JSON from outside, made safe to store."""

import codecs
import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, TypeVar

import msgspec

from factbus.errors import Invalid, TooLarge

T = TypeVar("T")

MAX_DEPTH = 32
MAX_VALUE = 65_536

_SUSPECT = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")
# Whole pairs and escaped backslashes are matched too, so that they are stepped over.
_ESCAPE = re.compile(rb"\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(u0000|ud[89a-f][0-9a-f]{2})|\\)", re.IGNORECASE)


def clean(raw: bytes) -> bytes:
    """Replace each NUL and half an emoji, which Postgres refuses, with U+FFFD."""
    if not _SUSPECT.search(raw):
        return raw
    return _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], raw)


def decode(raw: bytes, shape: type[T]) -> T:
    return decode_clean(clean(raw.removeprefix(codecs.BOM_UTF8)), shape)


def decode_clean(raw: bytes | msgspec.Raw, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(raw, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Invalid(str(error)) from None
    except RecursionError:
        raise TooLarge(f"the JSON is nested more than {MAX_DEPTH} deep") from None


def convert(fields: object, shape: type[T], *, strict: bool = True) -> T:
    try:
        return msgspec.convert(fields, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise Invalid(str(error)) from None


def check_value(value: Any, field: str) -> None:
    """Hold a free-form JSON value to the limits of nesting and size."""
    if value is msgspec.UNSET:
        return
    # The size first, since it is the quicker to find.
    with suppress(RecursionError):
        if len(value if isinstance(value, str) else msgspec.json.encode(value)) > MAX_VALUE:
            raise TooLarge(f"`{field}` is longer than {MAX_VALUE} characters")
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [item for item in level if isinstance(item, list | dict)]
        if not nested:
            break
        level = [child for item in nested for child in (item.values() if isinstance(item, dict) else item)]
    else:
        raise TooLarge(f"`{field}` is nested more than {MAX_DEPTH} deep")


def check_time(time: datetime | None, field: str) -> None:
    if time and (time.year < 1900 or abs(time.utcoffset() or timedelta()) > timedelta(hours=15)):
        raise Invalid(f"`{field}` is before 1900, or in no real time zone")
