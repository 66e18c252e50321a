"""Rules for "my X is Y", "X's Y is Z" and "the Y of X is Z"."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from language.builtin import people, values
from language.builtin.statements import Statement
from language.builtin.subjects import ME, Subject, is_name, read_subject
from language.builtin.vocabulary import (
    ATTRIBUTES,
    JOBS,
    KEY_SPELLINGS,
    PEOPLES,
    PLACES,
    REMARKS,
    VAGUE_ATTRIBUTES,
)
from language.dates import DAY
from memory.drafts import Draft

PHONE = re.compile(r"\+?\(?\d[\d ().-]{2,22}\d\b")
EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_LONGEST_VALUE = 8  # words
_PERSONAL = frozenset({"phone number", "email", "address", "birthday", "name", "age", "job", "time zone"})
_AMOUNTS = frozenset({"budget", "rent", "version", "quota", "headcount"})
_VAGUE_FAVORITES = re.compile(r"favorite(?:$| (?:thing|part|one|memory|moment|way|time|bit)s?\b)")
# "My favorite band is coming to town" does not say which band it is.
_ABOUT_A_FAVORITE = re.compile(
    r"(?:in|on|at|so|too|very|still|usually|always|often|what|when|that|this|it|closed|sold|out"
    r"|\w+ing (?:to|on|in|out|up))\b"
)
# A number "at work" or "for tonight" is one more, not the new one.
_ONLY_FOR = re.compile(
    r" (?:for(?! future| ref| your| the record)|at|during|until|while|today|tonight|tomorrow|this)\b"
)
_FIGURE = re.compile(r"(?:about |around |roughly )?[$€£¥#]?\d")


def attribute(said: Statement) -> list[Draft]:
    """The fact in a statement whose subject is something of an owner's."""
    owner, noun = _owner_and_noun(said.subject)
    if owner is None:
        is_amount = said.subject.category in _AMOUNTS and _FIGURE.match(said.rest)
        return [said.value("value", values.before_reason(said.rest))] if is_amount else []
    key = _key(noun)
    about = replace(said, subject=owner)
    if noun == "phone" and said.rest.startswith(("a ", "an ")):  # the device
        key = noun
    if key in _RULES:
        return _RULES[key](about, key)
    if key.endswith(("phone number", "email")):
        return _contact(about, key)
    value = values.before_reason(said.rest)
    if len(value.split()) > _LONGEST_VALUE or said.subject.sort == "relative":
        return []
    if key.startswith(("favorite", "preferred ")):
        return _favorite(about, key, value)
    return [about.value(key, value, relates=value.istitle())] if _fits(key, value) else []


def is_attribute(subject: Subject) -> bool:
    """Whether a noun phrase names an attribute, so that "Y is X" can be read as "X is Y"."""
    key = _key(subject.noun)
    known = key in _RULES or key.startswith("favorite ") or subject.sort == "relative"
    known = known or (key in ATTRIBUTES and key not in VAGUE_ATTRIBUTES and subject.owner is not None)
    return known and _owner_and_noun(subject)[0] is not None


def reached_at(said: Statement) -> list[Draft]:
    return _contact(said, "email") or _contact(said, "phone number")


def _owner_and_noun(subject: Subject) -> tuple[Subject | None, str]:
    if subject.owner or not subject.noun:
        return subject.owner, subject.noun
    determined = subject.words.lower().startswith(("the ", "our "))
    if not determined and (_key(subject.noun) in _PERSONAL or subject.noun.startswith("favorite ")):
        return ME, subject.noun
    # "The billing lead", "johns phone number": the owner is in front, with nothing to mark it.
    said = subject.noun.split()
    for cut in range(1, len(said)):
        noun = " ".join(said[cut:])
        if (_key(noun) in _RULES and noun != "city") or noun in ATTRIBUTES or said[cut] == "favorite":
            owner = " ".join(said[:cut])
            if not determined and (_key(noun) in _PERSONAL or said[cut] == "favorite"):
                if owner in ("work", "home", "personal", "office"):
                    return ME, subject.noun
                owner = re.sub(r"(?<=[^aeiusm])s$", "", owner)
            return read_subject(owner), noun
    if determined and subject.noun in ATTRIBUTES and subject.words.lower().startswith("our "):
        return Subject("we", "our group", "thing"), subject.noun
    return None, ""


def _key(noun: str) -> str:
    if noun in KEY_SPELLINGS:
        return KEY_SPELLINGS[noun]
    kind, _, rest = noun.partition(" ")
    if KEY_SPELLINGS.get(rest) in ("phone number", "email") and kind in (
        "work",
        "home",
        "office",
        "personal",
    ):
        return f"{kind} {KEY_SPELLINGS[rest]}"
    return re.sub(r"^favorite (?:kind|type|sort) of ", "favorite ", noun).removesuffix(" of all time")


def _fits(key: str, value: str) -> bool:
    """Whether a phrase is a value for the key, and not one more description of the thing."""
    if values.is_remark(value) and not _FIGURE.match(value):
        return False
    last = key.rpartition(" ")[2]
    if last in ATTRIBUTES or last in ("zone", "name"):
        definite = _FIGURE.match(value) or not value.islower()
        return bool(definite) or (last not in VAGUE_ATTRIBUTES and len(value.split()) <= 3)
    named = re.sub("^an? ", "", value)
    if DAY.fullmatch(named) or named.lower() in REMARKS or named.lower() in PEOPLES or key.endswith("s"):
        return False
    return all(map(is_name, named.split())) and not (named.isupper() and named.isalpha() and len(named) > 4)


def _favorite(said: Statement, key: str, value: str) -> list[Draft]:
    value = re.sub(r"^(?:definitely|probably) ", "", value)
    if _VAGUE_FAVORITES.match(key) or (values.is_remark(value) and value.islower() and " " not in value):
        return []
    return [] if _ABOUT_A_FAVORITE.match(value) else [said.value(key, value)]


def _contact(said: Statement, key: str) -> list[Draft]:
    found = (EMAIL if key.endswith("email") else PHONE).match(said.rest)
    return [said.value(key, found[0])] if found and not _ONLY_FOR.match(said.rest, found.end()) else []


def _address(said: Statement, key: str) -> list[Draft]:
    address = values.before_reason(said.rest)
    if EMAIL.match(address):
        return _contact(said, "email")
    return [said.value(key, address)] if re.search(r"\d", address) or address.istitle() else []


def _birthday(said: Statement, key: str) -> list[Draft]:
    rest = re.sub("^(?:on|in) ", "", said.rest)
    day = DAY.match(rest)
    # "Tomorrow" and "Friday" tell this year's date, which must not replace the day of the year.
    if not day or day["near"] or day["weekday"] or day["count"] or re.match("next|this|the \\w+$", day[0]):
        return []
    return [said.value(key, day[0])]


def _job(said: Statement, key: str) -> list[Draft]:
    if said.rest.startswith("at "):
        return people.works(said)
    title = re.sub("^(?:as |being )?(?:an? )?", "", said.rest)
    is_title = values.head(title).lower().rpartition(" ")[2] in JOBS or title.istitle()
    return people.works(replace(said, rest=f"as {title}")) if is_title else []


def _named_thing(said: Statement, key: str) -> list[Draft]:
    name = values.name(
        said.rest, any_case=said.text.islower() and " " not in said.rest and key.endswith(" by")
    )
    name = name or (said.rest if said.rest in PLACES else None)
    if key == "lives in" and not said.subject.is_person:
        key = "location"
    return [said.value(key, name, relates=True)] if name and name.lower() not in PEOPLES else []


_RULES: dict[str, Callable[[Statement, str], list[Draft]]] = {
    "phone number": _contact,
    "email": _contact,
    "address": _address,
    "birthday": _birthday,
    "job": _job,
    "name": lambda said, _: people.called(said),
    "age": lambda said, _: people.age(replace(said, verb="turn")),
    **dict.fromkeys(("works at", "lives in", "comes from", "managed by", "led by", "owned by"), _named_thing),
}
