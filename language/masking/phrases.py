"""Cuts a stretch of prose into words, keeping the punctuation between them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from language.masking.vocabulary import GRAMMAR, WORDS

QUOTED = re.compile(
    r"""\\"([^"\n]{0,4096}?)\\"|"((?:[^"\\\n]|\\.){0,4096}+)"|'([^'\n]{0,4096}+)'|`([^`\n]{1,4096}+)`"""
    r"|[“‘«„「]([^”’»“」\n]{1,256}+)[”’»“」]"
)
LONGEST_WORD = 256  # a longer one is read in pieces, so that no rule reads far

_RUN = re.compile(rf"[^\s，。；]{{0,{LONGEST_WORD}}}+")
_NEXT_FIELD = re.compile(
    r"""[&;,]["']?[A-Za-z]\w{0,30}["']?[=:]|;[A-Z][a-z]+$"""
)  # in a URL, a connection string or minified code
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_WORD = re.compile(
    rf"(?:(?<!\w)(?:{QUOTED.pattern}|\*\*?([^\s*]{{1,256}}+)\*\*?)(?!\w)|\(?(?P<bare>[^\s，。；]{{1,{LONGEST_WORD}}}+))"
)
_GAP = re.compile(r"[.,;:!?…)，。；]*+\s*+")
_LONGEST_PASSPHRASE = 24  # words
_SHORTEST_SEED = 12


class Word(NamedTuple):
    start: int
    end: int
    text: str
    low: str
    quoted: bool
    then: str  # the punctuation or line break after it

    @property
    def ends_sentence(self) -> bool:
        return bool(self.then.strip(",;:"))


def bare_end(text: str, start: int) -> int:
    """Where a value without quotes ends. A last "!" is taken to be part of it."""
    run = _RUN.match(text, start)
    return start + len(_trimmed(_NEXT_FIELD.split(run[0], 1)[0])) if run else start


def words_in(text: str, start: int, end: int) -> list[Word]:
    """The words that start in this stretch."""
    found = []
    while (match := _WORD.search(text, start)) and match.start() < end:
        first, last = match.span(match.lastindex or 0)
        said, quoted = text[first:last], match["bare"] is None
        if not quoted:
            said = _trimmed(_NEXT_FIELD.split(said, 1)[0])
            if said.rstrip("!").isalpha():
                said = said.rstrip("!")
            last = first + len(said)
        gap = _GAP.match(text, match.end())
        assert gap
        start = gap.end()
        then = ("" if quoted else text[last : match.end()].strip("\"'`*]}")[:3]) + gap[0].strip(" \t\xa0*")
        then = then.replace(")", "")
        found.append(Word(first, last, said, said.lower().replace("’", "'"), quoted, then))
    return found


def phrase(words: Sequence[Word], first: int) -> int:
    """Where a password that starts with this word ends: a passphrase runs up to the first word of grammar."""
    if words[first].quoted or not words[first].text.isalpha():
        return first + 1
    run = [words[first]]
    for word in words[first + 1 : first + _LONGEST_PASSPHRASE]:
        if run[-1].then or not word.text.isalnum():
            break
        run.append(word)
    # A wallet's seed is drawn from a dictionary, so a few of its words are plain ones.
    if len(run) >= _SHORTEST_SEED and 5 * sum(word.low in GRAMMAR for word in run) <= len(run):
        return first + len(run)
    return first + next((n for n, word in enumerate(run) if n and word.low in GRAMMAR), len(run))


def before(words: Sequence[Word], position: int) -> int:
    """The position of the word before this one, passing over "now" and the like; -1 if there is none."""
    position -= 1
    while position >= 0 and words[position].low in WORDS["filler"]:
        position -= 1
    return position


def _trimmed(run: str) -> str:
    for _ in range(8):
        last = run[-1:]
        is_unopened = last in _CLOSERS and _CLOSERS[last] not in run
        if not last or not (last in ".,;:?…\"'`\\" or is_unopened or run.endswith("**")):
            break
        run = run.removesuffix("**") if last == "*" else run[:-1]
    return run
