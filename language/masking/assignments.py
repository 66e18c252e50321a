"""A value that code or configuration gives to a name: `password = X`, `<password>X</password>`."""

import re

from language.masking.looks import Look, Span, is_literal, look
from language.masking.names import PASSWORD, Mention, secret_name
from language.masking.phrases import QUOTED, bare_end
from language.masking.vocabulary import WORDS

_QUOTE = r"""\\?["']"""
_SIGN = re.compile(
    rf"(?:{_QUOTE})?(?:\]| ?\}}(?= =))?(?:"
    r"(?:: ?[A-Za-z]{1,12}(?= =))?[ \t]{0,40}(?P<equals>=>|:=|={1,3})[ \t]{0,8}"
    rf"|[ \t]{{0,8}}:[ \t]{{0,40}}(?={_QUOTE})"
    rf"|,?\s{{1,40}}(?:{_QUOTE})?value(?:{_QUOTE})?[:=] ?"  # a name and a value as two fields
    rf"|(?P<argument>\(|(?<=[\"']), ?)(?={_QUOTE}))"
)
_ELEMENT = re.compile(
    r"""(?:["']?(?: [^<>]{1,80})?)>\s{0,40}(?:<!\[CDATA\[)?([^<>\n]{1,256}?)(?:\]\]>)?\s{0,40}</"""
)
_TAG_START = re.compile(r"""<(?:\w+:|\w+ (?:name|key)=["'])?$""")
_CELL = re.compile(r"[*` ]{1,40}\| {1,40}`?([^\s|`]{1,256})`? {1,40}\|")
_FIELD = re.compile(r"""(?P<quote>["']?): (?P<value>[A-Za-z_.]{1,80}+)(?P<then> [|}]|[,;)}\s]|$)""")
_IDENTIFIER = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]+)*")
_NO_VALUE = frozenset({"true", "false", "none", "null", "nil", "undefined", "yes", "no", "on", "off"})


def assigned(text: str, mention: Mention) -> list[Span] | None:
    """The secret that is given to the name, if any. None when the name is not being given a value."""
    name, end = mention.name, mention.end
    span = None
    if sign := _SIGN.match(text, end):
        if sign["argument"] == "(" and not secret_name(mention.word.rpartition(".")[2]):
            return []  # a method of the password, not one that is given it
        if sign["argument"]:  # the second of two strings is as often another name
            name = name.at_least(Look.ODD)
        span = _value(text, sign.end(), mention, sign[0])
    elif (field := _FIELD.match(text, end)) and _is_field_of_code(field):
        return []
    elif mention.word.startswith("-") and text.startswith(" ", end) and not text.startswith(" -", end):
        span = _value(text, end + 1, mention, " ")
    elif (element := _ELEMENT.match(text, end)) and _TAG_START.search(
        text, max(0, mention.start - 20), mention.start
    ):
        span = element.span(1)
    elif cell := _CELL.match(text, end):  # of a table, whose next cell may be a heading too
        span, name = cell.span(1), name.at_least(Look.ODD)
    else:
        return None
    if span is None:
        return []
    value = text[slice(*span)]
    is_variable = bool(sign and sign["equals"]) and mention.word.isupper() and name == PASSWORD
    if is_variable and " " not in value:  # `DB_PASSWORD=secret` says nothing about the password: it is one
        return [span] if is_literal(value) and len(value) > 3 and value.lower() not in _NO_VALUE else []
    return [span] if name.fits(value) and not _is_caption(value) else []


def _value(text: str, start: int, mention: Mention, sign: str) -> Span | None:
    if quoted := QUOTED.match(text, start + text.startswith(('b"', "b'"), start)):
        return quoted.span(quoted.lastindex or 0)
    end = bare_end(text, start)
    if text[start : start + 1] in "\"'" or _is_variable(text, start, end, mention, sign):
        return None
    return start, end


def _is_variable(text: str, start: int, end: int, mention: Mention, sign: str) -> bool:
    """Whether a word without quotes is code, as in `connect(password=given)`, and not a setting's value."""
    value = text[start:end]
    if not _IDENTIFIER.fullmatch(value) or look(value) >= Look.DIGEST:
        return False
    opener = text[max(0, mention.start - 2) : mention.start].strip()
    if text[end : end + 1] in (",", ")", ":") and opener in ("(", ",", ""):  # an argument
        return True
    spaced = sign.startswith(" ") and "=" in sign
    is_statement = "." in mention.word or opener == "," or text.startswith((";", " =", " |"), end)
    if spaced and (is_statement or not value.isalpha()):
        return True
    return "==" in sign or (secret_name(value) is not None and (spaced or not mention.word.isupper()))


def _is_field_of_code(field: re.Match[str]) -> bool:
    """Whether what follows a colon is a variable or a type: `password: userPassword`, `"token": fresh`."""
    value = field["value"].rstrip(".")
    if field["quote"] or field["then"].strip() in ("|", "}"):
        return True
    is_compound = not value.isalpha() or not (value.islower() or value.istitle())
    return look(value) < Look.DIGEST and (
        secret_name(value) is not None or (is_compound and field["then"][:1] == ",")
    )


def _is_caption(value: str) -> bool:
    """Whether the value only speaks of a secret, as the text of a form does: "Your password"."""
    return not WORDS["password"].isdisjoint(value[:256].lower().replace(":", " ").split())
