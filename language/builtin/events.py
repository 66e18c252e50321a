"""Rules for meetings, flights and deadlines, and for their changes.

An event's date, time and location each have a key, so that a change of one leaves the others.
"""

import re
from typing import NamedTuple

from msgspec.structs import replace

from language.builtin.statements import Statement
from language.builtin.subjects import Subject, read_subject
from language.builtin.vocabulary import WORDS
from language.dates import CLOCK, DAY, with_date
from memory.drafts import Draft, Said

_PREPOSITION = re.compile(
    r"(?:^|,? )(?:(?:back|up|forward|out) )?(?:(?:on|at|to|for|by|until|till|from|in|@|around) )?$"
)
_TIME_RANGE = re.compile(r" ?(?:-|–|to|until) ?\d\d?(?::\d\d)? ?(?:[ap]m)?(?!\w)", re.I)
_RANGE_START = re.compile(r"\b\d\d?[-–]$")
_VENUE = re.compile(
    r"(?:^| )(?:in|at|to|on) ((?i:room|building|gate) \w+|(?:the )?[A-Z][\w'-]+(?: [A-Z0-9][\w'-]*){0,3})"
)
_LINK = re.compile(r" (?:with|for|to|of|about|at|on|in) ")
_SAME_EVENT = {"daily": "standup", "daily standup": "standup"}
_SHARED = re.compile(r"(?:my|our) (?:meeting|call|appointment|interview)", re.I)
_ONE_OFF = re.compile(r"(?<!from )\b(?:today|tomorrow|only|this|next)\b", re.I)  # of what happens every day
_UNSETTLED = re.compile(r"\b(?:yesterday|last|ago|or)\b", re.I)  # in the past, or one of two


class _Part(NamedTuple):
    start: int  # with its preposition
    end: int
    key: str
    words: str
    value: str


def scheduled(said: Statement) -> list[Draft]:
    """Reads "the audit is on Friday at 3" and "the audit was moved to Friday"."""
    if said.verb in ("move", "change"):
        said = _without_old_time(said)
    if said.subject.sort in ("speaker", "relative"):
        return []
    name = re.sub(r" (?:date|day|time|start time)$|^(?:date|time) (?:of|for) ", "", said.subject.category)
    said = replace(said, subject=replace(said.subject, category=name))
    parts = _parts(said.rest, said.turn) if _is_event(said.subject) else []
    if not parts or parts[0].start > 0 or said.also or _UNSETTLED.search(said.rest):
        return []
    said = replace(said, subject=_event(said.subject))
    if _ONE_OFF.search(said.rest) and _recurs(said.subject):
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
    if said.subject.sort in ("speaker", "relative") or not _is_event(said.subject):
        return []
    # "Standup is cancelled tomorrow" leaves every other day's standup as it was.
    if one_day and _recurs(said.subject):
        return []
    said = replace(said, subject=_event(said.subject))
    status = said.value("status", "cancelled")
    return [status] if said.negated else [status, *map(said.clear, ("date", "time", "location"))]


def changed_by_someone(said: Statement) -> list[Draft]:
    """Reads "we pushed the audit to Friday" and "they cancelled my flight"."""
    if said.negated:
        return []
    parts = _parts(said.rest, said.turn)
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


def due(said: Statement) -> list[Draft]:
    subject = said.subject
    if subject.sort in ("speaker", "relative"):
        return []
    return scheduled(replace(said, subject=replace(subject, category=f"{subject.category} deadline")))


def _is_event(subject: Subject) -> bool:
    return _LINK.split(subject.category, maxsplit=1)[0].rpartition(" ")[2] in WORDS["events"]


def _recurs(subject: Subject) -> bool:
    return not WORDS["recurring_events"].isdisjoint(subject.category.split())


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
            words = f"{before} {after}".strip()
    subject = read_subject(words) if words and words != said.subject.words else None
    if subject is None:
        return said
    return replace(said, subject=subject, text=said.text.replace(said.subject.words, words))


def _parts(rest: str, turn: Said) -> list[_Part]:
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
    venue = _VENUE.search(blanked)
    if venue and not any(start < venue.end() and venue.start(1) < end for start, end, *_ in found):
        found.append((*venue.span(1), "location", venue[1]))
    return [
        _Part(len(_PREPOSITION.sub("", rest[:start], count=1)), end, key, rest[start:end], value)
        for start, end, key, value in sorted(found)
    ]
