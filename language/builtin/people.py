"""Rules for what a person is, and where they live and work.

What a person can have two of, such as a job or a car, is a `member`: a new one replaces nothing.
"""

import re

from msgspec.structs import replace

from language.builtin import values
from language.builtin.statements import Statement
from language.builtin.vocabulary import RELATIONS, WORD_SPELLINGS, WORDS
from language.cities import is_city
from language.dates import DAY
from memory.drafts import Draft

_ADDRESS = re.compile(r"\d{1,5}[a-z]?,? [A-Z]")
_AGE = re.compile(r"(\d\d?)(?:[ -](?:years?|yrs?)[ -]old\b|$| (?=today|yesterday|last))")
_LONG_AGO = re.compile(
    r"\b(?:when (?:i|we|he|she) w|as an? (?:kid|child|teen)|(?:19|20)\d\d\b|once\b|ago\b|for an? )", re.I
)
_FOR_A_WHILE = re.compile(
    r"\b(?:today|tonight|tomorrow|this (?:week|month|term)|on \w+days?|until|for (?:\w+ ){1,3}(?:day|week|month)s?)\b"
)
_AT_EMPLOYER = re.compile(r"(?:^| )(at|for) ")
_AS_JOB = re.compile(r"(?:^|,? )as (?:an? |the )?")
_NOT_A_JOB = re.compile(
    r"\b(?:former|retired|aspiring|future|ex|amateur|terrible|bad|good|great|hard|home|my)\b"
)
_NAMED = re.compile(r"an? (?:[\w-]+ ){0,2}?(\w+),? (?:named|called) (.+)")


def lives_in(said: Statement) -> list[Draft]:
    if _ADDRESS.match(said.rest):
        return [said.value("address", values.before_reason(said.rest))]
    home = values.place(said.rest)
    if not home or values.is_partial(said.rest, home) or _FOR_A_WHILE.search(said.rest):
        return []
    # Someone who lives in Paris also lives in France, and in Belleville.
    return [(said.value if is_city(home) else said.member)("lives in", home, relates=True)]


def moved(said: Statement) -> list[Draft]:
    """People also move to banks, tools and desks, so only a city or an address is a home."""
    rest = re.sub(r"^(?:back |house )?to ", "", said.rest)
    if not said.subject.is_person or rest == said.rest or said.negated or _LONG_AGO.search(rest):
        return []
    is_home = is_city(values.place(rest) or "") or (_ADDRESS.match(rest) and values.head(rest).count(" ") > 1)
    return lives_in(replace(said, rest=rest)) if is_home else []


def comes_from(said: Statement) -> list[Draft]:
    origin = values.place(said.rest)
    return [said.member("comes from", origin, relates=True)] if origin else []


def born(said: Statement) -> list[Draft]:
    day = DAY.match(said.rest.removeprefix("on "))
    return [said.value("birthday", day[0])] if day and day["date"] else []


def called(said: Statement) -> list[Draft]:
    name = values.name(said.rest, any_case=True)
    if not name or values.is_nationality(name):
        return []
    # Someone may have two brothers or two dogs, and the name is what tells them apart.
    is_relative = said.subject.sort == "relative"
    several = is_relative and said.subject.category not in WORDS["one_of_a_kind"]
    return [(said.member if several else said.value)("name", name, relates=is_relative)]


def introduces(said: Statement) -> list[Draft]:
    """ "Hi, I'm Ana" and "my wife is Ana" may yet say something other than a name, so they replace none."""
    greets = said.subject.sort == "speaker" and re.match(r"(?:hi|hello|hey)\b", said.turn.text, re.I)
    if not (greets or said.subject.sort == "relative") or not said.rest.istitle() or said.negated:
        return []
    return called(replace(said, also=True)) if values.name(said.rest) == said.rest else []


def works(said: Statement) -> list[Draft]:
    """Reads "at Acme", "as a nurse", or both in either order, each into a text without the other."""
    at, role = _AT_EMPLOYER.search(said.rest), _AS_JOB.search(said.rest)
    first = min((found for found in (at, role) if found), key=re.Match.start, default=None)
    if first is None or first.start() > 0 or _FOR_A_WHILE.search(said.rest):
        return []
    drafts = []
    employer = values.name(said.rest[at.end() :], any_case=said.text.islower()) if at else None
    if at and employer and not is_city(employer) and not values.is_partial(said.rest, employer):
        # One also works "for" a manager or a client.
        drafts.append((said.value if at[1] == "at" else said.member)("works at", employer, relates=True))
    title = values.head(said.rest[role.end() :]) if role else ""
    if not values.is_remark(title) and title.count(" ") < 4 and not values.is_partial(said.rest, title):
        drafts.append(said.member("job", title))
    if at and role and len(drafts) == 2:
        second, (main, other) = (role, drafts) if first is at else (at, drafts[::-1])
        main.text = said.text.replace(said.rest[second.start() :], "")
        other.text = said.say("works", said.rest[second.start() :].lstrip(", "))
    return drafts


def promoted(said: Statement) -> list[Draft]:
    return works(replace(said, rest=f"as {said.rest}"))


def quit_job(said: Statement) -> list[Draft]:
    """ "I left Acme" takes back that employer and no other."""
    rest = re.sub(r" (?:last \w+|yesterday|today)$", "", values.before_reason(said.rest))
    if said.negated or not re.search(r"\b(?:quit|left|resigned|laid off|fired)\b", said.text):
        return []
    if rest == "my job" and "left" not in said.text:
        return [said.clear("works at")]
    ended = replace(said, negated=True, ended=True, rest=f"at {rest.removeprefix('my job at ')}")
    return works(ended) if values.name(ended.rest[3:]) == ended.rest[3:] else []


def age(said: Statement) -> list[Draft]:
    years = _AGE.match(said.rest)
    # "Sam is 40" is an age, but "Latency is 40" is not.
    if not years or (said.subject.sort == "name" and said.verb == "be" and years[0] == years[1]):
        return []
    return [said.value("age", years[1])]


def is_a(said: Statement) -> list[Draft]:
    """What follows "I am" or "she is": a diet, a job, an age."""
    phrase = values.head(said.rest)
    noun = re.sub(r"^(?:an? )?(?:strict )?", "", phrase.lower())
    if values.is_partial(said.rest, phrase):
        return []
    if noun in WORDS["diets"] and phrase == said.rest:
        return [said.value("diet", noun)]
    if noun in WORDS["dietary_needs"]:
        return [said.member("dietary need", noun.replace("-", " "))]
    if re.match("an? ", phrase) and noun.rpartition(" ")[2] in WORDS["jobs"] and not _NOT_A_JOB.search(noun):
        return promoted(said)
    return age(said)


def has(said: Statement) -> list[Draft]:
    """Reads "I have a dog named Bo"."""
    named = _NAMED.fullmatch(said.rest)
    relation = WORD_SPELLINGS.get(named[1], named[1]) if named else ""
    if not named or said.subject.sort != "speaker" or relation not in RELATIONS:
        return []
    return called(
        replace(said, subject=replace(said.subject, category=relation, sort="relative"), rest=named[2])
    )


def drives(said: Statement) -> list[Draft]:
    car = re.fullmatch(r"an? (?:[a-z]+ )?[A-Z].*", values.head(said.rest))
    return [said.member("car", car[0])] if car else []


def married_to(said: Statement) -> list[Draft]:
    spouse = values.name(said.rest)
    return [said.value("married to", spouse, relates=True)] if spouse else []
