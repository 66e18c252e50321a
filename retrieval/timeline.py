"""The order of a chat's messages, so that a turn can be read with the turns around it."""

import re
from array import array
from bisect import bisect_left

from factbus.models import Fact

NONE = 0
"""The number that stands for no message."""

PAUSE = 3600
"""Messages more seconds apart than this are not one conversation."""

_DIGITS = re.compile(r"([0-9]+)")

Position = tuple[str, float, str]


class Timeline:
    """Numbers the messages behind facts, and links each to the one before and after it."""

    __slots__ = ("_facts", "_numbers", "_positions", "after", "before")

    def __init__(self) -> None:
        self._positions: list[Position] = []  # sorted, with `_numbers` beside it
        self._numbers = array("i")
        self._facts = array("i", [0])  # like `before` and `after`, by a message's number
        self.before = array("i", [NONE])
        self.after = array("i", [NONE])

    def add(self, fact: Fact) -> int:
        """The number of the fact's message."""
        position = _position(fact)
        place = bisect_left(self._positions, position)
        if place == len(self._positions) or self._positions[place] != position:
            self._positions.insert(place, position)
            self._numbers.insert(place, len(self._facts))
            self._facts.append(0)
            self.before.append(NONE)
            self.after.append(NONE)
            self._link(place)
            self._link(place + 1)
        self._facts[self._numbers[place]] += 1
        return self._numbers[place]

    def remove(self, fact: Fact) -> None:
        place = bisect_left(self._positions, _position(fact))
        self._facts[self._numbers[place]] -= 1
        if not self._facts[self._numbers[place]]:
            del self._positions[place], self._numbers[place]
            self._link(place)

    def _link(self, place: int) -> None:
        """Join the message at `place` to the one before it, or part them."""
        first = self._numbers[place - 1] if place else NONE
        second = self._numbers[place] if place < len(self._numbers) else NONE
        joined = first and second and _follows(self._positions[place - 1], self._positions[place])
        self.after[first] = second if joined else NONE
        self.before[second] = first if joined else NONE


def _position(fact: Fact) -> Position:
    if not fact.messages or not fact.channel:
        return "", fact.at.timestamp(), fact.slot
    # Exports give many messages one time. Their ids then tell the order, with "9" before "10".
    return fact.channel, fact.at.timestamp(), _DIGITS.sub(_sortable, fact.messages[-1])


def _sortable(digits: re.Match[str]) -> str:
    return chr(len(digits[0])) + digits[0]


def _follows(first: Position, second: Position) -> bool:
    return bool(first[0]) and first[0] == second[0] and second[1] - first[1] <= PAUSE
