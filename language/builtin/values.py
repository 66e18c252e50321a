"""Finds where a value starts and ends in the words after a verb."""

import re

from language.builtin.subjects import is_name
from language.builtin.vocabulary import WORDS
from language.cities import is_city
from language.dates import CALENDAR_WORDS

_TAIL = re.compile(
    r"[,;:!] | [(–—-]| (?:in|on|at|for|from|with|as|since|because|which|where|who|when|while|until|till|but|and|so"
    r"|now|last|this|next|recently|yesterday|today|near|after|if|back|to|about|over|full[- ]time|remotely"
    r"|(?:a|an|\d+|two|three|four|five|six|a few|a couple(?: of)?) (?:day|week|month|year)s?)\b"
)
_REASON = re.compile(
    r"[;:!] | [(–—-]|,? (?:because|since|as it|as they|due to|which|but|if|especially|so|please)\b"
)
_NAME_JOINTS = frozenset({"of", "de", "del", "da", "van", "von", "la", "upon", "am", "&"})
_SEPARATOR = re.compile(r",? (?:and|or|&|nor) |, ")
_PARTLY = re.compile(
    r"\b(?:during|weekends?|sometimes|part[- ]time|summers?|winters?|occasionally|temporarily|or|half|side"
    r"|in my (?:dreams?|head|mind)|at heart)\b|^ and ",
    re.I,
)
_LONGEST_NAME = 5
FUNCTION_WORDS, REMARKS = WORDS["function_words"], WORDS["remarks"]


def head(rest: str) -> str:
    """The first phrase: "a nurse", of "a nurse at the clinic"."""
    return _TAIL.split(rest, maxsplit=1)[0]


def before_reason(rest: str) -> str:
    """All but a closing reason or aside: "tea with milk", of "tea with milk because it is mild"."""
    return _REASON.split(rest, maxsplit=1)[0]


def name(rest: str, any_case: bool = False) -> str | None:
    """The proper name with which `rest` starts. With `any_case`, bare lower-case words count as one."""
    rest = rest.removeprefix("the ") if rest[4:5].isupper() else rest
    said = head(rest).split()
    length = 0
    for place, word in enumerate(said):
        if is_name(word) and word[0].isalnum() and word != "I":
            length = place + 1
        elif not (length and word in _NAME_JOINTS):
            break
    if any_case and not length and len(said) <= 3 and not any(map(_is_common, said)):
        length = len(said)
    found = " ".join(said[:length])
    if not found or length > _LONGEST_NAME or found.isdigit() or said[0].lower() in CALENDAR_WORDS:
        return None
    # In "Tom's flat" and "Acme headquarters" the name only describes something else.
    return found if length == len(said) or said[length].endswith("ly") else None


def place(rest: str) -> str | None:
    """The place with which `rest` starts. A city is known in lower case too."""
    return head(rest) if is_city(head(rest)) else name(rest)


def is_nationality(word: str) -> bool:
    """Or a language or faith. Names such as Brian pass for one too, and are then kept as notes."""
    return (
        word.lower() in WORDS["languages"]
        or re.fullmatch(r"[A-Z]\w{2,}(?:[iacy]an|ese|ish|ic|i)", word) is not None
    )


def is_partial(rest: str, value: str) -> bool:
    """Whether what follows a value makes it one of several: "Oslo in the summer", "Oslo and Rome"."""
    return _PARTLY.search(rest[rest.find(value) + len(value) :]) is not None


def items(phrase: str) -> list[str]:
    """The entries of a list of short, plain phrases; none if it is anything else."""
    entries = _SEPARATOR.split(phrase)
    if phrase.endswith(f", {entries[-1]}") and " " in entries[-1]:
        return []  # with no "and", the last may be a remark: "peanuts, order carefully"
    plain = all(0 < len(entry.split()) <= 4 and _is_plain(entry) for entry in entries)
    return entries if plain and len(entries) <= 8 else []


def _is_plain(phrase: str) -> bool:
    """Whether a phrase names its thing without pointing at another: not "that one", "your idea"."""
    said = phrase.lower().removeprefix("the ").removeprefix("to ").split()
    inner = ("in", "on", "at", "of", "with", "the", "to", "a")
    return bool(said) and said[0] not in inner and all(w in inner or w not in FUNCTION_WORDS for w in said)


def is_remark(phrase: str) -> bool:
    """Whether a phrase comments on a value instead of giving it: "wrong", "a secret", "too long"."""
    first = re.sub(r"^(?:an?|the) ", "", phrase).partition(" ")[0]
    return not first or first in REMARKS or first in FUNCTION_WORDS


def _is_common(word: str) -> bool:
    return word in FUNCTION_WORDS or word in WORDS["not_names"] or word in REMARKS
