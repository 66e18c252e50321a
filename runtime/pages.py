"""Pages and batches are bounded in bytes as well as in count, since one item can be 400 KB or 400 bytes."""

from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import msgspec

T = TypeVar("T")

PAGE_BYTES = 2 * 2**20
"""A page ends with the item that reaches this size, so it always has room for one."""


class Page(NamedTuple, Generic[T]):
    items: list[T]
    more: bool  # something was left out


def json_size(item: object) -> int:
    return len(msgspec.json.encode(item))


def first_page(items: Sequence[T], size: Callable[[T], int] = json_size) -> Page[T]:
    page = next(split(items, size), [])
    return Page(page, len(page) < len(items))


def split(items: Iterable[T], size: Callable[[T], int] = json_size) -> Iterator[list[T]]:
    page: list[T] = []
    used = 0
    for item in items:
        page.append(item)
        if (used := used + size(item)) >= PAGE_BYTES:
            yield page
            page, used = [], 0
    if page:
        yield page


async def read_up_to(chunks: AsyncIterable[bytes], size: int) -> bytes:
    """A reply from outside, which is left unread once it has passed `size`."""
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > size:
            break
    return bytes(body)
