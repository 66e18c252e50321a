"""Text to keywords."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

from memory.ranking.vocabulary import BASE_FORMS, FUNCTION_CHARACTERS, FUNCTION_WORDS

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts whose words are not set apart by spaces.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
# `\w` leaves out the vowel signs of Indic scripts, which would cut their words apart.
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_CLITICS = re.compile(r"['’](?:s|d|m|ll|re|ve)\b|\b[a-z]{1,6}n['’]t\b", re.IGNORECASE)
_ACRONYMS = re.compile(r"\b(?:IT|US|LA|WHO|ES?T)\b")  # function words, but for their capitals
_LONGEST_WORD = 64
_LONG_STEM = 7

_stem = Stemmer.Stemmer("english", 0).stemWord


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """The folded words of a text; a run of an unspaced script counts as one."""
    if text.isascii():
        return text.lower().encode().translate(_ASCII_WORDS).decode().split()
    return _WORD.findall(fold(text))


def terms(text: str) -> set[str]:
    """The keywords of a text: stems without function words, and n-grams for unspaced scripts."""
    if "'" in text or "’" in text:
        text = _CLITICS.sub(" ", text)
    found = {acronym.lower() for acronym in _ACRONYMS.findall(text)}
    for word in words(text):
        found.update(_short_word_terms(word) if len(word) <= _LONGEST_WORD else _word_terms(word))
    return found


def _word_terms(word: str) -> tuple[str, ...]:
    if word in FUNCTION_WORDS:
        return ()
    if _IS_UNSPACED(word):
        return _grams(word)
    stem: str = _stem(BASE_FORMS.get(word, word[:_LONGEST_WORD]))
    # The stemmer leaves "allergy" as "allergi", apart from "allergic". Short words must stay: "party", "part".
    return (stem.removesuffix("i") if len(stem) >= _LONG_STEM else stem,)


_short_word_terms = lru_cache(maxsize=50_000)(_word_terms)


def _grams(run: str) -> tuple[str, ...]:
    if run[0] < "\u3000":  # an alphabet, where two letters say too little
        return tuple(run[start : start + 3] for start in range(max(1, len(run) - 2)))
    grams = []
    for part in FUNCTION_CHARACTERS.split(run):
        grams += [part[start : start + 2] for start in range(len(part) - 1)]
        grams += [character for character in part if character >= "\u3400"]
    return tuple(grams)
