"""Recognises a sentence that is only small talk.

Small talk is made of formulas: listed phrases, and a few frames such as "that sounds great" and "thanks
for your help". Common words outside a formula are not small talk, since "I can't make it" has no others.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from language.dates import CALENDAR_WORDS
from language.wordlists import word_lists
from language.words import is_unspaced, whole_words

TIMES_OF_DAY = ("morning", "afternoon", "evening", "night")

_WORDS = {
    name: sorted(" ".join(whole_words(entry)) for entry in entries)
    for name, entries in word_lists(__package__).items()
}
# These mean nothing beside a formula, and are none themselves.
_PADDING = ("particle", "addressee")
_SALUTES = ("greeting", "farewell", "thanks")
# A word that is on two lists gets the later kind.
_KINDS = {
    entry: kind
    for kind in (*_PADDING, "praise", "acknowledgement", "yes", "no", "reaction", *reversed(_SALUTES))
    for entry in _WORDS[kind]
}
_COMMON = frozenset([*_WORDS["common"], *_WORDS["degree"]])
SMALL_WORDS = _COMMON.union(*map(str.split, _KINDS))
"""Every word that is part of some formula."""
_PHRASE_STARTS = {entry.split()[0] for entry in _KINDS if " " in entry}
_LONGEST_WORD = 60
_LONGEST_PHRASE = 5
_LONGEST_FRAME = 14
_LONGEST_SMALL_TALK = 60  # words


def _any_of(*lists: str) -> str:
    entries = sorted((entry for name in lists for entry in _WORDS[name]), key=len, reverse=True)
    return f"(?:{'|'.join(entries)})"


_PRAISE = rf"(?:{_any_of('degree')} ){{0,2}}{_any_of('praise')}"
_THAT = "(?:that|this|it)"
_FOR_NOW = (
    "(?: (?:for now|right now|for today|today|for the (?:moment|day)|at (?:the moment|this time)|now))?"
)
_FAVOR = rf"(?:all )?(?:of )?(?:your |the |this |that )?(?:{_PRAISE} )?{_any_of('favor')}"
_FRAMES = {
    "thanks": rf"(?:(?:many )?thanks|thank (?:you|u)|thx|ty)"
    r"(?: (?:so |very )+much| a (?:lot|bunch|ton|million)| again)*"
    rf"(?: for {_FAVOR}(?: and {_FAVOR})?(?: today)?)?"
    rf"|(?:i )?(?:{_any_of('degree')} )?appreciate {_FAVOR}"
    rf"|(?:youve|you have) been (?:{_any_of('degree')} )?(?:helpful|great|a (?:great|big|huge) help)",
    "farewell": r"have an? (?:good|great|nice|lovely|wonderful) (?:one|day|night|evening|weekend)"
    r"|(?:see|catch|talk to) (?:you|ya|u)(?: (?:all|guys))?(?: (?:later|soon|then|around|tomorrow))?",
    "praise": rf"(?:{_THAT} (?:all )?)?(?:sounds?|looks|seems) (?:like a )?{_PRAISE}(?: idea| plan)?(?: (?:to|for) me)?"
    rf"|(?:thats|thatll be|thatd be|(?:that|this) (?:is|will be|would be|should be)) (?:an? )?{_PRAISE}"
    rf"(?: idea| one)?(?: (?:to|for|with|by) me)?|{_PRAISE}(?: idea| (?:with|by) me)?",
    "acknowledgement": rf"(?:(?:{_THAT} )?(?:works|suits me)"
    rf"|(?:thatll|thatd|{_THAT} (?:will|would|should)) (?:work|do|suit me))"
    rf"(?: (?:{_any_of('degree')} )?(?:well|{_any_of('praise')}))?(?: for (?:me|us))?"
    rf"|(?:i think )?(?:thats|thatll be|thatd be|that (?:is|will be|would be|should be)) (?:all|it|everything)"
    rf"(?: (?:that )?i need(?:ed)?)?{_FOR_NOW}|nothing (?:else|more){_FOR_NOW}"
    rf"|(?:i )?(?:dont|do not|wont) need (?:anything (?:else|more)|any (?:more|further) help){_FOR_NOW}"
    rf"|(?:im|i am) (?:all set|good){_FOR_NOW}|(?:thats|that is) (?:just |exactly )?what i (?:want|need)(?:ed)?"
    rf"|(?:thats|that is|it is|its|you are|youre) (?:{_any_of('degree')} )?(?:right|correct|true)",
}
_FRAME = re.compile("|".join(rf"(?P<{kind}>{frame})(?= |$)" for kind, frame in _FRAMES.items()))

_DECORATION = re.compile(
    r"<[@#!][^<>]{1,40}>|(?<!\w)@\w+|(?<!\w):[a-z_+-][a-z0-9_+-]{1,30}:"  # mentions and emoji by name
    r"|(?<!\w)(?:[:;=][-o'^]?(?:[dDpPoOsSxX]{1,3}|3)|[oO0T][._][oO0T]|\\o/|\+1)(?!\w)|</?3+\b"  # emoticons
)
_MAY_BE_DECORATED = re.compile(r"[<@:;=_+\\]|\.[oO0T]")
_CLAUSE_END = re.compile(r"[,;.!?，、…]|\s[-–—]\s")
_REPEAT = re.compile(r"(.)\1+")
_STRETCHED = re.compile(r"(\D)\1\1|(\D)\2$")
_LAUGH = re.compile(
    r"(?:b?w|mu|mw)?[ae]?(?:[hj][aeio]){2,}h?|b?w?[ah]{4,}|h[he]{3,}|h[ho]{4,}|l(?:ol?)+z?|lmf?ao+"
    r"|а?(?:х[аеи]){2,}х?|(?:rs|wk)+|ه|(hey|hi|ho|bye|lol|woo|hug|yay)\1+"
)
_SQUEEZED = {_REPEAT.sub(r"\1", entry): kind for entry, kind in _KINDS.items()}
_YES_NO_PIECES = set(_WORDS["unspaced_yes_no"])
_DENIAL = re.compile("(?:不|没有|沒有)(?:好(?!意思|主意)|行|可以|同意|明白|懂|了解|收到)")
_PIECES = re.compile(_any_of("unspaced_chatter", "unspaced_yes_no"))


def small_talk(sentence: str) -> str | None:
    """The kind of small talk that the sentence is, such as "greeting" or "yes"; None if it says more."""
    if sentence.count(" ") > _LONGEST_SMALL_TALK:
        return None
    if _MAY_BE_DECORATED.search(sentence):
        sentence = _DECORATION.sub(" ", sentence)
    formulas: list[str] = []
    last, names, padded = "", 0, False
    for clause in _CLAUSE_END.split(sentence):
        denies = False
        for entry, kind in _labelled(whole_words(clause)):
            if entry in TIMES_OF_DAY and not formulas and not padded:
                kind = "greeting"
            # "No good" and "no deal" deny what follows the "no", where "no, thanks" does not.
            if denies and kind in ("praise", "acknowledgement", "particle") and not entry.startswith("that"):
                return None
            denies = kind == "no"
            if kind is None:
                names += 1
                if names > 2 or not _is_name(entry, last, sentence):
                    return None
            elif kind in _PADDING:
                padded = True
            else:
                formulas.append(kind)
                is_apology = entry in _WORDS["apology"]
                last = "laugh" if _LAUGH.fullmatch(entry) else "" if is_apology else kind
    return formulas[0] if formulas else None if padded else "reaction"


def content_words(sentence: str) -> list[str]:
    """The words that are neither small talk nor among the commonest."""
    return [word for word, kind in _labelled(whole_words(sentence)) if kind is None and word not in _COMMON]


def _is_name(word: str, after: str, sentence: str) -> bool:
    """Whether an unknown word is the name in "hi Sam", and not the news in "thanks, Friday" or "hey fire"."""
    if after not in (*_SALUTES, "laugh") or not word.isalpha() or word in CALENDAR_WORDS or word in _COMMON:
        return False
    return any(said.istitle() and whole_words(said) == [word] for said in re.findall(r"\w+", sentence))


def _labelled(said: list[str]) -> Iterator[tuple[str, str | None]]:
    """Cuts the words into the longest formulas, each with its kind, and single words of no kind."""
    start = 0
    while start < len(said):
        entry, length = said[start], 1
        if entry in _PHRASE_STARTS:
            for end in range(min(len(said), start + _LONGEST_PHRASE), start + 1, -1):
                if (phrase := " ".join(said[start:end])) in _KINDS:
                    entry, length = phrase, end - start
                    break
        kind = _KINDS.get(entry) or (_unlisted_kind(entry) if len(entry) <= _LONGEST_WORD else None)
        frame = (
            _FRAME.match(" ".join(said[start : start + _LONGEST_FRAME])) if kind or entry in _COMMON else None
        )
        if frame and frame.end() > len(entry):
            entry, kind, length = frame[0], frame.lastgroup, frame[0].count(" ") + 1
        yield entry, kind
        start += length


@lru_cache(maxsize=4096)
def _unlisted_kind(word: str) -> str | None:
    if not word.isascii() and is_unspaced(word):
        # "不" is a no and "行" a yes, but "不行" is "that won't do".
        if _PIECES.sub("", word) or _DENIAL.search(word):
            return None
        return "yes" if word in _YES_NO_PIECES else "acknowledgement"
    if _STRETCHED.search(word):
        short = _REPEAT.sub(r"\1", word)
        # With one letter doubled, "hii" is "hi", but "off" is not "oof".
        kind = _SQUEEZED.get(short) if len(word) - len(short) > 1 else _KINDS.get(short)
        if kind and (kind not in _PADDING or len(short) > 2):
            return kind
    return "reaction" if _LAUGH.fullmatch(word) else None
