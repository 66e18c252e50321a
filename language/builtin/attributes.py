"""Rules for "my X is Y", "X's Y is Z" and "the Y of X is Z"."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from language.builtin import people, values
from language.builtin.statements import Statement
from language.builtin.subjects import ME, Subject, read_subject
from language.builtin.things import unit
from language.builtin.vocabulary import KEY_SPELLINGS, WORDS
from language.dates import DAY
from memory.drafts import Draft

_PHONE = re.compile(r"\+?\(?\d[\d ().-]{4,22}\d\b")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_FIGURE = re.compile(r"(?:about |around )?[$€£¥#]?\d")
_LONGEST_VALUE = 6  # words
_VAGUE_FAVORITES = re.compile(r"favorite(?:$| (?:thing|part|one|memory|moment|way|time|bit)s?\b)")
# A number "at work" or "for tonight" is one more, not the new one.
_ONLY_FOR = re.compile(r" (?:for|at|during|until|while|today|tonight|tomorrow|this)\b")


def attribute(said: Statement) -> list[Draft]:
    """The fact in a statement whose subject is something of an owner's."""
    owner, key = said.subject.owner, KEY_SPELLINGS.get(said.subject.noun, said.subject.noun)
    # With no owner named, it is the speaker's only as a message's opening: "Favorite color is blue".
    if owner is None and said.first and said.subject.words.lower().startswith("fav"):
        owner = ME
    if owner is None or said.subject.sort == "relative":
        return []
    about = replace(said, subject=unit(owner))
    if key in _RULES:
        return _RULES[key](about, key)
    value = values.before_reason(said.rest)
    is_figure = _FIGURE.match(value)
    if value.count(" ") >= _LONGEST_VALUE or (values.is_remark(value) and not is_figure):
        return []
    if values.is_nationality(value) or values.is_partial(value, value.partition(" ")[0]):
        return []
    last = key.rpartition(" ")[2]
    if key.startswith("favorite") and not (
        _VAGUE_FAVORITES.match(key) or re.match(r"\w+(?:ing|ed)\b", value)
    ):
        return [about.value(key, value)]
    if last in WORDS["attributes"] or (is_figure and last in WORDS["amounts"]):
        return [] if _ONLY_FOR.search(value) else [about.value(key, value, relates=value.istitle())]
    # "My car is a Honda" must not be replaced by "my car is a Civic".
    name = re.sub("^an? ", "", value)
    return [about.member(key, value, relates=value.istitle())] if values.name(name) == name else []


def changed(said: Statement) -> list[Draft]:
    """Reads "my number changed to 555 0100" and "I changed my number to 555 0100"."""
    thing, to, value = f" {said.rest}".partition(" to ")
    subject: Subject | None = read_subject(thing.strip()) if thing.strip() else said.subject
    return (
        attribute(replace(said, subject=subject, rest=value)) if to and subject and not said.negated else []
    )


def reached_at(said: Statement) -> list[Draft]:
    return _contact(said, "email") or _contact(said, "phone number")


def _contact(said: Statement, key: str) -> list[Draft]:
    found = (_EMAIL if key == "email" else _PHONE).match(said.rest)
    return [said.value(key, found[0])] if found and not _ONLY_FOR.match(said.rest, found.end()) else []


def _address(said: Statement, key: str) -> list[Draft]:
    address = values.before_reason(said.rest)
    if _EMAIL.match(address):
        return _contact(said, "email")
    is_whole = re.search(r"\d", address) and " " in address and not values.is_remark(address)
    return [said.value(key, address)] if is_whole and not _ONLY_FOR.search(address) else []


def _birthday(said: Statement, key: str) -> list[Draft]:
    # "Tomorrow" and "the 4th" tell this year's date, which must not replace the day of the year.
    day = DAY.match(said.rest.removeprefix("on "))
    return [said.value(key, day[0])] if day and day["date"] and not re.fullmatch(r"the \w+", day[0]) else []


def _named(said: Statement, key: str) -> list[Draft]:
    name = values.name(said.rest)
    return [said.value(key, name, relates=True)] if name and not values.is_nationality(name) else []


_RULES: dict[str, Callable[[Statement, str], list[Draft]]] = {
    "phone number": _contact,
    "email": _contact,
    "address": _address,
    "birthday": _birthday,
    "name": lambda said, _: people.called(said),
    **dict.fromkeys(("works at", "led by", "owned by"), _named),
}
