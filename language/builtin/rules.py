"""Turns one clause into keyed drafts, by the rules of its verb."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from language.builtin import attributes, events, people, tastes, things, values
from language.builtin.idioms import RECENTLY, plainer
from language.builtin.rewording import without_old_value
from language.builtin.statements import Statement, statements, trimmed
from language.builtin.subjects import Subject, read_subject
from language.builtin.vocabulary import EVENTS
from memory.drafts import Draft, Turn

Rule = Callable[[Statement], list[Draft]]

_LONGEST_NAME = 100  # characters in a category or key
_HABITS = {"eating": "eat", "drinking": "drink", "smoking": "smoke", "playing": "play", "using": "use"}
_WHEN = re.compile(r" ?\b(?:last \w+|this \w+|yesterday|today|recently|for good|in \w+|(?:\w+ ){2,3}ago)$")


class Reading(NamedTuple):
    drafts: list[Draft]
    statement: Statement | None


def read_clause(text: str, turn: Turn) -> Reading:
    """The keyed drafts in a clause, with the statement behind them. No drafts means that it is a note."""
    dropped = tastes.switched_from(text)
    text = without_old_value(text)
    core = trimmed(text)
    for wording in plainer(core):
        if (reading := _read(wording, text, turn)).drafts:
            return reading
    if dropped:
        return Reading(dropped, None)
    reading = _read(core, text, turn)
    if not reading.drafts and all(map(_is_sound, headline := events.headline(text, turn))):
        return Reading(headline, reading.statement)
    return reading


def _read(wording: str, text: str, turn: Turn) -> Reading:
    first = None
    for said in statements(wording, text, turn):
        first = first or said
        for rule in _RULES.get(said.verb, ()):
            drafts = rule(said)
            if drafts and all(map(_is_sound, drafts)):
                return Reading(drafts, said)
    return Reading([], first)


def _is_sound(draft: Draft) -> bool:
    return draft.value != "" and max(len(draft.category), len(draft.key)) <= _LONGEST_NAME


def _of_person(rule: Rule) -> Rule:
    return lambda said: rule(said) if said.subject.is_person else []


def _introduction(said: Statement) -> list[Draft]:
    return people.introduces(said) if said.subject.sort in ("speaker", "relative") else []


def _attribute(said: Statement) -> list[Draft]:
    subject = said.subject
    if subject.owner:
        said = replace(said, subject=replace(subject, owner=things.unit(subject.owner)))
    return attributes.attribute(said)


def _reversed(said: Statement) -> list[Draft]:
    """Reads "blue is my favorite color" and "Noor is the lead of billing"."""
    subject = read_subject(said.rest) if " " in said.rest else None
    if not subject or not attributes.is_attribute(subject) or said.subject.sort in ("speaker", "relative"):
        return []
    turned = replace(said, subject=subject, rest=said.subject.words)
    return _attribute(turned) or _introduction(turned)


def _changed(said: Statement) -> list[Draft]:
    """Reads "my number changed to 555 0100" and "I changed my number to 555 0100"."""
    thing, to, value = f" {said.rest}".partition(" to ")
    thing = re.sub("^ (?:his|her) ", lambda _: f"{said.subject.words}'s ", thing)
    subject = read_subject(thing.strip()) if thing.strip() else said.subject
    if not to or not subject or said.negated:
        return []
    return _attribute(replace(said, subject=subject, rest=value))


def _moved(said: Statement) -> list[Draft]:
    """A person moves house; a server moves to another place."""
    subject = said.subject
    is_human = subject.sort != "name" or not re.search(r"[\d_.]|^[a-z]+-", subject.words)
    if subject.is_person and is_human:
        home = people.moved(said)
        return [*home, said.clear("location")] if home and subject.sort == "name" else home
    return things.located(said) if said.rest.startswith("to ") and not said.negated else []


def _based(said: Statement) -> list[Draft]:
    return people.lives_in(said) if said.subject.is_person else things.located(replace(said, verb="located"))


def _quit(said: Statement) -> list[Draft]:
    """Reads "I quit smoking", "I left Acme" and "I stopped being vegan" as "I no longer ..."."""
    if said.negated:
        return []
    ended = replace(said, negated=True, ended=True)
    rest = _WHEN.sub("", values.before_reason(said.rest))
    first, _, others = rest.partition(" ")
    if first in _HABITS:
        return tastes.habit(replace(ended, verb=_HABITS[first], rest=others))
    if first == "being":
        return people.is_a(replace(ended, rest=others))
    if rest.lower() in ("coffee", "alcohol", "meat", "sugar", "dairy", "gluten"):
        return tastes.habit(
            replace(ended, verb="drink" if rest in ("coffee", "alcohol") else "eat", rest=rest)
        )
    if re.fullmatch(f"(?:my|his|her) job{RECENTLY}", said.rest):
        return [said.clear("works at"), said.clear("workplace")]
    rest = re.sub(r" (?:for|to join) [A-Z].*", "", rest)
    rest = re.sub(r"^(?:(?:my|his|her) job|working) (?:at|for) ", "", rest)
    if re.search(r"\bmoved\b", said.text, re.I):
        return people.lives_in(replace(ended, rest=rest))
    named = values.name(rest, any_case=said.text.islower()) == rest
    return people.works(replace(ended, rest=f"at {rest}")) if named else []


def _off_or_on(said: Statement) -> list[Draft]:
    """Reads "the party is off", "... is not happening" and "... is back on"."""
    if said.rest == "back on" and not said.negated:
        return events.cancelled(replace(said, negated=True))
    is_off = said.rest == ("" if said.negated else "off")
    return events.cancelled(replace(said, negated=False)) if is_off else []


def _retimed(said: Statement) -> list[Draft]:
    """Reads "my flight changed to 7am", but not "my birthday changed to May 4"."""
    drafts = events.scheduled(said) or events.changed_by_someone(said)
    return drafts if drafts and drafts[0].category.rpartition(" ")[2] in EVENTS else []


def _from_time(said: Statement) -> list[Draft]:
    return events.scheduled(replace(said, rest=f"from {said.rest}"))


def _no_longer_at(said: Statement) -> list[Draft]:
    employer = re.sub("^(?:with|at) ", "", said.rest)
    return people.works(replace(said, rest=f"at {employer}")) if said.ended and employer != said.rest else []


def _called_off(said: Statement) -> list[Draft]:
    return events.cancelled(said) or events.changed_by_someone(said)


def _has_attribute(said: Statement) -> list[Draft]:
    """Reads "I have a new number: 555 0100"."""
    found = re.fullmatch(r"a new ([\w ]+?)(?::|,| -) (.+)", said.rest)
    if not found:
        return []
    subject = Subject(said.subject.words, found[1], "thing", owner=said.subject, noun=found[1].lower())
    return _attribute(replace(said, subject=subject, rest=found[2]))


_PERSON_RULES: dict[str, tuple[Rule, ...]] = {
    "have": (events.planned, tastes.has_allergy, people.has, people.has_car, _has_attribute),
    "grew up in": (people.comes_from,),
    "born": (people.born,),
    "turn": (people.age,),
    "work": (people.works,),
    "join": (people.joined,),
    "promoted": (people.promoted,),
    "quit": (_quit,),
    "become": (people.is_a,),
    "married to": (people.married_to,),
    "drive": (people.drives,),
    "allergic to": (tastes.allergic,),
    "speak": (tastes.speaks,),
    "reach": (attributes.reached_at,),
    **dict.fromkeys(("like", "dislike", "prefer"), (tastes.likes,)),
    **dict.fromkeys(("eat", "drink", "smoke", "play", "use"), (tastes.habit,)),
    **dict.fromkeys(("meet", "fly"), (events.planned,)),
}
_RULES: dict[str, tuple[Rule, ...]] = {
    **{verb: tuple(map(_of_person, rules)) for verb, rules in _PERSON_RULES.items()},
    "be": (
        _attribute,
        _reversed,
        events.scheduled,
        _off_or_on,
        _of_person(people.is_a),
        _of_person(_no_longer_at),
        _introduction,
        things.state,
        things.located,
    ),
    "come from": (_of_person(people.comes_from), _from_time),
    "happen": (events.scheduled,),
    "due": (events.due,),
    "move": (events.scheduled, events.changed_by_someone, _moved),
    "moving": (_retimed,),
    "change": (_retimed, _changed),
    "cancel": (_called_off,),
    "called": (people.called,),
    "live in": (_based,),
    "located": (things.located,),
    "depend on": (things.depends_on,),
    **dict.fromkeys(("lead", "run", "own", "manage"), (things.in_charge_of,)),
    **dict.fromkeys(("led by", "owned by", "managed by"), (things.answers_to,)),
}
