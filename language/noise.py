"""The filter: tells turns that state nothing from turns worth extracting."""

import re

from memory.drafts import Turn

_WORD = re.compile(r"\w+")
_FILLER = frozenset({"lol", "ok", "okay", "hi", "hello", "hey", "thanks", "bye", "haha", "yes", "no"})


def is_question(text: str) -> bool:
    """Whether the text ends by asking something."""
    return text.rstrip().endswith(("?", "？", "؟"))


def noise_reason(turn: Turn) -> str | None:
    """Why the turn holds nothing to remember, or None to keep it."""
    if all(word in _FILLER for word in _WORD.findall(turn.text.casefold())):
        return "small talk"
    return "question" if is_question(turn.text) and ". " not in turn.text else None
