"""Tags each word of a text with the part that it can play in a date."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple

from language.keywords import FUNCTION_WORDS, keywords
from language.wordlists import variants, word_lists
from language.words import UNSPACED, folded

LANGUAGES = ("zh", "it", "fr", "de", "pt", "es", "en")  # of two meanings of a word, the later language's wins
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_TOKEN = re.compile(
    r"(?P<I>\d{4}-\d\d-\d\d)"
    r"|(?P<c>\d\d?(?:[:h]\d\d|(?:\.\d\d)? ?[ap]m\b|h\b| uhr|点))"
    r"|(?P<F>(?<![\d./])\d\d?(?:/\d\d?(?:/\d{4}|/\d\d)?(?![\d/])|\.\d\d?\.(?:\d{4})?(?!\d)))"
    r"|(?P<x>\w*\d[.,]\d\w*|[a-z]+\d\w*)"
    rf"|\d+|[{UNSPACED}]|[^\W\d_{UNSPACED}]+|[-–,(/&]"
)
_SIGNS = {"-": "t", "–": "t", ",": ",", "(": "(", "/": "&", "&": "&"}
_LONGEST_PHRASE = 5


class Word(NamedTuple):
    """`tag` is one character, so that a date is a pattern over a string of tags.

    M month, W weekday, w doubtful weekday, P weekday in the plural, p part of a day in the plural,
    R day relative to today,
    D K E O the units day, week, weekend and month, + next, - last, = this, * every,
    N number of a day, n other count, y year, I ISO date, F date in figures, c time of day,
    d before a day, o after one, f of, t until, & and, i in, a ago, m within a month,
    s other function word, x anything else.
    """

    tag: str
    value: int
    text: str


def tagged(text: str) -> list[Word]:
    """The words of a text, or none if it cannot hold a date."""
    tokens = [(match[0], match.lastgroup) for match in _TOKEN.finditer(folded(text))]
    texts, (phrases, starts, anchors) = [token for token, _ in tokens], _vocabulary()
    if anchors.isdisjoint(texts) and not any(
        kind in ("I", "F") or token.isdecimal() for token, kind in tokens
    ):
        return []
    found, start = [], 0
    while start < len(tokens):
        token, kind = tokens[start]
        lengths = range(_LONGEST_PHRASE, 0, -1) if token in starts else ()
        phrase = next(filter(phrases.__contains__, (tuple(texts[start : start + n]) for n in lengths)), None)
        found.append(Word(*phrases[phrase], " ".join(phrase)) if phrase else _unlisted(token, kind))
        start += len(phrase) if phrase else 1
    return found


def date_keywords(text: str) -> set[str]:
    """The keywords that the text has for naming days."""
    return keywords(" ".join(word.text for word in tagged(text) if word.tag not in "xsn"))


def _unlisted(token: str, kind: str | None) -> Word:
    if kind or token in _SIGNS:
        return Word(kind or _SIGNS[token], 0, token)
    if token.isdecimal() and len(token) <= 4:
        number = int(token)
        return Word("N" if 1 <= number <= 31 else "y" if 1900 <= number < 2200 else "x", number, token)
    return Word("s" if token in FUNCTION_WORDS else "x", 0, token)


@cache
def _vocabulary() -> tuple[dict[tuple[str, ...], tuple[str, int]], frozenset[str], frozenset[str]]:
    """Each phrase's tag and value; the words that start a phrase; and those that start a date's main word."""
    phrases = {
        tuple(match[0] for match in _TOKEN.finditer(folded(phrase))): (tag, value)
        for phrase, tag, value in (*_from_locales(), *_from_lists())
    }
    anchors = frozenset(phrase[0] for phrase, (tag, _) in phrases.items() if tag in "MWwPRDKEO")
    return phrases, frozenset(phrase[0] for phrase in phrases), anchors


def _from_locales() -> Iterator[tuple[str, str, int]]:
    for language in LANGUAGES:
        locale = import_module(f"dateparser.data.date_translation_data.{language}").info
        # Short forms such as "out", "so" and "ago" are everyday words in some other language.
        shortest = {"zh": 1, "en": 3}.get(language, 5)
        for number, name in enumerate(MONTHS, 1):
            longest = max(locale[name], key=len)
            yield from (
                (word, "M", number) for word in locale[name] if len(word) >= shortest or word == longest
            )
        for number, name in enumerate(WEEKDAYS):
            for word in (word for word in locale[name] if len(word) >= shortest):
                yield word, "W", number
                if len(word) > 4 and not word.endswith("s"):
                    yield f"{word}s", "P", number
        for unit, tag in (("day", "D"), ("week", "K"), ("month", "O")):
            yield from ((word, tag, 0) for word in locale[unit] if len(word) >= min(shortest, 3))
        for meaning, words in locale["relative-type"].items():
            if days := re.fullmatch(r"(in )?(\d) day(?: ago)?", meaning):
                yield from ((word, "R", int(days[2]) * (1 if days[1] else -1)) for word in words)
        yield from ((word, "a", 0) for word in locale["ago"] if word != "before")
        yield from ((word, "i", 0) for word in locale["in"] if word not in ("after", "après"))


def _from_lists() -> Iterator[tuple[str, str, int]]:
    lists = word_lists(__package__)
    tags = {
        "next": "+",
        "last": "-",
        "this": "=",
        "every": "*",
        "weekend": "E",
        "day_before": "d",
        "day_after": "o",
    }
    tags |= {"of": "f", "until": "t", "and": "&", "within": "m", "no_date": "x", "parts_of_days": "p"}
    counts = variants(__package__, "counts")
    numbers = list(dict.fromkeys(counts.values()))
    yield from ((word, "n", numbers.index(first) + 1) for word, first in counts.items())
    for name, tag in tags.items():
        yield from ((word, tag, 0) for word in lists[name])
    for name, days in (("yesterday", -1), ("today", 0), ("tomorrow", 1), ("after_tomorrow", 2)):
        yield from ((word, "R", days) for word in lists[name])
    for name, tag in (("doubtful", "w"), ("short_weekdays", "W")):
        yield from ((word, tag, [day[:3] for day in WEEKDAYS].index(word[:3])) for word in lists[name])
