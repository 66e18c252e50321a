"""Rules for meetings, flights and deadlines, and for their changes.

An event's date, time and location each have a key, so that a change of one leaves the others.
"""

import re
from typing import NamedTuple

from msgspec.structs import replace

from language.builtin.statements import Statement, trimmed
from language.builtin.subjects import Subject, read_subject
from language.builtin.vocabulary import EVENTS, FREQUENT_EVENTS, RECURRING_EVENTS, REMARKS
from language.dates import CLOCK, DAY, with_date
from memory.drafts import Draft, Turn

_PREPOSITION = re.compile(
    r"(?:^|,? )(?:(?:back|up|forward|out) )?(?:(?:on|at|to|for|by|until|till|from|in|@|around) )?$"
)
_TIME_RANGE = re.compile(r" ?(?:-|–|to|until) ?\d\d?(?::\d\d)? ?(?:[ap]m)?(?!\w)", re.I)
_RANGE_START = re.compile(r"\b\d\d?[-–]$")
_VENUE = re.compile(
    r"(?:^| )(?:in|at|to|on) ((?i:room|building|gate) \w+|(?:the )?[A-Z][\w'-]+(?: [A-Z0-9][\w'-]*){0,3})"
)
_LINK = re.compile(r" (?:with|for|to|of|about|at|on|in) ")
_SAME_EVENT = {"daily": "standup", "daily standup": "standup", "standup meeting": "standup"}
_POSTPONED = re.compile(r"\b(?:postponed|put off)\b", re.I)
_SHARED = re.compile(r"(?:my|our) (?:meeting|call|appointment|interview)", re.I)
_ORDER = re.compile(
    r"\w+ (?:the|an?|my|our) |\w+ed |(?:make|book|schedule|set|need|want|find|get|cancel|move|had"
    r"|call(?! with)|visit) ",
    re.I,
)
_ONE_OFF = re.compile(
    r"(?<!from )(?<!starting )\b(?:today|tomorrow|only)\b", re.I
)  # of what happens every day
_UNSETTLED = re.compile(r"\b(?:yesterday|last|ago|or)\b", re.I)  # in the past, or one of two


class _Part(NamedTuple):
    start: int  # with its preposition
    end: int
    key: str
    words: str
    value: str


def scheduled(said: Statement) -> list[Draft]:
    """Reads "the audit is on Friday at 3" and "the audit was moved to Friday"."""
    moved = said.verb in ("move", "change")
    if moved:
        said = _without_old_time(said)
    if said.subject.sort in ("speaker", "relative"):
        return []
    name = re.sub(r" (?:date|day|time|start time)$|^(?:date|time) (?:of|for) ", "", said.subject.category)
    said = replace(said, subject=replace(said.subject, category=name))
    known = is_event(said.subject)
    # Only "on" or "at" tells that some other noun is an event: "the hackathon is on Friday".
    if not known and not moved and not said.rest.startswith(("on ", "at ")):
        return []
    if not known and moved and said.rest.startswith(("in ", "on ", "last ", "this ")):  # "Tom moved in May"
        return []
    parts = _parts(said.rest, said.turn, with_venue=known)
    if not parts or parts[0].start > 0:
        return cancelled(said) if known and not said.rest and _POSTPONED.search(said.text) else []
    if said.also or _UNSETTLED.search(said.rest) or (not known and parts[0].words.isdigit()):
        return []
    said = replace(said, subject=_event(said.subject))
    if _ONE_OFF.search(said.rest) and said.subject.category.endswith("standup"):
        return []
    if said.negated:
        return [said.clear(part.key) for part in parts if said.ended]
    first, *others = parts
    text = said.text
    for part in others:
        text = text.replace(said.rest[part.start : part.end], "")
    drafts = [said.value(first.key, first.value, text.replace(first.words, first.value))]
    for part in others:
        words = said.rest[part.start : part.end].strip(", ").replace(part.words, part.value)
        drafts.append(said.value(part.key, part.value, said.say("is", words)))
    return [*drafts, said.clear("status")]


def cancelled(said: Statement) -> list[Draft]:
    one_day = DAY.search(said.text)
    said = _without_old_time(said)
    if said.subject.sort in ("speaker", "relative") or not is_event(said.subject):
        return []
    # "Standup is cancelled tomorrow" leaves every other day's standup as it was.
    if one_day and not RECURRING_EVENTS.isdisjoint(said.subject.category.split()):
        return []
    said = replace(said, subject=_event(said.subject))
    status = said.value("status", "postponed" if _POSTPONED.search(said.text) else "cancelled")
    return [status] if said.negated else [status, *map(said.clear, ("date", "time", "location"))]


def changed_by_someone(said: Statement) -> list[Draft]:
    """Reads "we pushed the audit to Friday" and "they cancelled my flight"."""
    if said.negated:
        return []
    parts = _parts(said.rest, said.turn, with_venue=False)
    new = [
        part for part in parts if re.search(r"\b(?:to|until|till|for)\b", said.rest[part.start : part.end])
    ]
    cut = new[0].start if new and said.verb != "cancel" else len(said.rest)
    event = read_subject(said.rest[:cut]) if cut else None
    if event is None:
        return []
    # In "Acme moved our meeting", the meeting is the one with Acme.
    if said.subject.sort != "speaker" and _SHARED.fullmatch(event.words):
        event = replace(event, category=f"{said.subject.category} {event.category}")
    passive = replace(said, subject=event, rest=said.rest[cut:].strip())
    return cancelled(passive) if said.verb == "cancel" else scheduled(passive)


def planned(said: Statement) -> list[Draft]:
    """Reads "I have a call with Acme on Friday", "I'm meeting Ana at 3" and "I fly to Rome on Friday"."""
    if said.subject.sort != "speaker" or said.negated:
        return []
    noun = {"meet": "meeting with ", "fly": "flight to "}.get(said.verb, "")
    owner = "my" if said.subject.words.lower() == "i" else "our"
    return _announced(said, f"{owner} {noun}", re.sub(r"^(?:an?|my|our|the) ", "", said.rest))


def headline(text: str, turn: Turn) -> list[Draft]:
    """Reads a clause with no verb: "Dentist appointment tomorrow at 3"."""
    if EVENTS.isdisjoint(text.lower().split()[:4]) or _ORDER.match(text):
        return []
    return _announced(Statement(turn, text, Subject("", "", "thing"), "be", ""), "", trimmed(text))


def due(said: Statement) -> list[Draft]:
    subject = said.subject
    if subject.sort in ("speaker", "relative"):
        return []
    return scheduled(replace(said, subject=replace(subject, category=f"{subject.category} deadline")))


def is_event(subject: Subject) -> bool:
    return _LINK.split(subject.category, maxsplit=1)[0].rpartition(" ")[2] in EVENTS


def _announced(said: Statement, start: str, rest: str) -> list[Draft]:
    parts = _parts(rest, said.turn, with_venue=False)
    event = read_subject(start + rest[: parts[0].start]) if parts and parts[0].start else None
    if not event or not is_event(event) or event.category in FREQUENT_EVENTS:
        return []
    if event.category.split()[0] in REMARKS:  # "great meeting today"
        return []
    if re.match(r",? (?:until|till|to|in) ", rest[parts[0].start :]):
        return []
    return scheduled(replace(said, subject=event, verb="be", rest=rest[parts[0].start :].strip(", ")))


def _event(subject: Subject) -> Subject:
    """The subject under the name that "meeting with Acme" and "Acme's meeting" share."""
    noun, *others = _LINK.split(subject.category.replace("'s ", " "))
    name = " ".join(word for word in " ".join((*others, noun)).split() if word not in ("my", "our"))
    return replace(subject, category=_SAME_EVENT.get(name, name), several=False)


def _without_old_time(said: Statement) -> Statement:
    """Takes the day out of "Tuesday's audit" and "the audit on Tuesday", since it no longer holds."""
    words = said.subject.words
    for pattern in (DAY, CLOCK):
        if old := pattern.search(words):
            before = _PREPOSITION.sub("", words[: old.start()])
            after = words[old.end() :].removeprefix("'s").strip()
            if after.startswith("with ") and before.lower() in ("my", "our", "the"):  # "my 3pm with Acme"
                after = f"meeting {after}"
            words = f"{before} {after}".strip()
    subject = read_subject(words) if words and words != said.subject.words else None
    if subject is None:
        return said
    return replace(said, subject=subject, text=said.text.replace(said.subject.words, words))


def _parts(rest: str, turn: Turn, with_venue: bool) -> list[_Part]:
    """The date, time and location in a phrase, in the order that they were said."""
    found = []
    if day := DAY.search(rest):
        found.append((*day.span(), "date", with_date(day, turn.at)))
    # The day's own figures and capitals must not be read as a time or a venue.
    blanked = rest.replace(day[0], "mon".ljust(len(day[0]))[: len(day[0])]) if day else rest
    if clock := CLOCK.search(blanked):
        opening, closing = _RANGE_START.search(rest, 0, clock.start()), _TIME_RANGE.match(rest, clock.end())
        start, end = (opening or clock).start(), (closing or clock).end()
        found.append((start, end, "time", rest[start:end]))
    venue = _VENUE.search(blanked) if with_venue else None
    if venue and not any(start < venue.end() and venue.start(1) < end for start, end, *_ in found):
        found.append((*venue.span(1), "location", venue[1]))
    return [
        _Part(len(_PREPOSITION.sub("", rest[:start], count=1)), end, key, rest[start:end], value)
        for start, end, key, value in sorted(found)
    ]
