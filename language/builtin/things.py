"""Rules for where things are, what state they are in, and who is in charge of them."""

import re

from msgspec.structs import replace

from factbus.models import SPEAKER
from language.builtin import values
from language.builtin.statements import Statement
from language.builtin.subjects import Subject, read_subject
from language.builtin.vocabulary import COUNTED, STATES, WORDS
from memory.drafts import Draft

_IN_CHARGE = {"lead": "led by", "run": "led by", "own": "owned by", "manage": "managed by"}
_NO_UNITS = WORDS["no_units"]
_UNIT = re.compile(r" (?:team|project|service)$|^project ")
_SPOT = re.compile(
    r"(?:(?:the|my|our) (?:[\w-]+ ){0,2}(?:drawer|shelf|desk|table|garage|kitchen|closet|cupboard|cabinet|box|bag"
    r"|safe|car|office|basement|attic|mat|floor|room|folder|drive|wiki|repo|fridge|counter|shed|locker|lobby)"
    r"|(?:room|rack|level|floor|bay|building|gate|aisle|lot|spot|locker) \w{1,6})\b",
    re.I,
)


def located(said: Statement) -> list[Draft]:
    preposition, _, rest = said.rest.partition(" ")
    if preposition not in ("in", "at", "on", "under", "behind", "inside", "to"):
        rest = said.rest if said.verb == "located" else ""
    # A person who "is in Oslo" may only be visiting, and that replaces nothing.
    if said.subject.sort in ("speaker", "relative"):
        return []
    if spot := _SPOT.match(rest):
        return [said.value("location", spot[0])]
    where = values.place(rest)
    return (
        [said.value("location", where, relates=True)] if where and not values.is_partial(rest, where) else []
    )


def state(said: Statement) -> list[Draft]:
    condition = values.head(said.rest).lower()
    condition = said.rest.lower() if said.rest.lower() in STATES else condition
    if condition not in STATES or said.subject.sort in ("speaker", "relative"):
        return []
    # "Up for a walk" and "down to two options" are no states.
    if re.match(r"(?:up|down) (?:to|with|in|at|on|for (?!maintenance|the next|another))", said.rest):
        return []
    return [said.value("status", condition)]


def in_charge_of(said: Statement) -> list[Draft]:
    """The fact is filed under the thing, which has one lead, whereas a person may lead many things."""
    phrase = values.head(said.rest)
    thing = read_subject(phrase) if phrase else None
    if not thing or not said.subject.is_person or thing.sort == "speaker" or thing.category in COUNTED:
        return []
    if thing.own or values.is_partial(said.rest, phrase) or not _is_unit(thing, said):
        return []
    turn = said.turn
    speaker = (turn.name or turn.speaker) if turn.in_group else SPEAKER
    person = speaker if said.subject.sort == "speaker" else said.subject.words
    return [replace(said, subject=unit(thing)).value(_IN_CHARGE[said.verb], person, relates=True)]


def answers_to(said: Statement) -> list[Draft]:
    person = values.name(said.rest, any_case=True)
    if not person or values.is_partial(said.rest, person):
        return []
    return [replace(said, subject=unit(said.subject)).value(said.verb, person, relates=True)]


def depends_on(said: Statement) -> list[Draft]:
    needed = values.name(said.rest, any_case=True)
    if not needed or said.subject.sort in ("speaker", "relative") or values.is_partial(said.rest, needed):
        return []
    return [said.member("depends on", needed, relates=True)]


def unit(subject: Subject) -> Subject:
    """The subject under the name that "billing" and "the billing team" share."""
    return replace(subject, category=_UNIT.sub("", subject.category))


def _is_unit(thing: Subject, said: Statement) -> bool:
    if said.verb == "run":  # people also run marathons, and servers run Linux
        return thing.category.endswith((" team", " project"))
    if _UNIT.search(thing.category) or not thing.words.islower():
        return True
    if said.verb == "own" and said.subject.sort != "name":  # "I own rental flats"
        return False
    return len(thing.category.split()) <= 2 and thing.category not in _NO_UNITS
