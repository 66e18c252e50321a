"""Decides whether a clause is plainly temporary."""

import re
from datetime import datetime

from language.dates import end_of_day, end_of_period

_STATE = re.compile(
    r"\b(?:am|is|are|im|be|stays?|remains?|lasts?)\b|'(?:m|re|s)\b|^(?:out|away|ooo|busy|offline|wfh)\b", re.I
)
# A past event, a routine, a start date or a term, which people ask about after the day has gone.
_LASTING = re.compile(
    r"\b(?:was|were|had|did|been|used|every|each|usually|always|often|normally|daily|\w+days|weekends|nights|hours are"
    r"|not|from|open|valid|good|due|paid|postponed|delayed|extended|pushed|moved|deferred|lease|contract|deadline"
    r"|warranty|visa|passport|subscription|and|but|because|who|which|that)\b|n'?t\b",
    re.I,
)
_FOR_TODAY = re.compile(
    r"\b(?:out|off|sick|away|busy|offline|wfh|ooo|remote|unavailable|closed|down|from home|of (?:the )?office"
    r"|in the office) (?:today|tonight|this (?:morning|afternoon|evening))\W*$",
    re.I,
)
_HINT = re.compile(r"t(?:il|hr(?:u|ough)|oday|onight|his [mae])|for (?:the (?:next|rest)|another)")


def expiry(clause: str, at: datetime) -> datetime | None:
    """When a present state such as "staging is frozen until 17:00" ends; None for all that may last."""
    if not _HINT.search(clause.lower()) or not _STATE.search(clause):
        return None
    if _LASTING.search(clause.replace("from home", "")):
        return None
    return end_of_day(at.date(), at) if _FOR_TODAY.search(clause) else end_of_period(clause, at)
