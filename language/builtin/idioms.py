"""Turns of phrase that a plainer one can stand for: "my nickname is Bo" for "call me Bo"."""

import re
from collections.abc import Iterator

from language.builtin.vocabulary import CAR_MAKES
from language.words import whole_words

RECENTLY = r"(?: (?:today|yesterday|recently|(?:last|this) (?:week|weekend|month)))?"

_I = r"(?:(?:i|we)(?:'?ve| have)? )?(?:(?:just|finally|recently) )?"
_MAKE = f"(?:{'|'.join(sorted(CAR_MAKES))})\\b"
_METHOD = r"(e-?mail|phone|text|sms|slack|whatsapp|telegram)(?: calls?| messages?)?"
_CONTACT = r"(?:\w+ )?(?:address|e-?mail|number|phone|mobile|cell)"
_NICKNAME = (
    r"(?=(?-i:[A-Z])[\w.-]*(?: (?-i:[A-Z])\w*)?(?:$|,| or )|\w+$)"
    r"(?!(?:back|later|soon|maybe|asap|crazy|anytime|\w+day|bus|train|car|bike)\b)"
)

# The words of which a clause must hold one, what it must start with, and the plain opening.
_TABLE = (
    # Names
    ("call", rf"(?:you can |just |please )?call me {_NICKNAME}", "my nickname is "),
    ("go called", rf"i (?:now )?(?:go by|(?:prefer|like) to be called) {_NICKNAME}", "my nickname is "),
    ("name names", r"(?:the )?names? (?=(?-i:[A-Z])\w+$)|my names ", "my name is "),
    (
        "go use",
        r"i (?:now )?(?:go by|use) ((?:s?he|they|[xz]e)/[\w/]+)(?: pronouns)?$",
        r"my pronouns are \1",
    ),
    ("dad father", r"(?:my )?(?:mum|mom|mother) and (?:dad|father) ", "my parents "),
    ("turned", r"just turned ", "I turned "),
    ("got", rf"{_I}got (married|engaged|divorced){RECENTLY}$", r"I am \1"),
    # Contact details
    ("me", r"(?:you can (?:now )?)?(?:reach|call|text|email|contact) me (?:at|on) ", "I can be reached at "),
    ("update change", rf"(?:please )?(?:update|change) (my {_CONTACT}) to ", r"\1 is "),
    (
        "new changed",
        rf"{_I}(?:(?:got|have) a new|changed(?: my)?) ({_CONTACT})s?\W+(?:it'?s|it is|(?:the )?new one is) ",
        r"my \1 is ",
    ),
    ("best", rf"(?:the )?best ({_CONTACT}) (?:for me|to reach me(?: at| on)?) is ", r"my \1 is "),
    (
        "contacted reached contact reach",
        r"(?:i(?:'d| would)? (?:prefer|rather|like) (?:to be|be|being) (?:contacted|reached)"
        r"|(?:please )?(?:only )?contact me|(?:the )?best way to (?:reach|contact) me is)"
        rf"(?: by| via| on| over| through)? {_METHOD}$",
        r"I prefer \1",
    ),
    ("way", rf"{_METHOD} is the best way to (?:reach|contact) me$", r"I prefer \1"),
    # Homes. "We moved to" takes only a well-known place, so "Tom is home" is no move.
    (
        "home house flat apartment place",
        r"(?:my|our) (?:new )?(?:home|house|flat|apartment|place) is (?:now )?in ",
        "I live in ",
    ),
    ("home", r"home is (?:now )?(?:in )?", "I moved to "),
    (
        "home",
        r"(?:i (?:now )?call ([\w ]+) home|([\w ]+) is (?:now )?(?:my |our )?(?:new )?home)$",
        r"we moved to \1\2",
    ),
    (
        "into",
        rf"{_I}(?:settled|moved) into (?:my|our|an?) (?:new )?(?:home|house|flat|apartment|place) in ",
        "I moved to ",
    ),
    # Jobs
    (
        "jobs companies",
        rf"{_I}(?:switched|changed|moved) \w+\W+(?:and )?(?:now |i'?m |i am ){{0,2}}(?:at|with) ",
        "I work at ",
    ),
    ("job gig", r"(?:my )?new (?:job|gig)(?: is)? (?=at |as )", "I work "),
    ("title role position", r"my (?:new )?(?:title|role|position) is (?:now )?(?:an? )?", "I am a "),
    (
        "laid fired redundant lost retired resigned unemployed",
        rf"i(?:'?ve| have|'?m| am)? (?:just |now )?(?:(?:got|was|been) (?:laid off|fired|made redundant)"
        rf"|lost my job|retired|resigned|unemployed){RECENTLY}$",
        "I quit my job",
    ),
    # Cars
    (
        "sold traded swapped replaced",
        rf"{_I}(?:sold|traded|swapped|replaced) [\w ]{{1,40}}? (?:and bought|for|with) (?=an? (?:new )?{_MAKE})",
        "I drive ",
    ),
    ("bought own", rf"{_I}(?:bought|own) (?:a new car\W+)?(?=an? (?:new |used )?{_MAKE})", "I have "),
    ("sold", rf"{_I}sold (?:my|our|the) (?=car{RECENTLY}$|{_MAKE})", "I no longer drive a "),
    # Tastes
    ("fan", r"(?:i'?m )?(?:a )?(?:big|huge) fan of ", "I like "),
    ("fan into", r"not (?:really )?(?:a (?:big |huge )?fan of|into) ", "I do not like "),
    ("come grown started", rf"{_I}(?:come|grown|started) to (?=(?:like|love|hate) )", "I "),
    ("off", r"i(?:'?ve| have) gone off (?!to |on |topic|track)", "I no longer like "),
    ("mode theme", rf"{_I}switched to (?=(?:dark|light) (?:mode|theme)$)", "I prefer "),
    (
        "coffee tea steak eggs",
        r"i (?:now |usually )?(?:take|like|drink|prefer) my (coffee|tea|steak|eggs) "
        r"(?=with(?:out)? (?!my|the)(?-i:[a-z])"
        r"|(?:black|white|strong|weak|sweet|iced|decaf|rare|medium|well.done|scrambled|fried|poached|boiled)\b)",
        r"my preferred \1 is ",
    ),
    # Events
    ("there theres", r"there(?:'?s| is) (?=an? )", "we have "),
    ("-> →", r"([\w ]{1,40}?) (?:->|→) ", r"\1 moved to "),
    ("now", r"([\w ]{1,40}?) now (?=(?:on )?\w+day\b|(?:at )?\d)", r"\1 is "),
    ("due", r"([\w ]{1,40}?)(?:'s)? due date is ", r"\1 is due "),
    (
        "they he she someone",
        r"(?:they|he|she|someone) (?=(?:just |have |has )?"
        r"(?:moved|pushed|rescheduled|postponed|cancell?ed) (?:the|my|our) )",
        "we ",
    ),
    # Any statement
    (
        "last since as ago yesterday recently this today starting",
        r"(?:(?:last|since|as of|starting|\w+ \w+(?= ago)) \w+|yesterday|recently),? (?=(?:i|we|my|our|the)\b)"
        r"|(?:this \w+|today),? (?=(?:i|we) \w+ed )|starting [\w ]{1,20}, ",
        "",
    ),
    ("here heres this", r"(?:here'?s|(?:here|this) is) (my [\w ]{1,30}?)[:,] ", r"\1 is "),
    (": =", r"([\w' ]{1,30}?)(?::| =) (?=\S)", r"\1 is "),
)
_IDIOMS = [(frozenset(cues.split()), re.compile(start, re.I), plain) for cues, start, plain in _TABLE]
_CUES = frozenset[str]().union(*(cues for cues, _, _ in _IDIOMS))
_SIGNS = ("->", "→", ":", "=")


def plainer(clause: str) -> Iterator[str]:
    """The clause with a plain opening in place of each idiom that it may start with."""
    signs = [sign for sign in _SIGNS if sign in clause]
    if held := _CUES.intersection(whole_words(clause) + signs):
        for cues, idiom, plain in _IDIOMS:
            if not held.isdisjoint(cues) and (found := idiom.match(clause)):
                yield found.expand(plain) + clause[found.end() :]
