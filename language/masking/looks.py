"""What a value looks like, whatever it is called."""

import re
from enum import IntEnum

from language.masking.vocabulary import WORDS, is_plain

MASK = "[secret]"

Span = tuple[int, int]


class Look(IntEnum):
    """How much a value looks like a secret. The vaguer its name, the more it takes to be masked."""

    HARMLESS = 0  # a description, code, a path, a placeholder, a small number
    WORD = 1  # sunshine, 4821, purple monkey dishwasher
    LONG_WORD = 2  # supersecretvalue
    ODD = 3  # hunter2, p@ssword
    DIGEST = 4  # a UUID or a commit's hash, which some services use as keys
    GENERATED = 5


_LONGEST_JUDGED = 256  # characters; the start of a longer value speaks for the rest

_STANDS_FOR_ONE = re.compile(
    r"\$(?:[{(].*|[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*(?::\w+)?|\d)|%\w+%|%(?:\(\w+\))?s|[#%]?\{.*|\{\{.*"  # variables
    r"|<[^<>]*>?|\[[A-Za-z _-]*\]*|[\W_]+|[xX*._-]{3,}|![A-Za-z]+"  # placeholders, and YAML's tags
    r"|(?i:(?:your|insert|enter)[_-][a-z_-]+|[a-z_-]+[_-]here)"
)
_PLACE = re.compile(
    r"(?:~|\.\.?|\$\w+)/\S*|/(?:[a-z_.][\w.-]*|Users|Volumes|Library)(?:/[\w. @-]*)+|/[a-z]*|[A-Za-z]:[\\/].*|\\\\\w.*"
    r"|[a-z][a-z0-9+]*://\S*|arn:\S+|0x[0-9a-fA-F]{40}"
    r"|[\w.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}"
    r"|[a-z0-9_./-]+\.(?:com|org|net|io|dev|internal|local|txt|json|ya?ml|toml|env|pem|key|conf|py|js|md|pdf|png|jpg)"
)
_EXPRESSION = re.compile(
    r"(?:[A-Za-z_$]+|[a-z_][a-z0-9_]*|[A-Za-z_$]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+)!?"  # a call or a subscript
    r"""[(\[](?:["'{\[(].*|.*[)\]][,;:]?|[A-Za-z_.]*(?:[,=(].*)?|[bfr]{0,2}["'].*)"""
    r"""|[\w-]+=["'].*|[fr]{1,2}["'].*"""  # an attribute in markup; a template or a pattern
    r"""|[(\[](?:["'{(\[].*|[A-Za-z_.]*(?:[(:,].*)?)|.*\[.*(?:[aA]-[zZ]|0-9).*\].*"""
    r"|(?:process\.env|self|this|os|env|req|request|config|settings|args|var|secrets)\.[A-Za-z_][\w.]*"
)
_FIGURE = re.compile(
    r"\d{1,3}|[$€£v~<>]?\d{1,4}(?:[.,:/-]\d{1,4})+(?:%|[ap]m|T[\d:.+Z-]+)?|[$€£#]\d+|\d{1,3}(?:%|\+|[a-z]{1,2})"
    rf"|\d{{1,4}}-?(?:{'|'.join(WORDS['unit'])})"
)
# Though they mix letters and digits, these are written as names are: JIRA-1234, 1Password.
_LABEL = re.compile(r"[A-Z]{2,8}-\d{1,6}|\d[A-Z][a-z]+|@\w+|#[a-z][a-z-]*")
_ODD = re.compile(r"\d\D|\D\d|[^\W_][!?]+[^\W_]|[@#$%^&*+=~]")
_DIGEST = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{40}|(?:sha256:)?[\da-f]{64}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_LONG_MIXED_RUN = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]{16}")


def look(value: str) -> Look:
    value = value[:_LONGEST_JUDGED].strip()
    if stands_for_a_value(value) or _PLACE.fullmatch(value) or _FIGURE.fullmatch(value):
        return Look.HARMLESS
    words = value.lower().replace("’", "'").split()
    if 2 * sum(_describes(word.strip(".,;:!?()")) for word in words) >= len(words):
        return Look.HARMLESS
    if len(words) > 1 or value.isdigit() or _LABEL.fullmatch(value):
        return Look.WORD
    if _DIGEST.fullmatch(value):
        return Look.DIGEST
    if _is_generated(value):
        return Look.GENERATED
    if len(value) >= 6 and _ODD.search(value):
        return Look.ODD
    return Look.LONG_WORD if len(value) >= 10 else Look.WORD


def stands_for_a_value(value: str) -> bool:
    """Whether it is a variable, an expression or a placeholder, such as `$PASSWORD` or `<your key>`."""
    value = value[:_LONGEST_JUDGED]
    return (
        not value or MASK in value or bool(_STANDS_FOR_ONE.fullmatch(value) or _EXPRESSION.fullmatch(value))
    )


def is_literal(value: str) -> bool:
    """Whether it can be a password at all, in a place where nothing but a password goes."""
    return not stands_for_a_value(value) and not _PLACE.fullmatch(value[:_LONGEST_JUDGED])


def is_strong(value: str) -> bool:
    """Whether a word is unlike the name of any product, machine or commit, as a good password is."""
    if len(value) < 8 or (seen := look(value)) < Look.ODD:
        return False
    if re.search(r"[!@#$%^&*]", value):
        return any(map(str.isdigit, value))
    return seen == Look.GENERATED and value not in (value.lower(), value.upper())


def _describes(word: str) -> bool:
    return is_plain(word) or word in WORDS["attribute"] or _FIGURE.fullmatch(word) is not None


def _is_generated(value: str) -> bool:
    """People write in words; a generator changes between cases and digits every few characters."""
    if len(value) < 12 or not value.isascii():
        return False
    pieces = _PIECE.findall(value)
    return sum(map(len, pieces)) < 3 * len(pieces) or _LONG_MIXED_RUN.search(value) is not None
