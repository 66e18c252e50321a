"""Joins a short answer to the question before it."""

import re

from language.builtin.clauses import without_lead_in
from language.builtin.statements import trimmed
from language.noise.smalltalk import small_talk

_LONGEST_ANSWER = 8  # words
_OWN_STATEMENT = re.compile(
    r"\b(?:i|im|my|we|our|you|is|are|was|were|has|have)\b(?! think| guess| believe)(?<!^it is)(?<!^they are)",
    re.I,
)
_EVASION = re.compile(
    r"\b(?:not|no|none|nothing|nowhere|never|why|guess|think|believe|secret|private|skip|pass|somewhere|depends|maybe|probably"
    r"|whatever|anything|unsure|dunno|idk|later|tbd|stop|cancel|help)\b",
    re.I,
)
_OPENING = re.compile(r"(?:it'?s|it is|that's|that would be|they're|they are) ", re.I)
_PREPOSITION = re.compile(r"(?:in|at|on|for|from|to|as) ", re.I)

# A question, the statement that answers it, and the preposition that the answer needs.
_QUESTIONS = [
    (re.compile(question, re.I), statement, preposition)
    for question, statement, preposition in (
        (
            r"(?:where|(?:what|which) (?:city|town|country)) (?:do you live|are you (?:based|living|located))(?: in)?",
            "I live",
            "in",
        ),
        (r"where (?:are you|do you come) from", "I am", "from"),
        (r"(?:where|who) do you work(?: for)?", "I work", "at"),
        (r"what do you do(?: for (?:work|a living))?", "I work", "as"),
        (r"how old are you", "I am", ""),
        (r"what are you allergic to|(?:do you have )?any (?:food )?allergies", "I am allergic", "to"),
        (r"what time(?: is|'?s| does) (.+?)(?: start| leave)?", r"\1 is", "at"),
        (r"where(?: is|'?s) (.+)", r"\1 is", "in"),
        (r"(?:when|what day|what date|what|who|how old)(?: is|'?s) (.+)", r"\1 is", ""),
    )
]
_YES_OR_NO = re.compile(r"(are|do) you (?:still )?(.+)", re.I)


def is_answer(text: str) -> bool:
    """Whether the text leans on the question before it, having no subject of its own."""
    is_short = len(text) <= 100 and len(text.split()) <= _LONGEST_ANSWER
    return is_short and (not _OWN_STATEMENT.search(text) or small_talk(text) in ("yes", "no"))


def as_statement(question: str, answer: str) -> str | None:
    """What a question and its answer say together: "the audit is Thursday"."""
    question = trimmed(without_lead_in(question))
    # The asker's "my" is not the answerer's.
    if re.search(r"\b(?:my|our)\b", question, re.I):
        return None
    question = re.sub(r"\byour\b", "my", question, flags=re.I)
    if (asked := _YES_OR_NO.fullmatch(question)) and (reply := small_talk(answer)) in ("yes", "no"):
        still = " any more" if " still " in question or "more" in answer else ""
        if asked[1].lower() == "are":
            return f"I am {asked[2]}" if reply == "yes" else f"I am not {asked[2]}{still}"
        return f"I {asked[2]}" if reply == "yes" else f"I do not {asked[2]}{still}"
    if small_talk(answer) == "praise":
        return None
    answer = _OPENING.sub("", trimmed(without_lead_in(answer)), count=1)
    if not answer or _EVASION.search(answer):
        return None
    for pattern, statement, preposition in _QUESTIONS:
        if asked := pattern.fullmatch(question):
            if given := _PREPOSITION.match(answer):
                preposition, answer = given[0].strip().lower(), answer[given.end() :]
            return " ".join(filter(None, (asked.expand(statement), preposition, answer)))
    return None
