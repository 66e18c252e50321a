"""Reads a noun phrase as the subject of a fact."""

import re
from typing import Literal

from msgspec import Struct

from factbus.models import SPEAKER
from language.builtin.vocabulary import RELATIONS, WORD_SPELLINGS, WORDS

_LONGEST = 8  # words
_SPEAKER = re.compile(r"i|we|my \w+ and i|me and my \w+", re.I)
_PLAIN = re.compile(r"[\w#][\w '.:&/#+-]*")
_POSSESSIVE = re.compile(r"(.+?)(?:'s|(?<=s)') (.+)")
_CONTRACTED_VERB = re.compile(r"'(?:t|m|d|ll|ve|re)\b|\b(?:it|that|there|he|she|let|what|here)'s", re.I)
_LINKS = frozenset({"of", "for", "with", "to", "at", "about", "on", "in"})
_DETERMINERS = frozenset({"the", "my", "our"})
_NEWNESS = frozenset({"new", "current", "updated", "next", "upcoming"})
_NOT_CURRENT, FUNCTION_WORDS, ACQUAINTANCES = (
    WORDS["not_current"],
    WORDS["function_words"],
    WORDS["acquaintances"],
)


class Subject(Struct, frozen=True):
    words: str  # as the speaker put it
    category: str
    sort: Literal["speaker", "relative", "name", "thing"]
    own: bool = False
    several: bool = False  # the same words may mean someone else next time: "my friend"
    owner: "Subject | None" = None  # John, in "John's phone" and "the phone of John"
    noun: str = ""  # "phone", in both

    @property
    def is_person(self) -> bool:
        """ "Sam" may be one, but not "db-17", and not a stray word such as "hes"."""
        return self.sort != "thing" and (
            self.sort != "name" or (self.words.istitle() and self.words[-1].isalpha())
        )


ME = Subject("I", SPEAKER, "speaker", own=True)


def read_subject(phrase: str) -> Subject | None:
    """What a noun phrase stands for; None if it is no plain noun phrase, or not about the present."""
    if phrase == "I":
        return ME
    if _SPEAKER.fullmatch(phrase):
        return Subject(phrase, SPEAKER, "speaker", own=True)
    said = phrase.split()
    if not _PLAIN.fullmatch(phrase) or len(said) > _LONGEST:
        return None
    if "'" in phrase and _CONTRACTED_VERB.search(phrase):
        return None
    determiner = said.pop(0).lower() if said[0].lower() in _DETERMINERS else ""
    nouns = plain_words(said)
    if not nouns or not _is_noun_phrase(nouns):
        return None
    own = determiner == "my"
    if "'" in phrase and (possessive := _POSSESSIVE.fullmatch(phrase)):
        return _possessed(phrase, read_subject(possessive[1]), plain_words(possessive[2].split()))
    if determiner != "the" and (relative := _relative(phrase, said, bool(determiner))):
        return relative
    category = " ".join(nouns)
    if not determiner and (len(said) == 1 or all(is_name(word) for word in said)):
        return Subject(phrase, category, "name", noun=category)
    link = next((place for place, word in enumerate(nouns) if word in ("of", "for")), 0)
    if link and not own and category != "date of birth":
        owner = read_subject(re.split(" (?:of|for) ", phrase, maxsplit=1, flags=re.I)[-1])
        return Subject(phrase, category, "thing", owner=owner, noun=" ".join(nouns[:link]))
    return Subject(phrase, category, "thing", own, owner=ME if own else None, noun=category)


def plain_words(said: list[str]) -> list[str]:
    """Words in their one spelling, without those that only say that the thing is new."""
    lower = [word.lower() for word in said]
    if len(lower) > 1 and lower[0] in _NEWNESS and not (said[0][0].isupper() and said[1][0].isupper()):
        del lower[0]
    return [WORD_SPELLINGS.get(word, word) for word in lower if word != "the"]


def is_name(word: str) -> bool:
    """Whether a word looks like a name or an identifier: "Oslo", "iPhone", "db-17"."""
    return not word.islower() or any(map(str.isdigit, word))


def _is_noun_phrase(nouns: list[str]) -> bool:
    if nouns[0] in _NOT_CURRENT and nouns[1:] != ["name"]:
        return False
    # "Hes" and "theyre" are pronouns without their apostrophe.
    if nouns[0] != "other" and not FUNCTION_WORDS.isdisjoint(
        [nouns[0], re.sub("(?<=..)(?:s|re|ve)$", "", nouns[0])]
    ):
        return False
    inner_words_fit = all(word not in FUNCTION_WORDS or word in _LINKS or word == "my" for word in nouns[1:])
    return inner_words_fit and nouns[-1] not in FUNCTION_WORDS


def _possessed(phrase: str, owner: Subject | None, nouns: list[str]) -> Subject | None:
    if not owner or not nouns or not _is_noun_phrase(nouns):
        return None
    noun = " ".join(nouns)
    sort: Literal["relative", "thing"] = "relative" if nouns[-1] in RELATIONS else "thing"
    return Subject(phrase, f"{owner.category}'s {noun}", sort, owner.own, noun in ACQUAINTANCES, owner, noun)


def _relative(phrase: str, said: list[str], possessive: bool) -> Subject | None:
    """Reads "my older brother", "my friend Sam" and "Mom"."""
    nouns = plain_words(said)
    place = next((place for place, word in enumerate(nouns[:3]) if word in RELATIONS), None)
    if place is None or "favorite" in nouns or (not possessive and len(nouns) > 1):
        return None
    if not _LINKS.isdisjoint(nouns[:place]):  # "my call with Dad"
        return None
    relation, name = " ".join(nouns[: place + 1]), nouns[place + 1 :]
    if name and not all(word.istitle() for word in said[-len(name) :]):
        return None
    if name and nouns[place] not in WORDS["one_of_a_kind"]:
        return Subject(phrase, " ".join(name), "relative", own=True)
    several = nouns[place] in ACQUAINTANCES and "best" not in nouns
    return Subject(phrase, relation, "relative", True, several, ME, relation)
