"""Reading a request that holds a long list.

Decoding cannot be interrupted, and 16 MiB of JSON can take seconds. So the list is first split, which is
quick, and its items are decoded one by one while other requests are served.
"""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise, takewhile
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from factbus import _wire as wire
from factbus.errors import FactbusError, Invalid, TooLarge
from runtime.pacing import politely

T = TypeVar("T")

MAX_ITEM = 2**20
"""Bytes of JSON for one message, call or record. The longest text fits even with every character escaped."""
_SLICE = 2**16


async def cleaned(body: bytes) -> bytes:
    """As `wire.clean`, a slice at a time. A slice ends after a quote, so no escape is cut in two."""
    body, ends = body.removeprefix(codecs.BOM_UTF8), [0]
    while ends[-1] < len(body):
        ends.append(body.find(b'"', ends[-1] + _SLICE) + 1 or len(body))
        if ends[-1] - ends[-2] > MAX_ITEM + _SLICE:
            raise TooLarge(f"a `text` or other value is larger than {MAX_ITEM} bytes")
    return b"".join([wire.clean(body[start:end]) async for start, end in politely(pairwise(ends))])


def split(array: bytes | Raw, most: int, path: str = "$", error: type[FactbusError] = TooLarge) -> list[Raw]:
    """The items of a clean JSON array, not yet decoded. More than `most` are an `error`."""
    with _naming(path):
        places = msgspec.structs.astuple(wire.decode_clean(array, _places(most + 1)))
    items = list(takewhile(len, places))
    if len(items) > most:
        raise error(f"a list holds at most {most} items - at `{path}`")
    return items


def decode(item: bytes | Raw, shape: type[T], path: str = "$") -> T:
    """One clean item. `path` is where in the request it stands."""
    if len(item) > MAX_ITEM:
        raise TooLarge(f"the JSON is larger than {MAX_ITEM} bytes - at `{path}`")
    with _naming(path):
        return wire.decode_clean(item, shape)


@cache
def _places(count: int) -> type[Struct]:
    """A struct read from an array skips what it has no field for, where a list would hold millions."""
    fields: list[Any] = [(f"item{number}", Raw, Raw()) for number in range(count)]
    return msgspec.defstruct("Items", fields, array_like=True)


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        if path == "$":
            raise
        problem, _, inside = str(error).partition(" - at `$")
        raise Invalid(f"{problem} - at `{path}{inside or '`'}") from None
