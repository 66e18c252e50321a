"""Turns one clause into keyed drafts, by the rules of its verb."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from language.builtin import attributes, events, people, tastes, things
from language.builtin.statements import Statement, statements, trimmed
from memory.drafts import Draft, Said

Rule = Callable[[Statement], list[Draft]]

_LONGEST_NAME = 100  # characters in a category or key
# The ways in which a clause names the value that it replaces.
_OLD_VALUE = re.compile(
    r"(?P<change>\b(?:moved|changed|pushed|rescheduled|postponed|shifted|relocated|bumped|slipped|updated|delayed"
    r"|promoted)\b.{0,60}?)(?: from .{1,50}?(?= (?:to|until) )|(?P<new> to .{1,50}?) from [^,.;!]+)"
    r"|(?:, not(?! sure| only| just| too| that| bad)| instead of)(?: [^\s,.;!]+){1,3}(?=[,.;!]|$)"
    r"| ?\((?:was|not|previously|used to be) [^)]*\)",
    re.I,
)
_MAY_NAME_OLD_VALUE = re.compile(r", not|\(| (?:from|instead) ", re.I)
# Openings that are no statement in form, each with the statement that it makes.
_PHRASES = [
    (re.compile(phrase, re.I), plain)
    for phrase, plain in (
        (r"(?:you can |please )?call me (?=(?-i:[A-Z][a-z]+)(?<!day)$)", "my nickname is "),
        (r"i (?:go by|use) ((?:s?he|they)/[\w/]+)(?: pronouns)?$", r"my pronouns are \1"),
        (r"(?:you can )?(?:reach|contact) me (?:at|on) ", "I can be reached at "),
        (
            r"(?:i prefer to be contacted|(?:please )?contact me) (?:by|via) (email|phone|text)$",
            r"I prefer \1",
        ),
        (r"i (?:just )?(?:got|was) (?:laid off|fired)$", "I quit my job"),
        (r"(?:last \w+|yesterday),? (?=(?:i|we) moved )", ""),
        (r"they (?=(?:moved|pushed|rescheduled|postponed|cancell?ed) (?:the|my|our) )", "we "),
    )
]
_ANY_PHRASE = re.compile("|".join(phrase.pattern for phrase, _ in _PHRASES), re.I)


class Reading(NamedTuple):
    drafts: list[Draft]
    statement: Statement | None


def read_clause(text: str, turn: Said, *, first: bool) -> Reading:
    """The keyed drafts in a clause, with the statement behind them. No drafts means that it is a note."""
    if "prefer" not in text and _MAY_NAME_OLD_VALUE.search(text):
        text = _OLD_VALUE.sub(r"\g<change>\g<new>", text)
    wording = trimmed(text)
    for phrase, plain in _PHRASES if _ANY_PHRASE.match(wording) else ():
        if found := phrase.match(wording):
            wording = found.expand(plain) + wording[found.end() :]
    likeliest = None
    for said in statements(wording, text, turn, first):
        likeliest = likeliest or said
        for rule in _RULES.get(said.verb, ()):
            drafts = rule(said)
            if drafts and all(map(_is_sound, drafts)):
                return Reading(drafts, said)
    return Reading([], likeliest)


def names_old_value(said: Statement | None, drafts: list[Draft]) -> bool:
    """Whether a clause only says what these drafts' slots held before: "it was blue", "it isn't Tuesday"."""
    if not said or not (said.verb == "was" or (said.verb == "be" and said.negated)):
        return False
    present = replace(said, verb="be", negated=False)
    slots = {(one.category, one.key) for rule in _RULES["be"] for one in rule(present) if not one.retract}
    return bool(slots) and slots <= {(one.category, one.key) for one in drafts if not one.retract}


def _is_sound(draft: Draft) -> bool:
    return draft.value != "" and max(len(draft.category), len(draft.key)) <= _LONGEST_NAME


def _of_person(rule: Rule) -> Rule:
    return lambda said: rule(said) if said.subject.is_person else []


_PERSON_RULES: dict[str, tuple[Rule, ...]] = {
    "have": (tastes.has_allergy, people.has),
    "come from": (people.comes_from,),
    "born": (people.born,),
    "turn": (people.age,),
    "work": (people.works,),
    "promoted": (people.promoted,),
    "quit": (tastes.quit_habit, people.quit_job),
    "become": (people.is_a,),
    "married to": (people.married_to,),
    "drive": (people.drives,),
    "allergic to": (tastes.allergic,),
    "speak": (tastes.speaks,),
    "reach": (attributes.reached_at,),
    **dict.fromkeys(("like", "dislike", "prefer"), (tastes.likes,)),
    **dict.fromkeys(("eat", "drink", "smoke", "use"), (tastes.habit,)),
    **dict.fromkeys(("lead", "own", "manage"), (things.in_charge_of,)),
}
_RULES: dict[str, tuple[Rule, ...]] = {
    **{verb: tuple(map(_of_person, rules)) for verb, rules in _PERSON_RULES.items()},
    "be": (
        attributes.attribute,
        events.scheduled,
        _of_person(people.is_a),
        people.introduces,
        things.located,
    ),
    "happen": (events.scheduled,),
    "due": (events.due,),
    "move": (events.scheduled, events.changed_by_someone, people.moved, things.located),
    "change": (events.scheduled, attributes.changed),
    "cancel": (events.cancelled, events.changed_by_someone),
    "called": (people.called,),
    "live in": (_of_person(people.lives_in),),
    "located": (things.located,),
    "depend on": (things.depends_on,),
    **dict.fromkeys(("led by", "owned by", "managed by"), (things.answers_to,)),
}
