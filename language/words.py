"""The one tokeniser: cuts text into words without case or accents, in any script."""

import re
import unicodedata

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
"""Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts whose words cannot be cut out at spaces."""

# `\w` leaves out the vowel signs of Indic scripts, which would cut their words apart.
_WORD = re.compile(rf"[{UNSPACED}]+|(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u200b-\u200d\ufe0f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ASCII_WORDS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_APOSTROPHES = str.maketrans("", "", "'’‘`")


def words(text: str) -> list[str]:
    """The folded words of a text. An apostrophe ends a word, and a run of an unspaced script is one word."""
    if text.isascii():
        return text.lower().encode().translate(_ASCII_WORDS).decode().split()
    return _WORD.findall(folded(text))


def whole_words(text: str) -> list[str]:
    """Like `words`, but a contraction is one word, so that "That's" matches "thats"."""
    return words(text.translate(_APOSTROPHES))


def folded(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def is_unspaced(word: str) -> bool:
    return _UNSPACED.match(word) is not None


def lowered(text: str) -> str:
    """Lower case of the same length. A long choice of words is matched far faster on it than with `re.I`."""
    return text.replace("İ", "I").lower()
