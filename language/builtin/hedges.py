"""Recognises words that are said without being asserted: conditions, wishes, quotes and jokes."""

import re

from language.builtin.vocabulary import WORDS
from language.words import whole_words

_CONDITION = re.compile(
    r" (?:if(?! you (?:need|want|ever|have)| anyone | that helps)|unless|hypothetically|supposedly"
    r"|allegedly|according to|not true"
    r"|yeah right|for example|in (?:my|the|a) (?:dream|story|novel|game))\b"
)
_CONDITIONAL_OPENINGS = ("when ", "once ", "say ", "e.g", ">", '"', "'")
_DOUBTS = WORDS["doubts"]
_JOKE = re.compile(r"kidding|joking|role-?play| j/?k\b| /s$")
_INTRODUCES_QUOTE = re.compile(
    r"\b(?:said|says|wrote|writes|translate|example|draft|template|story|quote|proofread|rewrite|email|message)\b"
    r"[^:]{0,40}:$|forwarded message|```",
    re.I,
)


def is_joke(message: str) -> bool:
    return _JOKE.search(message.lower()) is not None


def is_conditional(sentence: str) -> bool:
    """Whether no clause of the sentence is asserted."""
    lower = sentence.lower()
    return lower.startswith(_CONDITIONAL_OPENINGS) or _CONDITION.search(f" {lower}") is not None


def is_doubted(clause: str) -> bool:
    """Whether the clause, and with it the rest of its sentence, is reported, guessed or wished."""
    return not _DOUBTS.isdisjoint(whole_words(clause))


def introduces_quote(sentence: str) -> bool:
    """Whether the rest of the message is someone else's words."""
    may = sentence.endswith((":", "-")) or sentence.startswith("```")
    return may and _INTRODUCES_QUOTE.search(sentence) is not None
