"""Rules for what a person is, and where they live and work."""

import re

from msgspec.structs import replace

from language.builtin import values
from language.builtin.idioms import RECENTLY
from language.builtin.statements import Statement
from language.builtin.subjects import is_name
from language.builtin.vocabulary import (
    CAR_MAKES,
    COUNTED,
    DIETARY_NEEDS,
    DIETS,
    JOBS,
    MARITAL_STATES,
    NOT_NAMES,
    ONE_OF_A_KIND,
    PEOPLES,
    PLACES,
    RELATIONS,
    REMARKS,
    WORD_SPELLINGS,
    WORKPLACES,
)
from language.dates import DAY
from memory.drafts import Draft

ADDRESS = re.compile(r"\d{1,5}[a-z]?,? [^\W\d]", re.I)
_AGE = re.compile(
    r"(?:an? )?(\d{1,3}|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[- ](?!year)[a-z]+)?"
    rf"|(?:{values.NUMBER})(?= years? old))(?:[ -](?:years?|yrs?)[ -]old\b| ?y/?o\b| years of age|$"
    r"| (?=today|last|yesterday|this))",
    re.I,
)
_LONG_AGO = re.compile(
    r"\b(?:when (?:i|we|he|she) w|as an? (?:kid|child|teen)|(?:19|20)\d\d\b|once\b|for an? )", re.I
)
_AT_EMPLOYER = re.compile(r"(?:^| )(?:at|for|by|@) | with (?=(?-i:[A-Z]))", re.I)
_MANNER = re.compile(r"|remotely|full[- ]time|in \w+")
_FOR_A_WHILE = re.compile(
    r"(?<!started )\b(?:works?|working|living) .*\b(?:today|tonight|tomorrow|this week|this month|on \w+days?)\b"
    r"|(?<!been )\bliving .* for (?:\w+ ){1,3}(?:day|week)s?\b"
)
_AS_JOB = re.compile(r"(?:^|,? )as (?:an? |the )?", re.I)
_NOT_A_JOB = re.compile(
    r"\b(?:former|retired|aspiring|future|ex|amateur|wannabe|terrible|bad|good|great|hard|home|my)\b"
)
_AFTER_JOINING = re.compile(
    r"$| (?:as|last|this|in|on \w+day|today|yesterday|recently|\w+ \w+ ago)\b(?!.* to )"
)
_CAR = re.compile(r"(an?) (?:(?:new|used|[a-z]+(?= [A-Z])) )?(.+)")
_NAMED = re.compile(r"an? (?:[\w-]+ ){0,2}?(\w+),? (?:named|called) (.+)")
_COUNT = re.compile(rf"({values.NUMBER}|no) (\w+)", re.I)


def lives_in(said: Statement) -> list[Draft]:
    if ADDRESS.match(said.rest):
        return [said.value("address", values.before_reason(said.rest))]
    home = values.place(said.rest, any_case=True)
    if not home or values.is_partial(said.rest, home) or _FOR_A_WHILE.search(said.text):
        return []
    return [said.value("lives in", home, relates=True)]


def moved(said: Statement) -> list[Draft]:
    rest = re.sub(r"^(?:back |over |out |house |home )?to ", "", said.rest)
    if rest == said.rest or said.negated or _LONG_AGO.search(rest):
        return []
    home = values.place(rest)
    # A team moves to a new tool more often than to a little-known town.
    if said.subject.words.lower() == "we" and home and home.lower() not in PLACES:
        home = None
    is_address = ADDRESS.match(rest) and values.head(rest).istitle()
    return lives_in(replace(said, rest=rest)) if home or is_address else []


def comes_from(said: Statement) -> list[Draft]:
    origin = values.place(said.rest, any_case=said.text.islower())
    if not origin or values.is_partial(said.rest, origin):
        return []
    if said.verb == "grew up in":
        return [said.member("grew up in", origin, relates=True)]
    return [said.value("comes from", origin, relates=True)]


def born(said: Statement) -> list[Draft]:
    preposition, _, rest = said.rest.partition(" ")
    if preposition == "on" and (day := DAY.match(rest)) and day["date"]:
        return [said.value("birthday", day[0])]
    if preposition == "in" and re.fullmatch(r"\d{4}", rest):
        return [said.value("year of birth", rest)]
    birthplace = values.place(rest) if preposition == "in" else None
    return [said.value("born in", birthplace, relates=True)] if birthplace else []


def called(said: Statement) -> list[Draft]:
    name = values.name(said.rest, any_case=True)
    if not name or name.lower() in PEOPLES:
        return []
    # Someone may have two brothers or two dogs, and the name is what tells them apart.
    if said.subject.sort == "relative" and said.subject.category not in ONE_OF_A_KIND:
        return [said.member("name", name, relates=True)]
    return [said.value("name", name, relates=said.subject.sort == "relative")]


def works(said: Statement) -> list[Draft]:
    """Reads "at Acme", "as a nurse", or both in either order, each into a text without the other."""
    at, role = _AT_EMPLOYER.search(said.rest), _AS_JOB.search(said.rest)
    first = min((found for found in (at, role) if found), key=re.Match.start, default=None)
    if first is None or not _MANNER.fullmatch(said.rest, 0, first.start()):
        return []
    if _FOR_A_WHILE.search(said.text):
        return []
    employer = _employer(said, said.rest[at.end() :]) if at else []
    job = _job(said, values.head(said.rest[role.end() :])) if role else []
    if at and role and employer and job:
        if first is at:
            _divide(said, employer[0], job[0], said.rest[role.start() :])
        else:
            _divide(said, job[0], employer[0], said.rest[at.start() :])
    return employer + job


def joined(said: Statement) -> list[Draft]:
    # People join clubs and calls too, so only a bare name is an employer.
    employer = values.name(said.rest)
    if not employer or said.rest.startswith("the ") or said.negated or _LONG_AGO.search(said.rest):
        return []
    if not _AFTER_JOINING.match(said.rest, len(employer)):
        return []
    return works(replace(said, rest=f"at {said.rest}"))


def promoted(said: Statement) -> list[Draft]:
    return works(replace(said, rest=f"as {said.rest}"))


def age(said: Statement) -> list[Draft]:
    years = _AGE.match(said.rest)
    # "Sam is 40" is an age, but "Latency is 40" is not.
    if not years or (said.subject.sort == "name" and said.verb == "be" and years[0] == years[1]):
        return []
    return [said.value("age", years[1])]


def is_a(said: Statement) -> list[Draft]:
    """What follows "I am" or "she is": a diet, a job, an age."""
    phrase = values.head(said.rest)
    noun = re.sub(r"^(?:on )?(?:an? )?(?:strict |proud |happily |newly |fully )?| diet$", "", phrase.lower())
    if values.is_partial(said.rest, phrase):
        return [] if said.negated else _diets(said)
    if noun in DIETS or noun in DIETARY_NEEDS:
        return [_diet(said, noun)]
    if noun in MARITAL_STATES and phrase == said.rest:
        return [said.value("marital status", noun)]
    if re.match("an? |the ", phrase) and noun.rpartition(" ")[2] in JOBS and not _NOT_A_JOB.search(noun):
        return works(replace(said, rest=f"as {said.rest}"))
    return age(said)


def introduces(said: Statement) -> list[Draft]:
    """Reads "I'm Ana" and "my wife is Ana"."""
    name = values.name(said.rest)
    if name != said.rest or not name.istitle() or (said.text.istitle() and len(said.text.split()) > 3):
        return []
    if not re.fullmatch(r"[^\d]+", name) or name.lower() in REMARKS or name.lower() in PLACES:
        return []
    return called(said)


def has(said: Statement) -> list[Draft]:
    """Pets and relatives."""
    if (named := _NAMED.fullmatch(said.rest)) and said.subject.sort == "speaker":
        relation = WORD_SPELLINGS.get(named[1], named[1])
        owned = replace(said.subject, category=relation, sort="relative")
        return called(replace(said, subject=owned, rest=named[2])) if relation in RELATIONS else []
    if count := _COUNT.fullmatch(said.rest):
        noun = WORD_SPELLINGS.get(count[2].lower(), count[2].lower())
        noun += "s" * (count[1].lower() in ("one", "1"))
        # "I adopted two cats" does not say how many there are now.
        is_total = re.search(r"\bha(?:ve|s)\b|'ve got", said.text, re.I)
        return [said.value(f"number of {noun}", count[1])] if noun in COUNTED and is_total else []
    article, _, noun = said.rest.lower().partition(" ")
    noun = WORD_SPELLINGS.get(noun, noun)
    return [said.member("has", noun)] if article in ("a", "an") and noun in RELATIONS else []


def drives(said: Statement) -> list[Draft]:
    car = _CAR.fullmatch(values.head(said.rest))
    if not car or re.search(r" for (?!\w+ years)", said.rest):  # "for work", "for my daughter"
        return []
    if values.is_partial(said.rest, car[2]):
        return []
    if said.ended and car[2] == "car":
        return [said.clear("car")]
    named = not car[2].islower() or car[2].split()[0] in CAR_MAKES
    return [said.value("car", f"{car[1]} {car[2]}")] if named else []


def has_car(said: Statement) -> list[Draft]:
    """Reads "I have a Honda Civic", but not "I have a Honda mower" or "I got a Kia from the rental desk"."""
    car = _CAR.fullmatch(re.sub(f"{RECENTLY}$", "", said.rest, count=1))
    make, *model = car[2].split() if car else [""]
    return drives(said) if make.lower() in CAR_MAKES and all(map(is_name, model)) else []


def married_to(said: Statement) -> list[Draft]:
    spouse = values.name(said.rest)
    return [said.value("married to", spouse, relates=True)] if spouse else []


def _diet(said: Statement, noun: str, text: str | None = None) -> Draft:
    if noun in DIETS:
        return said.value("diet", noun, text)
    return said.member("dietary need", noun.replace("-", " "), text)


def _diets(said: Statement) -> list[Draft]:
    listed = values.items(said.rest.lower())
    if " or " in said.rest or not all(noun in DIETS or noun in DIETARY_NEEDS for noun in listed):
        return []
    return [_diet(said, noun, said.say("is", noun)) for noun in listed]


def _employer(said: Statement, rest: str) -> list[Draft]:
    name = values.name(rest, any_case=True)
    if name and name.lower() not in PLACES and not values.is_partial(rest, name):
        return [said.value("works at", name, relates=True)]
    # "A startup" may describe the employer that was named before, so it has a key of its own.
    phrase = values.head(rest)
    if re.match("an? ", phrase) and phrase.rpartition(" ")[2] in WORKPLACES:
        return [] if values.is_partial(rest, phrase) else [said.value("workplace", phrase)]
    return []


def _job(said: Statement, title: str) -> list[Draft]:
    unfit = values.is_remark(title) or title in NOT_NAMES or title in ("team", "volunteer", "much", "well")
    if unfit or len(title.split()) > 5 or values.is_partial(said.rest, title):
        return []
    return [said.value("job", title)]


def _divide(said: Statement, first: Draft, second: Draft, second_words: str) -> None:
    first.text = said.text.replace(second_words, "")
    second.text = said.say("works", second_words.lstrip(", "))
