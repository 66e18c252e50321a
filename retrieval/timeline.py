"""The order of a chat's messages, so that one can be read with those around it."""

import re
from array import array
from bisect import bisect_left

from retrieval.items import Item

NONE = 0
"""The number that stands for no message."""

_DIGITS = re.compile(r"([0-9]+)")

Position = tuple[str, float, str]


class Timeline:
    """Numbers the messages behind items, and links each to the one before and after it in its chat."""

    __slots__ = ("_items", "_numbers", "_positions", "after", "before", "times")

    def __init__(self) -> None:
        self._positions: list[Position] = []  # sorted, with `_numbers` beside it
        self._numbers = array("i")
        self._items = array("i", [0])  # like the three below, by a message's number
        self.before = array("i", [NONE])
        self.after = array("i", [NONE])
        self.times = array("d", [0])

    def add(self, item: Item) -> int:
        """The number of the item's message."""
        position = _position(item)
        place = bisect_left(self._positions, position)
        if place == len(self._positions) or self._positions[place] != position:
            self._positions.insert(place, position)
            self._numbers.insert(place, len(self._items))
            self._items.append(0)
            self.before.append(NONE)
            self.after.append(NONE)
            self.times.append(position[1])
            self._link(place)
            self._link(place + 1)
        self._items[self._numbers[place]] += 1
        return self._numbers[place]

    def remove(self, item: Item) -> None:
        place = bisect_left(self._positions, _position(item))
        self._items[self._numbers[place]] -= 1
        if not self._items[self._numbers[place]]:
            del self._positions[place], self._numbers[place]
            self._link(place)

    def _link(self, place: int) -> None:
        """Join the message at `place` to the one before it, or part them."""
        first = self._numbers[place - 1] if place else NONE
        second = self._numbers[place] if place < len(self._numbers) else NONE
        joined = first and second and self._positions[place - 1][0] == self._positions[place][0] != ""
        self.after[first] = second if joined else NONE
        self.before[second] = first if joined else NONE


def order(item: Item) -> tuple[float, str]:
    # Exports give many messages one time. Their ids then tell the order, with "9" before "10".
    return item.at.timestamp(), _DIGITS.sub(_sortable, item.message_id)


def _position(item: Item) -> Position:
    return (chat, *order(item)) if (chat := item.chat) else ("", item.at.timestamp(), item.id)


def _sortable(digits: re.Match[str]) -> str:
    return chr(len(digits[0])) + digits[0]
