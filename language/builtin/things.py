"""Rules for where things are, and who is in charge of them."""

import re

from msgspec.structs import replace

from factbus.models import SPEAKER
from language.builtin import values
from language.builtin.statements import Statement
from language.builtin.subjects import Subject, read_subject
from language.cities import is_city
from memory.drafts import Draft

_IN_CHARGE = {"lead": "led by", "own": "owned by", "manage": "managed by"}
_UNIT = re.compile(r" (?:team|project|service)$|^project ")


def located(said: Statement) -> list[Draft]:
    """Only a city rules out the last place: a server in Oslo is also in rack 4, and in Norway."""
    preposition, _, rest = said.rest.partition(" ")
    where = values.place(rest) if preposition == ("to" if said.verb == "move" else "in") else None
    # A person who "is in Oslo" may only be visiting.
    if not where or said.subject.sort in ("speaker", "relative") or values.is_partial(rest, where):
        return []
    return [(said.value if is_city(where) else said.member)("location", where, relates=True)]


def in_charge_of(said: Statement) -> list[Draft]:
    """The fact is filed under the thing, which has one lead, whereas a person may lead many things."""
    phrase = values.head(said.rest)
    thing = read_subject(phrase) if phrase == said.rest else None
    if not thing or thing.own or not (thing.sort == "name" or _UNIT.search(thing.category)):
        return []
    turn = said.turn
    speaker = (turn.name or turn.speaker) if turn.in_group else SPEAKER
    person = speaker if said.subject.sort == "speaker" else said.subject.words
    # Several people can own a Honda, or manage stress.
    said = replace(said, subject=unit(thing), also=said.also or (said.verb != "lead" and person == speaker))
    return [said.value(_IN_CHARGE[said.verb], person, relates=True)]


def answers_to(said: Statement) -> list[Draft]:
    person = values.name(said.rest)
    if person != said.rest:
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
