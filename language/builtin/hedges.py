"""Recognises words that are said without being asserted: conditions, wishes, quotes and jokes."""

import re

from language.builtin.vocabulary import WORDS
from language.words import whole_words

_CONDITION = re.compile(
    r" (?:when(?:ever)? (?!i |we )|if(?! you (?:need|want|ever|have)| anyone | that helps)|unless"
    r"|hypothetically|supposedly|allegedly|according to|not true"
    r"|yeah right|for example|in (?:my|the|a) (?:dream|story|novel|game))\b"
)
_CONDITIONAL_OPENINGS = ("when ", "once ", "say ", "e.g", ">", '"', "'")
_DOUBTS = WORDS["doubts"]
_JOKE = re.compile(r"kidding|joking|role-?play| j/?k\b| /s$")
# "[3/4, 10:15] Bo: hi", "Bo: I moved", or Slack's "Bo  10:15 AM" on a line of its own.
_COPIED_LINE = re.compile(
    r"\d\d?:\d\d(?::\d\d)?\W?(?:[ap]m)?(?:\]| -) [^:\n]{1,40}: "
    r"|^[^\n]{1,40}?(?:  |, \[|\n| \[| — )[^\n]{0,20}?\d\d?:\d\d\W?(?:[ap]m)?\]?$"
    r"|(?:^|[.!?] |: )(?!update|fyi|btw|ps|note|reminder|correction|remember|also|news)"
    r"[\w.'@+-]{1,20}(?: [\w.'-]{1,20})?(?<! news)(?<! update): ",
    re.I | re.M,
)
_BEFORE_PASTED = re.compile(r"[:?][ \t]*\r?\n|^(?:dear|to whom) .{0,40}\n", re.I | re.M)
_INTRODUCES_QUOTE = re.compile(
    r"\b(?:said|says|wrote|writes|translate|example|draft|template|story|quote|proofread|rewrite|email|message)\b"
    r"[^:]{0,40}:$|forwarded message|```",
    re.I,
)


def is_not_meant(message: str) -> bool:
    """Whether the message is a joke, or holds lines that were copied from a chat."""
    return bool(_JOKE.search(message.lower()) or (":" in message and _COPIED_LINE.search(message)))


def own_part(message: str) -> int:
    """How many characters come before pasted text, which follows a line that ends in a colon or a question."""
    pasted = _BEFORE_PASTED.search(message)
    return pasted.end() if pasted else len(message)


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
