"""Cuts text into sentences and folded words, in any script."""

import re
import unicodedata

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese, which put no space between words."""

_END = re.compile(
    r"[.!?…。！？؟।\n]"  # with one class in front, the search skips to it
    r"""(?:(?<=[.!?…])["'”’)]?\s+|(?<![.!?…])[。！？」”\s]*|(?<=[?!])(?=[A-ZÄÖÜ][a-zäöü]))"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:mrs?|ms|dr|prof|st|mt|vs|approx|apt|ext|e\.g|i\.e|jan|feb|aug|sept?|oct|nov|dec)"
    r"|(?-i:(?<![\w.'’])[A-HJ-Z]))$",
    re.I,
)
# `\w` leaves out the vowel signs of Indic scripts and Thai.
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0971-\u0e7f])+")
_ONLY_WORDS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_MARKS = re.compile("[\u0300-\u036f\u064b-\u0652\u200b-\u200d\ufe0f'’‘`]")


def sentences(text: str) -> list[str]:
    """The sentences of a text, each with its closing punctuation."""
    found = []
    start = 0
    for end in _END.finditer(text):
        stop = end.start()
        if end[0] == ". " and _continues(text, stop):
            continue
        found.append(text[start : end.end()].strip())
        start = end.end()
    found.append(text[start:].strip())
    return [sentence for sentence in found if sentence]


def _continues(text: str, stop: int) -> bool:
    if text[max(0, stop - 3) : stop] in ("a.m", "p.m"):
        return text[stop + 2 : stop + 3].islower()
    return _ABBREVIATION.search(text, max(0, stop - 6), stop) is not None


def words(text: str) -> list[str]:
    """The words of a text without case, accents or apostrophes, so that "That's" is "thats"."""
    if text.isascii():
        return text.lower().encode().translate(_ONLY_WORDS, b"'").decode().split()
    plain = _MARKS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _WORD.findall(unicodedata.normalize("NFC", plain))


def lowered(text: str) -> str:
    """Lower case of the same length. A long choice of words is matched far faster on it than with `re.I`."""
    return text.replace("İ", "I").lower()


def word_set(text: str) -> frozenset[str]:
    """A word list, written with spaces between its entries and `_` inside a phrase."""
    return frozenset(entry.replace("_", " ") for entry in text.split())
