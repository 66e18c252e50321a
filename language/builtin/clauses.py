"""Cuts a sentence into clauses that can each be read alone."""

import re
from typing import NamedTuple

from language.builtin.subjects import Subject
from language.builtin.verbs import ADVERBS, FORMS, VERBS
from language.builtin.vocabulary import WORDS
from language.words import lowered

_JOINT = re.compile(
    r"(?:[,;:]| [-–—]+|—) ?(?:(?:and|but|so|plus|though|because) )?(?<=[ —])| (?:and|but|so|&|plus|because) ",
    re.I,
)
_MAY_JOIN = re.compile(r",|;|:|—| (?:-|–|&|and |but |so |plus |because )")
_PRONOUN = re.compile(
    r"(?:(?:now|then|also|actually) )?(?:(?:i|we|he|she|they|it)(?:['’]\w+)? (?!too\b)\w|(?:im|ive|hes|shes) )",
    re.I,
)
_THIRD_PERSON = re.compile(r"(?:(he|she|it)(?:('?s)\b| )|(his|her) )\s*", re.I)
_STATES_THEN_ASKS = re.compile(
    r"((?:i|im|my|we|our|the)\b.+?)((?:[,;]| [-–—]|, so| so|, but) )"
    r"((?:any|what|when|where|who|how|which|(?:can|could|would|will|do|did|have) (?:you|u)|(?:is"
    r"|are) there|should i)\b.+)",
    re.I,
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
_DEPENDENT = {"and", "or", "but", "who", "which", "that", "where", "when", "i", "we", "not"}
_LEAD_IN = re.compile(
    r"[^\w\"'“‘>(]*(?:(?:btw|by the way|fyi|fwiw|ps|actually|also|and|but|so|well|oh|ok|okay|hey|hi|hello|yes|yeah"
    r"|yep|nope|no(?=[,!])|no wait|wait|sorry|oops|lol|haha|um+|hmm+|anyways?|honestly|tbh|personally|plus|thanks"
    r"|(?:good|big|bad|great) news|guess what|heads[ -]up|(?:quick |small |an? )?(?:update"
    r"|correction|reminder)(?= ?[:,-])"
    r"|(?:just )?(?:so you know|to let you know|for the record|for your information|for (?:future )?reference)"
    r"|(?:please )?(?:remember|note|keep in mind|don['’]?t forget)(?: that)?|just fyi|as you know|in fact"
    r"|(?:i )?forgot to (?:mention|say)(?: that)?"
    r"|(?:as|like) i (?:said|mentioned)|i told you|scratch that|change of plans?|i mean|turns out|unfortunately|sadly"
    r"|now|these days|nowadays|currently|right now|from now on|as of (?:today|now)|because|though"
    r"|everyone|guys|all(?=[,:])"
    r"|team(?=[,:])|there(?=[,!])|fun fact|again)(?![\w'’])(?!-\w)[\s,.:;!–—-]+){0,6}"
)


class Clause(NamedTuple):
    joint: str  # what joined it to the clause before, such as ", and "
    words: str
    elided: str = ""  # if it shares the subject of the clause before, a pronoun for that subject
    asks: bool = False


def clauses(sentence: str) -> list[Clause]:
    """The sentence's clauses. Their joints and words, in a row, are the sentence."""
    if not _MAY_JOIN.search(sentence.lower()):
        return [Clause("", sentence)]
    found = []
    start, joint, elided = 0, "", ""
    for mark in _JOINT.finditer(sentence):
        before, after = sentence[start : mark.start()], sentence[mark.end() :]
        if not (elided or _STATED.search(before) or _verb_position(before.split()) is not None):
            continue
        if not without_lead_in(before + mark[0]):  # "heads up, ..."
            continue
        position = 1 if _PRONOUN.match(after) else _verb_position(after.split(maxsplit=7)[:7], strict=True)
        if position is None or (position == 0 and "but" not in mark[0] and _GOVERNS_NEXT_VERB.search(before)):
            continue
        found.append(Clause(joint, before, elided))
        speaker = _SPEAKER.match(elided or without_lead_in(before))
        start, joint, elided = mark.end(), mark[0], "" if position else speaker[0] if speaker else "it"
        if joint == ", " and not _JOINT.search(after) and after.split()[0] in WORDS["present"]:
            elided = ""  # with no "and" to come, it may be an order: "I moved to Rome, come visit"
    return [*found, Clause(joint, sentence[start:], elided)]


def question_clauses(sentence: str) -> list[Clause]:
    """The clauses of a sentence that asks. In "I moved to Rome, any tips?" the first is a statement."""
    found = _STATES_THEN_ASKS.fullmatch(without_lead_in(sentence))
    if not found:
        return [Clause("", sentence, asks=True)]
    statement = sentence[: len(sentence) - len(found[2] + found[3])]
    return [*clauses(statement), Clause(found[2], found[3], asks=True)]


def without_lead_in(clause: str) -> str:
    """The clause without the chatty words before its subject."""
    lead_in = _LEAD_IN.match(lowered(clause))
    return clause[lead_in.end() :] if lead_in else clause


def with_subject(clause: Clause, previous: Subject | None) -> str:
    """The clause with the subject that it leaves out, or that its pronoun stands for."""
    words = without_lead_in(clause.words) or clause.words
    if clause.elided:
        return f"{previous.words if previous else clause.elided} {words}"
    found = _THIRD_PERSON.match(words)
    if not found or not previous:
        return words
    meant: Subject | None = previous
    if (found[1] or "").lower() != "it":
        meant = previous if previous.is_person else previous.owner
    elif previous.sort == "relative":
        meant = None
    if not meant or meant.sort == "speaker":
        return words
    link = "'s" if found[3] else " is" if found[2] else ""
    return f"{meant.words}{link} {words[found.end() :]}"


def _verb_position(words: list[str], strict: bool = False) -> int | None:
    """How many words come before the first verb. If `strict`, they must look like a subject."""
    position = 0
    for said in words:
        word = said.lower().replace("’", "'")
        if word in _VERB_STARTS and (said.islower() or not strict):
            return position
        if strict and (word in _DEPENDENT or word.endswith(",")):
            return None
        if strict and word in ("with", "to") and words[0].lower() not in ("my", "our", "the"):
            return None
        position += word not in ADVERBS
    return None
