"""The filter: tells turns that state nothing from turns worth extracting."""

import re

from language.noise.questions import asks, is_offer, tells
from language.noise.smalltalk import TIMES_OF_DAY, content_words, small_talk
from language.sentences import sentences
from memory.drafts import Said

_HEARTBEAT = re.compile(
    r"\W{0,4}(?:(?:heartbeat|keep-?alive|health ?check)(?:[ _:-]{1,3}(?:ok|ping|poll|check|tick))?[\W\dTZ]{0,40}$"
    r"|(?:\W{0,2}(?:heartbeat|ping|pong|test|testing)\b){1,3}\W{0,4}$"
    r"|no_reply\W{0,4}$|read heartbeat\.md\b|\w+ heartbeat poll\W{0,4}$)",
    re.I,
)
_BOILERPLATE = re.compile(
    r"\W{0,4}(?:(?:media|image|video|audio|sticker|gif|document|contact card) omitted"
    r"|this message was deleted|you deleted this message|missed (?:voice|video) call"
    r"|(?:(?<=@)\S{1,40} (?:has )?(?:joined|left) the (?:channel|group|chat|room)"
    r"|\S{1,40}(?: \S{1,40})? has (?:joined|left) the channel)"
    r"|sent from my \w+|(?<=[<\[])(?:media:)?(?:image|photo|video|audio|sticker|file|attachment))\W{0,4}$"
    r"|\W{0,4}(?:messages and calls are end-to-end encrypted|a new session was started via"
    r"|you are an? (?:helpful|friendly|ai)\b[\w ,]{0,30}\b(?:assistant|agent)\b)"
    r"|/[a-z_]{1,32}(?:@\w+)?$",
    re.I,
)
_ASKS_FOR_A_VALUE = re.compile(r"\b(?:what|when|where|who|which)\b", re.I)


def is_question(text: str) -> bool:
    """Whether the text ends by asking something, leaving aside small talk after the question."""
    return last_question(text) is not None


def last_question(text: str) -> str | None:
    """The question with which the text ends, if it does."""
    for sentence in reversed(sentences(text[-1000:])):
        if asks(sentence):
            return sentence
        if not small_talk(sentence):
            break
    return None


def noise_reason(turn: Said) -> str | None:
    """Why the turn holds nothing to remember, or None to keep it."""
    text = turn.text.strip()
    if _HEARTBEAT.match(text):
        return "heartbeat"
    if _BOILERPLATE.match(text):
        return "boilerplate"
    reasons = []
    for sentence in sentences(text):
        reason = sentence_noise(sentence)
        if reason is None:
            return None
        reasons.append(reason)
    if not reasons:
        return "empty"
    if "question" in reasons:
        return "question"
    if turn.before and _answers(text, reasons[0], turn.before):
        return None
    return "acknowledgement" if reasons[0] in ("yes", "no", "praise") else reasons[0]


def is_decision(turn: Said) -> bool:
    """Whether an acknowledgement says more than "ok", and follows a turn that it may accept."""
    return bool(turn.before and len(content_words(turn.before)) > 1 and len(turn.text.split()) > 2)


def sentence_noise(sentence: str) -> str | None:
    """The kind of small talk that a sentence is, or "question"; None if it tells something."""
    if kind := small_talk(sentence):
        return kind
    return "question" if asks(sentence) and not tells(sentence) else None


def _answers(text: str, kind: str, before: str) -> bool:
    """Whether words that are small talk alone mean something after this turn."""
    question = last_question(before)
    if question is None or not content_words(question) or is_offer(question):
        return False
    if _ASKS_FOR_A_VALUE.search(question):
        # "Nice" is a town too, and "morning" a time.
        return len(text.split()) == 1 and (kind == "praise" or text.strip(".!").lower() in TIMES_OF_DAY)
    return kind in ("yes", "no")
