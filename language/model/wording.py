"""Compares what a model wrote with what was said, ignoring case, accents, punctuation and endings."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from os.path import commonprefix

from language.words import is_unspaced, words

_NUMBER = re.compile(r"\d+")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_CLOCK = re.compile(r"\b(\d\d?):(\d\d)(?::00)?\b")
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(number) for number, word in enumerate(_COUNTING.split())}
_JOINERS = frozenset({"a", "an", "the", "and", "at", "in", "on", "of", "to", "s", "am", "is", "i", "my"})
_LONG_NUMBER = 7


@lru_cache(maxsize=64)  # one proposal's few texts are each asked about many times
def parts(text: str) -> tuple[str, ...]:
    """The words of a text, with each number on its own, so that "3pm" holds "3"."""
    return tuple(words(_NUMBER.sub(r" \g<0> ", _THOUSANDS.sub("", text))))


def squash(text: str) -> str:
    return "".join(parts(text))


class Wording:
    """A text that is asked which words it holds."""

    def __init__(self, text: str) -> None:
        found = parts(text)
        self._squashed = "".join(found)
        self._words = set(found)
        self._words.update(map(_NUMBERS.__getitem__, _NUMBERS.keys() & self._words))
        if "0" in text:
            self._words.update(word.lstrip("0") for word in found if word.startswith("0"))

    @cached_property
    def _by_start(self) -> dict[str, list[str]]:
        by_start = defaultdict(list)
        for word in self._words:
            by_start[word[:3]].append(word)
        return by_start

    def supports(self, phrase: str) -> bool:
        """Whether every word and number of the phrase is here."""
        squashed = squash(phrase)
        if len(squashed) >= _LONG_NUMBER and squashed.isdecimal():
            return squashed in self._squashed  # a phone number, however it is grouped
        return bool(squashed) and not self.missing(phrase)

    def missing(self, phrase: str) -> list[str]:
        found = parts(_CLOCK.sub(self._as_said, phrase) if ":" in phrase else phrase)
        if self._words.issuperset(found):
            return []
        telling = [word for word in found if word not in _JOINERS] or found
        return [word for word in telling if not self.has(word)]

    def _as_said(self, clock: re.Match[str]) -> str:
        """Turns 15:00 back into the 3 of "3pm"."""
        hour, minute = int(clock[1]), clock[2]
        if str(hour) not in self._words and hour > 12:
            hour -= 12
        return str(hour) if minute == "00" else f"{hour} {minute}"

    def has(self, word: str) -> bool:
        if word in self._words or _NUMBERS.get(word) in self._words:
            return True
        if word.isdecimal():
            return word.lstrip("0") in self._words
        if is_unspaced(word):
            return word in self._squashed
        return any(_same_stem(word, other) for other in self._by_start.get(word[:3], ()))


def _same_stem(one: str, other: str) -> bool:
    shared = len(commonprefix([one, other]))  # noqa: RUF071
    short, long = sorted((len(one), len(other)))
    return shared >= max(3, long - 3) and (shared == short or shared >= max(4, short - 1))
