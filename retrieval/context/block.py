"""Writes the block: quoted lines under day headings, within a budget of tokens."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from factbus.models import Context, Fact, Turn
from language.blocks import CLOSE, HEADING, OPEN, STANDING
from language.tokens import estimate_tokens
from memory.zones import has_zone
from retrieval.items import Item
from retrieval.timeline import order

SHORTEST_LINE = 7  # tokens; with less room than this, no line is worth trying
_LONGEST_NAME = 40
_SHORTEST_CUT = 20  # characters; a line cut shorter than this says nothing
# What could open or close a tag, reorder text or hide it. Line breaks are turned into spaces.
_UNSAFE = re.compile(
    r"<(?=[|!?]|\s*/|\s*[^\W\d][^<>]*>|\s*factbus)"
    "|[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]",
    re.IGNORECASE,
)
_NOT_IN_NAME = re.compile(r"[^\w .'@#&+-]+")


class Line(NamedTuple):
    item: Item
    text: str
    remark: str = ""  # ours, such as the date that "tomorrow" meant


class _Written(NamedTuple):
    order: tuple[float, str, str]
    heading: str
    text: str


class Block:
    """Lines are added best first. `today` is left out of a block that must stay the same from day to day."""

    def __init__(self, budget: int, today: datetime | None) -> None:
        self._today = today
        self._top = f"{OPEN}\n{HEADING}{f' Today is {today:%a %Y-%m-%d}.' if today else ''}\n"
        self.room = budget - estimate_tokens(self._top + CLOSE)
        self._lines: list[_Written] = []
        self._shown: dict[str, Item] = {}

    def __contains__(self, item: Item) -> bool:
        return item.id in self._shown

    def add(self, lines: Iterable[Line], *, dated: bool = True, leave: int = 0) -> bool:
        """Add all of these lines if `leave` tokens are then left, and otherwise none."""
        written, room, shown = self._lines.copy(), self.room, {}
        for line in lines:
            if line.item.id not in self._shown and line.item.id not in shown:
                shown[line.item.id] = line.item
                room -= _insert(written, self._write(line, dated))
                if room < leave:
                    return False
        self._lines, self.room = written, room
        self._shown |= shown
        return True

    def add_cut(self, lines: list[Line], *, dated: bool = True) -> bool:
        """Add these lines, shortened as far as it takes."""
        length = max(len(line.text) for line in lines)
        while not self.add((_cut(line, length) for line in lines), dated=dated):
            if (length := length * 3 // 4) < _SHORTEST_CUT:
                return False
        return True

    def context(self, ranks: dict[str, int]) -> Context:
        """`ranks` puts the best items first; those that it lacks follow in the order added."""
        if not self._lines:
            return Context("", [])
        parts, heading = [self._top], ""
        for line in self._lines:
            parts += [line.heading] * (line.heading != heading) + [line.text]
            heading = line.heading
        shown = [
            item.shown
            for item in sorted(self._shown.values(), key=lambda item: ranks.get(item.id, len(ranks)))
        ]
        facts, turns = (
            [one for one in shown if isinstance(one, Fact)],
            [one for one in shown if isinstance(one, Turn)],
        )
        return Context("".join(parts) + CLOSE, facts, turns)

    def _write(self, line: Line, dated: bool) -> _Written:
        item, at = line.item, line.item.at
        who = "(assistant)" if item.sort == "assistant" else _name(item.speaker or "")
        if not item.chat and item.fact:
            who = f"(saved by {_name(item.fact.source)})"
        label = " ".join(filter(None, [who, line.remark and f"({line.remark})"]))
        quoted = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", " ".join(line.text.split()))
        text = f'- {label}: "{quoted}"\n' if label else f'- "{quoted}"\n'
        seconds, message = order(item)
        if not dated:
            return _Written((seconds - _BEFORE_ALL, message, item.id), f"{STANDING}\n", text)
        local = at if has_zone(at) or self._today is None else at.astimezone(self._today.tzinfo)
        where = f"{_name(item.shown.channel or 'shared')}{' group' if item.shown.group else ''}"
        return _Written((seconds, message, item.id), f"{local:%a %Y-%m-%d} {where}:\n", text)


_BEFORE_ALL = 1e12  # seconds; it puts the standing lines first, and keeps their order


def _insert(lines: list[_Written], line: _Written) -> int:
    """Put the line in its place, and return what it costs with the headings that it brings."""
    place = bisect_left(lines, line)
    before = lines[place - 1].heading if place else ""
    after = lines[place].heading if place < len(lines) else ""
    lines.insert(place, line)
    if line.heading in (before, after):
        return estimate_tokens(line.text)
    # Between two lines under one heading, that heading has to be repeated.
    return sum(map(estimate_tokens, [line.text, line.heading, after if after == before else ""]))


def _cut(line: Line, length: int) -> Line:
    return line if len(line.text) <= length else line._replace(text=f"{line.text[:length]}…")


def _name(name: str) -> str:
    """Without anything that could pass for a label or a heading of ours."""
    return " ".join(_NOT_IN_NAME.sub(" ", name[:_LONGEST_NAME]).split()) or ("?" if name else "")
