"""Rules for likes, habits, allergies and languages: the things of which a person has many."""

import re

from msgspec.structs import replace

from factbus.models import SPEAKER
from language.builtin import values
from language.builtin.statements import Statement
from language.builtin.subjects import plain_words
from language.builtin.vocabulary import CHOICES, LANGUAGES, RIVALS
from memory.drafts import Draft

_DEGREE = re.compile(r",? (?:a lot|so much|very much|at all|much|the most|either|a bit|lately|best)$", re.I)
_COMPARISON = re.compile(r" (?:over|to|rather than|instead of|more than|better than) ")
_ALLERGY = re.compile(
    r"(?:an? )?(?:(?:severe|mild|bad|serious|slight|strong) )?(?:allerg(?:y|ies) to (.+)|(.+) allergy)"
)
_COMPLIMENT = re.compile(r"the (?!beach|ocean|sea$|outdoors|mountains|rain|gym|cold|heat)[a-z-]+")
_TIME_OF_DAY = re.compile(r"(.+) in (?:morning|afternoon|evening)s?")
_SWITCHED = re.compile(r"(?:i(?:'?ve| have)? )?(?:just )?switched from ([\w ]{1,30}?) to ", re.I)
_FLUENCY = re.compile(r"\b(?:fluent|some|a little|a bit of|basic|native) | (?:fluently|well|natively)\b")


def likes(said: Statement) -> list[Draft]:
    """One slot for each thing, whichever way the opinion goes, so that a change of mind replaces it."""
    if said.verb == "dislike" and said.negated and not said.ended:
        return []
    phrase = _object(said)
    if said.verb == "prefer" or re.search(" (?:more|better) than ", phrase):
        return _prefers(said, phrase)
    liked = (said.verb == "like") != said.negated
    opinion = "likes" if liked else "does not like"
    if said.verb == "dislike" and said.negated:
        opinion = "no longer dislikes"
    return [
        _stance(said, f"preference for {_topic(thing)}", f"{opinion} {thing}", text)
        for thing, text in _each(said, phrase)
    ]


def habit(said: Statement) -> list[Draft]:
    """What someone eats, drinks, plays or uses, and whether they smoke. A denial is the current value."""
    phrase = _object(said)
    doing = f"does not {said.verb}" if said.negated else f"{said.verb}s"
    if not phrase and said.verb in ("smoke", "drink"):
        return [_stance(said, f"{said.verb}s", doing, said.text)]
    return [
        _stance(said, f"{said.verb}s {_topic(thing)}", f"{doing} {thing}", text)
        for thing, text in _each(said, phrase)
    ]


def switched_from(text: str) -> list[Draft]:
    """Ends the habit that "I switched from Vim to Emacs" leaves behind."""
    old = _SWITCHED.match(text)
    keys = [f"{verb} {_topic(old[1])}" for verb in ("uses", "drinks")] if old else []
    return [Draft(SPEAKER, key, None, text, own=True, retract=True) for key in keys]


def allergic(said: Statement) -> list[Draft]:
    return [said.member("allergic to", thing, text) for thing, text in _each(said, _object(said))]


def has_allergy(said: Statement) -> list[Draft]:
    allergy = _ALLERGY.fullmatch(values.before_reason(said.rest))
    if allergy and allergy[1]:
        return allergic(replace(said, rest=allergy[1]))
    if not allergy or values.is_remark(allergy[2]) or values.items(allergy[2]) != [allergy[2]]:
        return []
    # "A peanut allergy" must land where "allergic to peanuts" does.
    counted = allergy[2].endswith(("nut", "egg", "cat", "dog", "bee", "almond", "cashew"))
    return [said.member("allergic to", allergy[2] + "s" * counted)]


def speaks(said: Statement) -> list[Draft]:
    phrase = _object(said)
    listed = {_FLUENCY.sub("", entry): entry for entry in values.SEPARATOR.split(phrase)}
    if not all(language.lower() in LANGUAGES for language in listed):
        return []
    return [said.member("speaks", name, said.text.replace(phrase, entry)) for name, entry in listed.items()]


def _prefers(said: Statement, phrase: str) -> list[Draft]:
    chosen, *others = _COMPARISON.split(phrase, maxsplit=1)
    if said.negated or not all(values.items(option) == [option] for option in (chosen, *others)):
        return []
    topic = _topic(chosen)
    kind = topic.rpartition(" ")[2].removesuffix("s")
    if kind in CHOICES and " " in topic:
        return [said.value(f"preferred {kind}", chosen)]
    if topic in RIVALS and all(_topic(other) in RIVALS for other in others):
        return [said.value(f"preferred {RIVALS[topic]}", chosen)]
    if (timed := _TIME_OF_DAY.fullmatch(topic)) and not others:
        return [said.value(f"preferred time for {timed[1]}", chosen)]
    if others:
        pair = " and ".join(sorted((topic, _topic(others[0]))))
        return [said.value(f"preference between {pair}", chosen)]
    return [_stance(said, f"preference for {topic}", f"prefers {chosen}", said.text)]


def _object(said: Statement) -> str:
    return _DEGREE.sub("", values.before_reason(f" {said.rest}")).strip()


def _each(said: Statement, phrase: str) -> list[tuple[str, str]]:
    """Each thing in a list, with the clause as it would read about that thing alone."""
    things = values.items(phrase)
    if _COMPLIMENT.fullmatch(phrase) or (len(things) > 1 and not _is_list(phrase, things)):
        return []
    if phrase.startswith("to "):
        things = [f"to {thing.removeprefix('to ')}" for thing in things]
    before, _, after = said.text.rpartition(phrase) if phrase else ("", "", "")
    return [(thing, f"{before}{thing}{after}") for thing in things] if before else []


def _is_list(phrase: str, things: list[str]) -> bool:
    """Whether each entry stands alone, unlike those of "hot and spicy food" or "dry, dull books"."""
    *first, last = (thing.removeprefix("to ").split() for thing in things)
    if phrase.startswith("the ") or (phrase.endswith(f", {things[-1]}") and len(last) > 1) or len(last) > 2:
        return False
    return (
        len(last) == 1 or len(first[-1]) > 1 or first[-1][0].endswith(("s", "fish")) or first[-1][0].istitle()
    )


def _topic(thing: str) -> str:
    return " ".join(plain_words(thing.removeprefix("to ").split()))


def _stance(said: Statement, key: str, value: str, text: str) -> Draft:
    return replace(said, negated=False, also=False).value(key, value, text)
