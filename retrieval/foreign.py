"""Stand-in vectors for text that an English embedding model cannot read."""

from collections.abc import Callable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from language.keywords import keywords
from language.wordlists import word_lists
from language.words import words

_ENGLISH = word_lists("language")["english"]
_OTHER_LANGUAGES = word_lists("language")["other_languages"]

_LAST_LATIN = "\u024f"
_SHARED = frozenset({"a", "am", "an", "as", "do", "i", "im", "in", "me", "no", "on", "so", "to", "was"})
_SPREAD = np.array([0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35, 0x27D4EB2F], np.uint32)  # odd multipliers


def is_foreign(text: str, count_tokens: Callable[[str], int]) -> bool:
    """Whether the text is not English, by its script, its small words or how it breaks into tokens."""
    found = [word for word in words(text) if not any(map(str.isdigit, word))]
    english = sum(word in _ENGLISH and word not in _SHARED for word in found)
    other = sum(word in _OTHER_LANGUAGES or word[0] > _LAST_LATIN for word in found)
    if english:
        return other > english + 1
    if any(word[0] > _LAST_LATIN for word in found):
        return True
    # English words are mostly one token each. Names are not, so they are left out.
    plain = [word for word in text.split() if word[0].islower() and word.rstrip(".,?!").isalpha()]
    pieces = count_tokens(" ".join(word.rstrip(".,?!") for word in plain))
    if other:
        return pieces >= 1.3 * len(plain) > 0 or other > 1
    return len(plain) >= 2 and pieces >= 2 * len(plain) and (len(plain) > 3 or not text.isascii())


def spelling_vector(text: str, size: int) -> NDArray[np.float32]:
    """Near the vectors of texts that share its words or parts of them, and far from all others."""
    grams = [term[start : start + 4] for term in keywords(text) for start in range(max(1, len(term) - 3))]
    hashes = np.array([crc32(gram.encode()) for gram in grams or [text]], np.uint32)
    # Several places for each part, so that one chance collision counts for little.
    mixed = np.outer(hashes, _SPREAD).ravel() >> 8
    return np.bincount((mixed >> 1) % size, (mixed & 1) * 2.0 - 1, size).astype(np.float32)
