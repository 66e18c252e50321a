"""Takes the value that a clause replaces out of its words."""

import re

# The ways in which a clause names the value that it replaces.
_OLD_VALUE = re.compile(
    r"(?P<change>\b(?:moved|changed|switched|pushed|rescheduled|postponed|shifted|relocated|bumped|slipped|updated"
    r"|extended|delayed|promoted)\b.{0,60}?)(?: from .{1,50}?(?= (?:to|until) )|(?P<new> to .{1,50}?) from [^,.;!]+)"
    r"|(?:(?:, | - | and )not(?! sure| only| just| too| that| bad)| instead of| rather than)"
    r"(?: [^\s,.;!]+){1,4}(?=[,.;!]|$)"
    r"| ?\((?:was|not|previously|formerly|used to be|originally|instead of) [^)]*\)"
    r"|, (?:previously|formerly|originally|up from|down from|taking over from|replacing) [^,.;!]+(?:,(?= is ))?",
    re.I,
)
_MAY_NAME_OLD_VALUE = re.compile(
    r", (?:not|prev|form|orig|up |down |taking|replac)|\(| (?:from|not|instead|rather) "
)


def without_old_value(clause: str) -> str:
    """Takes Tuesday out of "moved from Tuesday to Friday", so that no current fact goes on saying it."""
    if "prefer" in clause or not _MAY_NAME_OLD_VALUE.search(clause.lower()):
        return clause
    return _OLD_VALUE.sub(r"\g<change>\g<new>", clause)
