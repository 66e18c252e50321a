"""The word lists of masking, and the two classes of word that are never a secret."""

import re

from language.wordlists import word_lists

WORDS = word_lists(__package__)

GRAMMAR = frozenset().union(
    *(
        WORDS[name]
        for name in (
            "common",
            "conjunction",
            "determiner",
            "filler",
            "link",
            "negation",
            "preposition",
            "pronoun",
        )
    )
)
"""Words that only hold a sentence together."""

PLAIN = GRAMMAR.union(*(WORDS[name] for name in ("description", "change", "use", "give", "failure")))
"""Those, and the words in which people talk about secrets."""

_DESCRIPTIVE = re.compile(r"[a-z-]{3,}(?:(?<!e)ed|ing|ly|[ai]ble|ous|ive|ful|less|ical|'s)")


def is_plain(word: str) -> bool:
    """Whether a word in lower case says something about a secret: "expired", "somewhere", "Dana's"."""
    return word in PLAIN or _DESCRIPTIVE.fullmatch(word) is not None
