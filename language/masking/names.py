"""What a name says about its value, by how the name is built.

A name is its modifiers, a noun, and a suffix: `DB` `PASSWORD` `PROD`. The noun says which secret it may
be. A modifier can rule that out (`page_token`), and so can a suffix (`password_policy`).
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from language.masking.looks import MASK, Look, look
from language.masking.vocabulary import GRAMMAR, WORDS
from language.words import lowered


class Name(NamedTuple):
    needs: Look  # what the value must look like, at the least
    digits: int = 0  # for a code such as a PIN, its fewest digits

    def fits(self, value: str) -> bool:
        if self.digits:
            return bool(_CODE.fullmatch(value)) and sum(map(str.isdigit, value)) >= self.digits
        return look(value) >= self.needs

    def at_least(self, needs: Look) -> "Name":
        return self if needs <= self.needs else Name(needs, self.digits)


PASSWORD, CREDENTIAL, PIN = Name(Look.WORD), Name(Look.LONG_WORD), Name(Look.WORD, digits=4)

_CODE = re.compile(r"\d{3,10}|\d{3,4}[ -]\d{3,4}")
_SURE = {
    noun.replace(" ", ""): name
    for kind, name in (
        ("password", PASSWORD),
        ("unspaced_password", PASSWORD),
        ("credential", CREDENTIAL),
        ("pin", PIN),
        ("cvv", Name(Look.WORD, digits=3)),
    )
    for noun in WORDS[kind]
}
# These have everyday meanings too, so their values must say more.
_VAGUE = {
    "pass": Name(Look.ODD),
    "secret": Name(Look.ODD),
    "token": Name(Look.DIGEST),
    "credential": Name(Look.DIGEST),
    "key": Name(Look.GENERATED),
}
_NOUNS = _SURE | _VAGUE
_CREDENTIALS = {noun for noun, name in _SURE.items() if name == CREDENTIAL}
# `PASSWORD_ACME` may be Acme's password or something about passwords, so its value must say more.
_WITH_UNKNOWN_SUFFIX = {Look.WORD: Look.ODD, Look.LONG_WORD: Look.DIGEST, Look.ODD: Look.DIGEST}
# A long noun is itself even at the end of a compound, as in PGPASSWORD.
_COMPOUND = re.compile(rf"[^\W\d]\w*?({'|'.join(noun for noun in _NOUNS if len(noun) >= 5)})")
_PART = re.compile(r"[^\s_.:/-]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z]\d)(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z])")


@lru_cache(maxsize=4096)
def secret_name(name: str) -> Name | None:
    """The secret that an identifier or a tool's key may stand for."""
    parts = name_parts(name)
    for end in range(len(parts), 0, -1):
        if found := _noun_before(parts, end):
            start, noun = found
            return _judge(parts[:start], noun, parts[end:], name.isupper() and "_" in name)
    return None


def name_parts(name: str) -> list[str]:
    return _PART.findall(lowered(_HUMP.sub(" ", name)))


def _noun_before(parts: Sequence[str], end: int) -> tuple[int, str] | None:
    """The start and spelling of the longest noun that ends there."""
    last = parts[end - 1].rstrip("0123456789")
    for start in range(max(0, end - 3), end):
        noun = "".join(parts[start : end - 1]) + last
        if noun in _NOUNS or noun.removesuffix("s") in _NOUNS:
            return start, noun
    compound = _COMPOUND.fullmatch(last)
    return (end - 1, compound[1]) if compound else None


def _judge(modifiers: list[str], noun: str, suffix: list[str], is_variable: bool) -> Name | None:
    name = _NOUNS.get(noun)
    if name is None:  # a plural is a count or a collection
        name, is_variable = _NOUNS[noun[:-1]], False
        name = Name(Look.GENERATED) if name.digits else name.at_least(Look.ODD)
    nearest = modifiers[-1] if modifiers else ""
    if (
        name != PASSWORD
        and noun not in _CREDENTIALS
        and (nearest in WORDS["harmless"] or "public" in modifiers)
    ):
        return None
    if noun == "pass" and nearest in WORDS["account"]:
        name = PASSWORD
    elif noun == "pass" and modifiers and not is_variable:  # a boarding pass, a render pass
        return None
    elif is_variable and not name.digits:  # the environment is where programs are given their secrets
        name = Name({"key": Look.DIGEST, "token": Look.LONG_WORD, "pass": Look.ODD}.get(noun, Look.WORD))
    if suffix and suffix[0] in ("for", "of", "to"):
        return name
    unknown = [
        part
        for part in suffix
        if not (part.lstrip("v").isdigit() or part in WORDS["qualifier"] or part in WORDS["account"])
    ]
    if not WORDS["attribute"].isdisjoint(suffix) or (unknown and (name.digits or noun == "key")):
        return None
    if unknown:
        return Name(_WITH_UNKNOWN_SUFFIX.get(name.needs, Look.GENERATED))
    return name


class Mention(NamedTuple):
    """A name of a secret, in a text."""

    start: int
    end: int
    word: str
    name: Name


def _hints() -> str:
    """The fewest literals of which every noun's last word holds one."""
    lists = (WORDS[kind] for kind in ("password", "credential", "pin", "cvv"))
    last = {noun.split()[-1] for nouns in lists for noun in nouns} | _VAGUE.keys()
    # "PIN number" is found by its first word, since its last is too common.
    last -= {"number", "word"}
    return "|".join(sorted(word for word in last if not any(other in word for other in last - {word})))


_HINT = re.compile(_hints() + "|pass word")
_LONGEST_NAME = 80
_NAME_START = re.compile(r"[\w.-]*+")  # matched on the reversed text
_NAME_END = re.compile(r"\w*+(?:[.-]\w++)*+(?: (?i:code|number|word|phrase)\b)?")
_WORDS_BEFORE = re.compile(r" ([^\W_]++)(?: ([^\W_]++))?")  # on the reversed text too
_ACCOUNT = re.compile(
    rf"(?i)\b(?:{'|'.join(WORDS['account'])})\W{{1,4}}(?:\S+\W{{1,4}})?$"
)  # "user: ana, pass: …"


def may_name_secret(text: str) -> bool:
    return _HINT.search(lowered(text)) is not None


def mentions(text: str) -> Iterator[Mention]:
    low, position = lowered(text), 0
    while hint := _HINT.search(low, position):
        before = text[max(0, hint.start() - _LONGEST_NAME) : hint.start()][::-1]
        head = _NAME_START.match(before)
        tail = _NAME_END.match(text, hint.end(), hint.end() + _LONGEST_NAME)
        assert head and tail
        start, position = hint.start() - head.end(), tail.end()
        word = text[start:position]
        name = secret_name(word)
        # In prose the modifiers stand apart: "api key", "mot de passe", "boarding pass".
        if word.replace(" ", "").isalpha() and (apart := _WORDS_BEFORE.match(before, head.end())):
            name = _in_prose(word, name, apart[1][::-1].lower(), (apart[2] or "")[::-1].lower())
        if word.lower() == "pass":
            name = PASSWORD if _ACCOUNT.search(text, max(0, start - 64), start) else name
            if word.isupper() and name != PASSWORD and not text.startswith("=", position):  # a test's result
                name = None
        if name and not text.startswith(MASK, start - 1):
            yield Mention(start, position, word, name)


def _in_prose(word: str, alone: Name | None, previous: str, earlier: str) -> Name | None:
    noun = word.lower().replace(" ", "")
    if phrase := _SURE.get(earlier + previous + noun) or _SURE.get(previous + noun):
        return phrase
    return alone if alone is None or previous in GRAMMAR else secret_name(f"{previous} {word}")
