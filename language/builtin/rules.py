"""Turns one clause into keyed drafts, by the rules of its verb."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from language.builtin import attributes, events, people, tastes, things, values
from language.builtin.statements import Statement, statements, trimmed
from language.builtin.subjects import ME, read_subject
from memory.drafts import Draft, Turn

Rule = Callable[[Statement], list[Draft]]

# The ways in which a clause names the value that it replaces.
_OLD_VALUE = re.compile(
    r"(?P<change>\b(?:moved|changed|switched|pushed|rescheduled|postponed|shifted|relocated|bumped|slipped|updated"
    r"|extended|delayed|promoted)\b.{0,60}?)(?: from .{1,50}?(?= (?:to|until) )|(?P<new> to .{1,50}?) from [^,.;!]+)"
    r"|(?:, | - | and )not [^,.;!]+| (?:instead of|rather than) [^,.;!]+"
    r"| ?\((?:was|not|previously|formerly|used to be|originally|instead of) [^)]*\)"
    r"|, (?:previously|formerly|originally|up from|down from|taking over from|replacing) [^,.;!]+",
    re.I,
)
# Turns of phrase that a plainer one can stand for.
_IDIOMS = [
    (re.compile(pattern, re.I), plain)
    for pattern, plain in (
        (r"(?:you can |just |please )?call me (?=(?-i:[A-Z])|\w+$)(?!back|later|soon|maybe|asap|crazy)", "my nickname is "),
        (r"(?:you can )?(?:reach|call|text|email|contact) me (?:at|on) ", "I can be reached at "),
        (r"(?:the )?names? (?=(?-i:[A-Z])\w+$)|my names ", "my name is "),
        (r"(?:i'?m )?(?:a )?(?:big|huge) fan of ", "I like "),
        (r"not a (?:big |huge )?fan of ", "I do not like "),
        (r"(?:they|he|she|someone) (?=(?:just |have |has )?(?:moved|pushed|resched|postponed|cancell?ed) (?:the|my|our) )", "we "),
        (r"here'?s (my [\w ]{1,30}?)[:,] |(?:here|this) is (my [\w ]{1,30}?)[:,] ", r"\1\2 is "),
        (r"([\w' ]{1,30}?)(?::| =) (?=\S)", r"\1 is "),
    )
]
_HABITS = {"eating": "eat", "drinking": "drink", "smoking": "smoke", "playing": "play", "using": "use"}
_WHEN = re.compile(r" ?\b(?:last \w+|this \w+|yesterday|today|recently|for good|in \w+|(?:\w+ ){2,3}ago)$")


class Reading(NamedTuple):
    drafts: list[Draft]
    statement: Statement | None


def read_clause(text: str, turn: Turn) -> Reading:
    """The keyed drafts in a clause, with the statement behind them. No drafts means that it is a note."""
    if "prefer" not in text:
        text = _OLD_VALUE.sub(r"\g<change>\g<new>", text)
    reading = _read(text, text, turn)
    if reading.drafts:
        return reading
    for idiom, plain in _IDIOMS:
        if found := idiom.match(text):
            return _read(found.expand(plain) + text[found.end() :], text, turn)
    return Reading(events.headline(text, turn), reading.statement)


def _read(wording: str, text: str, turn: Turn) -> Reading:
    first = None
    for statement in statements(wording, turn):
        said = statement if wording is text else replace(statement, text=text)
        first = first or said
        for rule in _RULES.get(said.verb, ()):
            if drafts := rule(said):
                return Reading(drafts, said)
    return Reading([], first)


def _of_person(rule: Rule) -> Rule:
    return lambda said: rule(said) if said.subject.is_person else []


def _introduction(said: Statement) -> list[Draft]:
    return people.introduces(said) if said.subject.sort in ("speaker", "relative") else []


def _attribute(said: Statement) -> list[Draft]:
    subject = said.subject
    if subject.owner and subject.owner.sort == "thing":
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
    subject = read_subject(thing.strip()) if thing.strip() else said.subject
    if not to or not subject or said.negated:
        return []
    return _attribute(replace(said, subject=subject, rest=value))


def _moved(said: Statement) -> list[Draft]:
    """A person moves house; a server moves to another place."""
    subject = said.subject
    is_human = subject.sort != "name" or not re.search(r"[\d_.]|^[a-z]+-", subject.words)
    if subject.is_person and is_human:
        return people.moved(said)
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
        return tastes.habit(replace(ended, verb="drink" if rest in ("coffee", "alcohol") else "eat", rest=rest))
    if re.fullmatch("(?:my|his|her) job", rest):
        return [said.clear("works at"), said.clear("workplace")] if rest == said.rest else []
    rest = re.sub(r"^(?:(?:my|his|her) job|working) (?:at|for) ", "", rest)
    if re.search(r"\bmoved\b", said.text, re.I):
        return people.lives_in(replace(ended, rest=rest))
    named = values.name(rest, any_case=said.text.islower()) == rest
    return people.works(replace(ended, rest=f"at {rest}")) if named else []


def _off(said: Statement) -> list[Draft]:
    is_off = said.rest == "off" and not said.negated or said.negated and not said.rest
    return events.cancelled(replace(said, negated=False)) if is_off else []


def _called_off(said: Statement) -> list[Draft]:
    return events.cancelled(said) or events.changed_by_someone(said)


def _has_attribute(said: Statement) -> list[Draft]:
    """Reads "I have a new number: 555 0100"."""
    found = re.fullmatch(r"a new ([\w ]+?)(?::|,| -) (.+)", said.rest)
    subject = read_subject(f"my {found[1]}") if found and said.subject.category == ME.category else None
    return _attribute(replace(said, subject=subject, rest=trimmed(found[2]))) if found and subject else []


_PERSON_RULES: dict[str, tuple[Rule, ...]] = {
    "have": (events.planned, tastes.has_allergy, people.has, _has_attribute),
    "come from": (people.comes_from,),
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
        _off,
        _of_person(people.is_a),
        _introduction,
        things.state,
        things.located,
    ),
    "happen": (events.scheduled,),
    "due": (events.due,),
    "move": (events.scheduled, events.changed_by_someone, _moved),
    "change": (_changed, events.scheduled, events.changed_by_someone),
    "cancel": (_called_off,),
    "called": (people.called,),
    "live in": (_based,),
    "located": (things.located,),
    "depend on": (things.depends_on,),
    **dict.fromkeys(("lead", "own", "manage"), (things.in_charge_of,)),
    **dict.fromkeys(("led by", "owned by", "managed by"), (things.answers_to,)),
}
