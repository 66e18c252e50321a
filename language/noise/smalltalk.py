"""Recognises a sentence that is only small talk."""

import re
from collections.abc import Iterator
from functools import lru_cache

from language.dates import CALENDAR_WORDS
from language.wordlists import word_lists
from language.words import is_unspaced, whole_words

_GLUE = "glue"
_NAME = "nickname"
_WORDS = word_lists(__package__)
# A word that is on two lists gets the later kind.
_KINDS = {
    " ".join(whole_words(entry)): kind
    for kind in (_GLUE, "acknowledgement", "yes", "no", "reaction", "thanks", "farewell", "greeting")
    for entry in sorted(_WORDS[kind])
}
_PHRASE_STARTS = {entry.split()[0] for entry in _KINDS if " " in entry}
_NEWS = _WORDS["news"]
_DRAWN_OUT = re.compile(r"(.)\1\1|[^aeiouy]{6}")
_LONGEST_STRAY_WORD = 7  # a longer word may be a whole sentence, in Turkish or Finnish
_LONGEST_WORD = 60
_LONGEST_PHRASE = 4
_LONGEST_SMALL_TALK = 200
_ADDRESSES_SOMEONE = ("greeting", "farewell", "thanks", "reaction")
_TIMES_OF_DAY = ("morning", "afternoon", "evening", "night")

_DECORATION = re.compile(
    r"<[@#!][^<>]{1,40}>|(?<!\w)@\w+|:[a-z_+-][a-z0-9_+-]{1,30}:"  # mentions and emoji by name
    r"|^\*[a-z]+(?:s|ing)(?: [a-z]+){0,3}\*$|(?<=(?i:lol) )@ .{1,30}$"  # *waves*, and what is laughed at
    r"|\({3,20}[^()]{1,40}\){3}"  # a hug
    r"|(?<!\w)(?:[:;=][-o'^]?[a-zA-Z3]{1,3}|[oO0T][._][oO0T]|\\o/|\+1)(?!\w)|</?3+\b"  # emoticons
)
# "The deal is done" and "I'm a good friend" are news, though every word is one of small talk.
_DESCRIBES = re.compile(
    r"(?:the|our|my(?! (?:bad|pleasure|god|goodness|thanks|apologies))|i(?:['’]?m| am| have) an?) ", re.I
)
_FORMULA = re.compile(
    r"(?:(?:yes|yeah|no|nope|ok|okay|great|and|oh|wow) ){0,2}"
    r"(?:(?P<thanks>thanks|thank you|thx)(?: so much| a lot| very much| again)? for(?: (?!(?:i|im"
    r"|my|we|our)\b)[a-z]+){1,5}"
    r"|(?:(?:that|it|this) )?(?:sounds|seems) [a-z]+"
    r"|(?P<reaction>lol|lmf?ao|rofl) at(?: [a-z]+){1,3}"
    r"|(?P<greeting>hi|hello|hey|welcome) to(?: (?!(?:i|im|we)\b)[a-z]+){1,4}"
    r"|(?P<farewell>brb|bbl|bbs|afk|gtg|g2g|ttyl)(?: (?!my\b)[a-z]+){0,6})"
)
_INNER_NAME = re.compile(r" [A-Z][a-z]")
_SALUTE = re.compile(r"\W*\w+(?:[, ]{1,3}(?:[A-Z][a-z]+\d*|y?a?'?all|guys|folks|team|room)){0,3}\W*")
_MAY_BE_DECORATED = re.compile(r"[<@:;=(*_+\\]|\.[oO0T]")
_REPEAT = re.compile(r"(.)\1+")
_STRETCHED = re.compile(r"(\D)\1\1|(\D)\2$")
_LAUGH = re.compile(
    r"(?:b?w|mu|mw)?[ae]?(?:[hj][aeio]){2,}h?|b?w?[ah]{4,}|h[he]{3,}|h[ho]{4,}|l(?:ol?)+z?|lmf?ao+"
    r"|а?(?:х[аеи]){2,}х?|(?:rs|wk)+|ه|(hey|hi|ho|bye|lol|woo|hug|yay)\1+"
)
_SQUEEZED = {_REPEAT.sub(r"\1", entry): kind for entry, kind in _KINDS.items()}
_NICKNAME = re.compile(r"[a-z]{3,}\d+")
_YES_NO_PIECES = set(whole_words(" ".join(_WORDS["unspaced_yes_no"])))
_PIECES = re.compile(
    "|".join(
        sorted([*_YES_NO_PIECES, *whole_words(" ".join(_WORDS["unspaced_chatter"]))], key=len, reverse=True)
    )
)


def small_talk(sentence: str) -> str | None:
    """The kind of small talk that the sentence is, such as "greeting" or "yes"; None if it says more."""
    if _DESCRIBES.match(sentence):
        return None
    said = _spoken_words(sentence)
    if not said:
        return "reaction"
    if len(said) > _LONGEST_SMALL_TALK:
        return None
    formula = _FORMULA.fullmatch(" ".join(said))
    if formula and CALENDAR_WORDS.isdisjoint(said) and not _INNER_NAME.search(sentence):
        return formula.lastgroup or "acknowledgement"
    if said[0] in _TIMES_OF_DAY and CALENDAR_WORDS.isdisjoint(said) and _SALUTE.fullmatch(sentence):
        return "greeting"
    kinds: list[str | None] = []
    strangers = []
    for word, kind in _labelled(said):
        if (
            kind is None
            and word[-1].isdigit()
            and _NICKNAME.fullmatch(word)
            and word.capitalize() in sentence
        ):
            kind = _NAME
        if kind is None:
            strangers.append((len(kinds), word))
            if len(strangers) > 2:
                return None
        kinds.append(kind)
    if not all(_is_addressee(word, place, kinds, sentence) for place, word in strangers):
        return None
    social = [kind for kind in kinds if kind and kind not in (_GLUE, _NAME)]
    # Without a greeting or the like, "it is Rack12" is news.
    if _NAME in kinds and _GLUE in kinds and not any(kind in _ADDRESSES_SOMEONE for kind in social):
        return None
    return social[0] if social else "acknowledgement"


def is_fragment(text: str) -> bool:
    """Whether the text is one stray word among exclamations: a name, a sound or a slip of the keys."""
    if len(text) > 80 or len(text.split()) > 4 or not text.isascii():
        return False
    labelled = list(_labelled(_spoken_words(text)))
    stray = {word for word, kind in labelled if kind is None and not _NICKNAME.fullmatch(word)}
    if len(stray) != 1 or any(kind not in (None, *_ADDRESSES_SOMEONE) for _, kind in labelled):
        return False
    word = stray.pop()
    if not word.isalpha() or word in CALENDAR_WORDS or word in _NEWS or word.endswith(("ed", "ing")):
        return False
    return bool(_DRAWN_OUT.search(word)) or (len(word) <= _LONGEST_STRAY_WORD and word in text)


def content_words(sentence: str) -> list[str]:
    """The words that are not small talk."""
    return [word for word, kind in _labelled(whole_words(sentence)) if kind is None]


def _spoken_words(text: str) -> list[str]:
    return whole_words(_DECORATION.sub(" ", text) if _MAY_BE_DECORATED.search(text) else text)


def _labelled(said: list[str]) -> Iterator[tuple[str, str | None]]:
    start = 0
    while start < len(said):
        entry, length = said[start], 1
        if entry in _PHRASE_STARTS:
            for end in range(min(len(said), start + _LONGEST_PHRASE), start + 1, -1):
                if (phrase := " ".join(said[start:end])) in _KINDS:
                    entry, length = phrase, end - start
                    break
        yield entry, _KINDS.get(entry) or (_unlisted_kind(entry) if len(entry) <= _LONGEST_WORD else None)
        start += length


@lru_cache(maxsize=4096)
def _unlisted_kind(word: str) -> str | None:
    if not word.isascii() and is_unspaced(word):
        if _PIECES.sub("", word):
            return None
        return "yes" if word in _YES_NO_PIECES else "acknowledgement"
    if _STRETCHED.search(word):
        short = _REPEAT.sub(r"\1", word)
        # With one letter doubled, "hii" is "hi", but "off" is not "oof".
        kind = _SQUEEZED.get(short) if len(word) - len(short) > 1 else _KINDS.get(short)
        if kind and (kind != _GLUE or len(short) > 2):
            return kind
    return "reaction" if _LAUGH.fullmatch(word) else None


def _is_addressee(word: str, place: int, kinds: list[str | None], sentence: str) -> bool:
    """Whether an unknown word is the name in "hi Sam", and not the news in "thanks, Friday"."""
    if _NICKNAME.fullmatch(word):
        return place > 0 and kinds[place - 1] in _ADDRESSES_SOMEONE
    if not word.isalpha() or word in CALENDAR_WORDS or is_unspaced(word):
        return False
    capitalised = word.capitalize() in sentence
    if place == 0:
        return capitalised and kinds[1:] in (["greeting"], ["thanks"], ["farewell"])
    previous = kinds[place - 1]
    if previous is None or previous == _GLUE:  # "hi Mary Ann", "hey there Sam", but not "hi I'm Sam"
        spoken_to = re.search(rf"(?i)(?:there|again|much|lot|you|later|,) {re.escape(word)}\W*$", sentence)
        return capitalised and kinds[0] in _ADDRESSES_SOMEONE[:3] and (previous is None or bool(spoken_to))
    if previous not in _ADDRESSES_SOMEONE or kinds[place + 1 : place + 2] == [_GLUE]:
        return False
    return capitalised or (previous != "reaction" and "," not in sentence and not word.endswith("ed"))
