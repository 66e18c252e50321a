"""Tells a turn that asks for a secret from one that only mentions it."""

import re
from collections.abc import Sequence
from typing import Literal

from language.masking.looks import Look
from language.masking.names import CREDENTIAL, PASSWORD, Mention, Name, may_name_secret, mentions
from language.masking.vocabulary import GRAMMAR, PLAIN, WORDS, is_plain
from language.noise.questions import asks
from language.sentences import sentences

Request = Literal["password", "code", "key", "again", "other"]
"""What a turn asks for. `key` stands for any secret that has to look like one to be told from other replies."""

SECRETS = ("password", "code", "key")

_LONGEST_REQUEST = 600  # characters at the end of a turn
_WORD = re.compile(r"[^\W_]+(?:'\w+)?")
_UNSPACED = re.compile("|".join(WORDS["unspaced_password"]))
_UNSPACED_REQUEST = re.compile("请|請|多少|什么|什麼|ください|주세요")
_ASKS_ABOUT = ("when", "where", "why", "how", "who")
_ASKS_WHICH = ("what", "what's", "whats", "which")
_AUXILIARIES = ("is", "are", "was", "were", "do", "does", "did", "have", "has")
_FAILURES = WORDS["failure"] - {"again", "confirm"}
_DENIED = re.compile(r"\bnot (?:it|right|correct|valid|work|accepted)")
_LOGIN = re.compile(r"(?i)\b(?:credentials|creds|login (?:details|info\w*))\b")
_WE = frozenset({"i", "i'll", "i'd", "i've", "we", "we'll", "we've"})
_NOT_BEFORE_AN_ORDER = frozenset({"you", "they", "can", "could", "may", "will", "was", "is", "been"})


def request(text: str) -> Request | None:
    """What the turn asks its reader to say next, if anything."""
    text = text[-_LONGEST_REQUEST:]
    asked: Request | None = None
    named: Name | None = None  # the secret that "it" would stand for
    failed = False
    for sentence in sentences(text):
        said = _WORD.findall(sentence.lower().replace("’", "'").replace("re-", "re"))
        failed = failed or not WORDS["failure"].isdisjoint(said)
        name, position = _secret_in(sentence)
        named = name or named
        if not _asks(sentence, said):
            continue
        if name:
            asked = _request_for(name, said, position) or asked
        elif failed and _asks_for_another_try(said):
            asked = asked or (_kind(named) if named else "again")
        elif _asks_something_else(said):
            asked = "key" if asked in SECRETS else "other"
        elif named and not {"it", "one", "again"}.isdisjoint(said):
            asked = _kind(named) if asked != "other" else asked
    return asked or ("again" if len(text) < 200 and _is_rejection(text) else None)


def asks_for_secret(text: str) -> bool:
    end = text[-_LONGEST_REQUEST:]
    return bool(may_name_secret(end) or _UNSPACED.search(end)) and request(text) in SECRETS


def _secret_in(sentence: str) -> tuple[Name | None, int]:
    """The first secret that the sentence names, and how many words come before it."""
    if not sentence.isascii() and _UNSPACED.search(sentence):
        return PASSWORD, 0
    for mention in mentions(sentence):
        if name := _as_head(sentence, mention):
            return name, len(_WORD.findall(sentence[: mention.start].replace("’", "'").replace("re-", "re")))
    login = _LOGIN.search(sentence)
    return (CREDENTIAL, len(_WORD.findall(sentence[: login.start()]))) if login else (None, 0)


def _as_head(sentence: str, mention: Mention) -> Name | None:
    """The name, unless the next word makes it part of another: "password manager", "pin the message"."""
    following = re.match(r" ([^\W_]+)", sentence[mention.end : mention.end + 40])
    word, name = following[1].lower() if following else "", mention.name
    if name.needs > Look.LONG_WORD and mention.word.lower() not in ("token", "key"):
        return None
    if mention.word == "pin" and (word in WORDS["determiner"] or word == "it"):
        return None
    if not word or word in GRAMMAR:
        return name
    if word in WORDS["attribute"] or name.needs > Look.LONG_WORD:
        return None
    return name if is_plain(word) else name.at_least(Look.ODD)


def _asks(sentence: str, said: Sequence[str]) -> bool:
    """Whether it is a question, a prompt such as "Password:", or an order to hand something over."""
    if asks(sentence) or sentence.rstrip("*").endswith((":", "：")) or _UNSPACED_REQUEST.search(sentence):
        return True
    verb = next((n for n, word in enumerate(said) if word in WORDS["give"] or word == "try"), None)
    if verb is None:
        return len(said) <= 8 and not WORDS["please"].isdisjoint(said)
    if not WORDS["negation"].isdisjoint(said[max(0, verb - 6) : verb + 2]):
        return False
    lead = said[max(0, verb - 3) : verb]
    if said[verb] in ("need", "require"):
        return not lead or not _WE.isdisjoint(lead) or "to" in said[verb : verb + 2]
    # An order has no subject: "I have …" and "you can set …" ask for nothing.
    return _WE.isdisjoint(lead) and not (lead and lead[-1] in _NOT_BEFORE_AN_ORDER)


def _request_for(name: Name, said: Sequence[str], position: int) -> Request | None:
    lead = said[:position]
    opener = next(
        (n for n, word in enumerate(lead) if word in _ASKS_ABOUT + _ASKS_WHICH + _AUXILIARIES), None
    )
    verb = max((n for n, word in enumerate(lead) if word in WORDS["give"]), default=None)
    if opener is not None and lead[opener] in _ASKS_WHICH:
        # "Which account is the password for?" asks for an account.
        is_other = (
            lead[opener] in ("what", "which") and len(lead) > opener + 2 and lead[opener + 1] not in PLAIN
        )
        return "other" if is_other else _kind(name)
    if opener is not None and lead[opener] in _ASKS_ABOUT and (verb is None or opener < verb):
        return "other"
    if verb is not None:
        # "Tell me your city to reset the password" asks for a city.
        between = lead[verb + 1 :]
        is_object = WORDS["change"].isdisjoint(between) and WORDS["preposition"].isdisjoint(between[2:])
        return _kind(name) if is_object else "key"
    # A question of yes or no can still be answered with the secret.
    return _kind(name) if opener is None and WORDS["change"].isdisjoint(lead) else "key"


def _kind(name: Name) -> Request:
    return "code" if name.digits else "password" if name == PASSWORD else "key"


def _asks_something_else(said: Sequence[str]) -> bool:
    return any(word in _ASKS_ABOUT or not is_plain(word) for word in said)


def _asks_for_another_try(said: Sequence[str]) -> bool:
    """As "Login failed, try again" and "Could you double-check?" do, but not "Tell me your city again"."""
    if any(word in _ASKS_ABOUT + _ASKS_WHICH for word in said):
        return False
    names_nothing = {"the", "your", "a", "an"}.isdisjoint(said)
    return "try" in said or "retry" in said or (names_nothing and ("again" in said or said[1:2] == ["you"]))


def _is_rejection(text: str) -> bool:
    """Whether a turn says that what it was given will not do: "Login failed"."""
    low = text.lower().replace("’", "'")
    return not _FAILURES.isdisjoint(_WORD.findall(low)) or _DENIED.search(low) is not None
