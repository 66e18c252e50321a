"""Text to keywords."""

import re
from collections.abc import Iterable
from functools import lru_cache
from zlib import crc32

import Stemmer

from language.wordlists import word_lists
from language.words import is_unspaced, words

_WORDS = word_lists(__package__)
FUNCTION_WORDS = _WORDS["english"] | _WORDS["other_languages"]
_FUNCTION_CHARACTERS = re.compile("|".join(sorted(_WORDS["function_characters"], key=len, reverse=True)))
_BASE_FORMS = {form: forms.split("/")[0] for forms in _WORDS["irregular_forms"] for form in forms.split("/")}

_CLITICS = re.compile(r"['’](?:s|d|m|ll|re|ve)\b|\b[a-z]{1,6}n['’]t\b", re.IGNORECASE)
_ACRONYMS = re.compile(r"\b(?:IT|US|LA|WHO|ES?T)\b")  # function words, but for their capitals
_LONGEST_WORD = 64
_LONG_STEM = 7

_stem = Stemmer.Stemmer("english", 0).stemWord


def keywords(text: str) -> set[str]:
    """The keywords of a text: stems without function words, and n-grams for unspaced scripts."""
    if "'" in text or "’" in text:
        text = _CLITICS.sub(" ", text)
    found = {acronym.lower() for acronym in _ACRONYMS.findall(text)}
    for word in set(words(text)):
        found.update(_short_word_terms(word) if len(word) <= _LONGEST_WORD else _word_terms(word))
    return found


def is_english(text: str) -> bool:
    """By its small words, or for want of any, by its letters."""
    found = set(words(text))
    english, other = (len(found & _WORDS[name]) for name in ("english", "other_languages"))
    return english > other or (not other and text.isascii())


def _word_terms(word: str) -> tuple[str, ...]:
    if word in FUNCTION_WORDS:
        return ()
    if is_unspaced(word):
        return _grams(word)
    stem: str = _stem(_BASE_FORMS.get(word, word[:_LONGEST_WORD]))
    # The stemmer leaves "allergy" as "allergi", apart from "allergic". Short words must stay: "party", "part".
    return (stem.removesuffix("i") if len(stem) >= _LONG_STEM else stem,)


_short_word_terms = lru_cache(maxsize=50_000)(_word_terms)


def _grams(run: str) -> tuple[str, ...]:
    if run[0] < "\u3000":  # an alphabet, where two letters say too little
        return tuple(run[start : start + 3] for start in range(max(1, len(run) - 2)))
    grams = []
    for part in _FUNCTION_CHARACTERS.split(run):
        grams += [part[start : start + 2] for start in range(len(part) - 1)]
        grams += [character for character in part if character >= "\u3400"]
    return tuple(grams)


def hashed(found: Iterable[str]) -> list[int]:
    """Keywords as 31-bit numbers, which can be compared without being stored."""
    return sorted({crc32(keyword.encode()) >> 1 for keyword in found})
