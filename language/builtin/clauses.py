"""Cuts a sentence into clauses that can each be read alone."""

import re
from typing import NamedTuple

from language.builtin.verbs import ADVERBS, FORMS, VERBS

_JOINT = re.compile(
    r"(?:[,;:]| [-–—]+|—) ?(?:(?:and|but|so|plus|though|because) )?(?<=[ —])| (?:and|but|so|&|plus|because) ", re.I
)
_PRONOUN = re.compile(
    r"(?:(?:now|then|also|actually) )?(?:(?:i|we|he|she|they|it)(?:['’]\w+)? (?!too\b)\w|(?:im|ive|hes|shes) )", re.I
)
_STATED = re.compile(r"(?<!\w)(?:i|im|we|he|she|they|it)\b|['’]s ", re.I)
_SPEAKER = re.compile(r"(?:i|we)\b|i(?=m |ve )", re.I)
# After these, a verb that follows "and" is no statement of its own: "I want to retire and live in Rome".
_GOVERNS_NEXT_VERB = re.compile(
    r"\b(?:(?:want|wants|like|love|hope|plan|need|have|going|used|try|trying|planning|hoping) to|wanna|gonna"
    r"|would|will|could|should|can|might|did|not|never|dont|who|that)\b|['’](?:t|d|ll)\b",
    re.I,
)
_VERB_STARTS = {wording.split()[0] for wording in VERBS} | set(FORMS)
_VERB_STARTS |= {"do", "don't", "dont", "doesn't", "can't", "isn't", "hasn't"}
_DEPENDENT = {"and", "or", "but", "who", "which", "that", "where", "when", "to", "i", "we", "not", "with"}
_LEAD_IN = re.compile(
    r"[^\w\"'“‘>(]*(?:(?:btw|by the way|fyi|fwiw|ps|actually|also|and|but|so|well|oh|ok|okay|hey|hi|hello|yes|yeah"
    r"|yep|nope|no(?=[,!])|no wait|wait|sorry|oops|lol|haha|um+|hmm+|anyways?|honestly|tbh|personally|plus|thanks"
    r"|(?:good|big|bad|great) news|guess what|heads[ -]up|(?:quick |small |an? )?(?:update|correction|reminder)(?= ?[:,-])"
    r"|(?:just )?(?:so you know|to let you know|for the record|for your information|for (?:future )?reference)"
    r"|(?:please )?(?:remember|note|keep in mind|don['’]?t forget)(?: that)?|just fyi|as you know|in fact"
    r"|(?:i )?forgot to (?:mention|say)(?: that)?|scratch that|change of plans?|i mean|turns out|unfortunately|sadly"
    r"|now|these days|nowadays|currently|right now|from now on|as of (?:today|now)|because|though|everyone|guys|all(?=[,:])"
    r"|team(?=[,:])|there(?=[,!])|fun fact|again)(?![\w'’])(?!-\w)[\s,.:;!–—-]+){0,6}",
    re.I,
)


class Clause(NamedTuple):
    joint: str  # what joined it to the clause before, such as ", and "
    words: str
    elided: bool = False  # it shares the subject of the clause before


def clauses(sentence: str) -> list[Clause]:
    """The sentence's clauses. Their joints and words, in a row, are the sentence."""
    found = []
    start, joint, elided = 0, "", False
    for mark in _JOINT.finditer(sentence):
        before, after = sentence[start : mark.start()], sentence[mark.end() :]
        if not (elided or _STATED.search(before) or _verb_position(before.split()) is not None):
            continue
        position = 1 if _PRONOUN.match(after) else _verb_position(after.split(maxsplit=7)[:7], strict=True)
        if position is None or (position == 0 and "but" not in mark[0] and _GOVERNS_NEXT_VERB.search(before)):
            continue
        found.append(Clause(joint, before, elided))
        start, joint, elided = mark.end(), mark[0], position == 0
    return [*found, Clause(joint, sentence[start:], elided)]


def without_lead_in(clause: str) -> str:
    """The clause without the chatty words before its subject."""
    lead_in = _LEAD_IN.match(clause)
    return clause[lead_in.end() :] if lead_in else clause


def speaker_pronoun(clause: str) -> str | None:
    """The "I" or "we" with which a clause starts."""
    pronoun = _SPEAKER.match(clause)
    return pronoun[0] if pronoun else None


def _verb_position(words: list[str], strict: bool = False) -> int | None:
    """How many words come before the first verb. If `strict`, they must look like a subject."""
    position = 0
    for said in words:
        word = said.lower().replace("’", "'")
        if word in _VERB_STARTS and (said.islower() or not strict):
            return position
        if strict and (word in _DEPENDENT or word.endswith(",")):
            return None
        position += word not in ADVERBS
    return None
