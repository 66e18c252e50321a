"""Rules for likes, habits, allergies and languages: the things of which a person has many."""

import re

from msgspec.structs import replace

from language.builtin import values
from language.builtin.statements import Statement
from language.builtin.subjects import plain_words
from language.builtin.vocabulary import RIVALS, WORDS
from memory.drafts import Draft

_DEGREE = re.compile(r",? (?:a lot|so much|very much|at all|much|either)$", re.I)
_COMPARISON = re.compile(r" (?:over|to|rather than|instead of) ")
_ALLERGY = re.compile(r"(?:an? )?(?:(?:severe|mild|bad|serious) )?(?:allerg(?:y|ies) to (.+)|(.+) allergy)")
_HABITS = {"eating": "eat", "drinking": "drink", "smoking": "smoke", "using": "use"}


def likes(said: Statement) -> list[Draft]:
    """One slot for each thing, whichever way the opinion goes, so that a change of mind replaces it."""
    if said.verb == "prefer":
        return _prefers(said)
    if said.verb == "dislike" and said.negated:
        return []
    opinion = "likes" if (said.verb == "like") != said.negated else "does not like"
    return [
        _stance(said, f"preference for {_topic(one)}", f"{opinion} {one}", text) for one, text in _each(said)
    ]


def habit(said: Statement) -> list[Draft]:
    """What someone eats, drinks or uses, and whether they smoke. A denial is the current value."""
    doing = f"does not {said.verb}" if said.negated else f"{said.verb}s"
    if not _object(said) and said.verb in ("smoke", "drink"):
        return [_stance(said, f"{said.verb}s", doing, said.text)]
    return [_stance(said, f"{said.verb}s {_topic(one)}", f"{doing} {one}", text) for one, text in _each(said)]


def quit_habit(said: Statement) -> list[Draft]:
    first, _, rest = said.rest.partition(" ")
    if first not in _HABITS or said.negated:
        return []
    return habit(replace(said, negated=True, verb=_HABITS[first], rest=rest))


def allergic(said: Statement) -> list[Draft]:
    # "A strawberry allergy" ends with "not allergic to strawberries".
    forms = _numbers if said.negated else lambda thing: [thing]
    return [said.member("allergic to", form, text) for thing, text in _each(said) for form in forms(thing)]


def has_allergy(said: Statement) -> list[Draft]:
    allergy = _ALLERGY.fullmatch(values.before_reason(said.rest))
    thing = allergy and (allergy[1] or allergy[2])
    return allergic(replace(said, rest=thing)) if thing and not values.is_remark(thing) else []


def speaks(said: Statement) -> list[Draft]:
    listed = _each(said)
    if not all(name.rpartition(" ")[2].lower() in WORDS["languages"] for name, _ in listed):
        return []
    return [said.member("speaks", name.rpartition(" ")[2], text) for name, text in listed]


def _prefers(said: Statement) -> list[Draft]:
    chosen, *others = _COMPARISON.split(_object(said), maxsplit=1)
    topic = _topic(chosen)
    kind = topic.rpartition(" ")[2].removesuffix("s")
    if said.negated or values.items(chosen) != [chosen]:
        return []
    if kind in WORDS["choices"] and topic.count(" ") == 1:
        return [said.value(f"preferred {kind}", chosen)]
    if topic in RIVALS and all(_topic(other) in RIVALS for other in others):
        return [said.value(f"preferred {RIVALS[topic]}", chosen)]
    return [] if others else [_stance(said, f"preference for {topic}", f"prefers {chosen}", said.text)]


def _object(said: Statement) -> str:
    return _DEGREE.sub("", values.before_reason(f" {said.rest}")).strip()


def _each(said: Statement) -> list[tuple[str, str]]:
    """Each thing in a list, with the clause as it would read about that thing alone."""
    phrase = _object(said)
    things = values.items(phrase)
    # "Love the photo" is a compliment, and "hot and spicy food" is one thing.
    if phrase.startswith("the ") or (len(things) > 1 and " " in things[-1] and said.verb != "allergic to"):
        return []
    before, _, after = said.text.rpartition(phrase) if phrase else ("", "", "")
    return [(thing, f"{before}{thing}{after}") for thing in things] if before else []


def _numbers(noun: str) -> list[str]:
    """The noun as it may have been said before, in the singular or the plural."""
    others = [re.sub("ies$", "y", noun), noun.removesuffix("s"), noun.removesuffix("es")]
    return list(dict.fromkeys([noun, *(others if noun.endswith("s") else [re.sub("y$", "ie", noun) + "s"])]))


def _topic(thing: str) -> str:
    return " ".join(plain_words(thing.removeprefix("to ").split()))


def _stance(said: Statement, key: str, value: str, text: str) -> Draft:
    return replace(said, negated=False, also=False).value(key, value, text)
