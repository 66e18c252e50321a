"""Rewords a clause into one that the rules can read."""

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
_MAY_NAME_OLD_VALUE = re.compile(r"[,(]| from | not | instead | rather ")
# Turns of phrase that a plainer one can stand for.
_IDIOMS = [
    (re.compile(pattern, re.I), plain)
    for pattern, plain in (
        (
            r"(?:you can |just |please )?call me (?=(?-i:[A-Z])|\w+$)(?!back|later|soon|maybe|asap|crazy)",
            "my nickname is ",
        ),
        (r"(?:you can )?(?:reach|call|text|email|contact) me (?:at|on) ", "I can be reached at "),
        (r"(?:the )?names? (?=(?-i:[A-Z])\w+$)|my names ", "my name is "),
        (r"(?:i'?m )?(?:a )?(?:big|huge) fan of ", "I like "),
        (
            r"(?:(?:last|since|as of|\w+ \w+(?= ago)) \w+|yesterday|recently),? (?=(?:i|we|my|our|the)\b)"
            r"|(?:this \w+|today),? (?=(?:i|we) \w+ed )",
            "",
        ),
        (r"there(?:'?s| is) (?=an? )", "we have "),
        (r"([\w ]{1,40}?) (?:->|→) ", r"\1 moved to "),
        (r"i go by ", "my nickname is "),
        (r"(my|our) (?:new )?(?:home|house|flat|apartment|place) is (?:now )?in ", "I live in "),
        (r"not a (?:big |huge )?fan of ", "I do not like "),
        (
            r"(?:they|he|she|someone) (?=(?:just |have |has )?"
            r"(?:moved|pushed|rescheduled|postponed|cancell?ed) (?:the|my|our) )",
            "we ",
        ),
        (r"here'?s (my [\w ]{1,30}?)[:,] |(?:here|this) is (my [\w ]{1,30}?)[:,] ", r"\1\2 is "),
        (r"([\w' ]{1,30}?)(?::| =) (?=\S)", r"\1 is "),
    )
]


def without_old_value(clause: str) -> str:
    """Takes Tuesday out of "moved from Tuesday to Friday", so that no current fact goes on saying it."""
    if "prefer" in clause or not _MAY_NAME_OLD_VALUE.search(clause.lower()):
        return clause
    return _OLD_VALUE.sub(r"\g<change>\g<new>", clause)


def plainer(clause: str) -> str | None:
    """The clause with a plain opening in place of its idiom: "my nickname is Bo" for "call me Bo"."""
    for idiom, plain in _IDIOMS:
        if found := idiom.match(clause):
            return found.expand(plain) + clause[found.end() :]
    return None
