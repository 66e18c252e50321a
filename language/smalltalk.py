"""Recognises a sentence that is only small talk."""

import re
from collections.abc import Iterator

from language import noise_words
from language.dates import CALENDAR_WORDS
from language.sentences import UNSPACED, words

_GLUE = "glue"
_KINDS = {
    " ".join(words(entry)): kind
    for kind, entries in (
        (_GLUE, noise_words.GLUE),
        ("acknowledgement", noise_words.ACKNOWLEDGEMENT),
        ("yes", noise_words.YES),
        ("no", noise_words.NO),
        ("reaction", noise_words.REACTION),
        ("thanks", noise_words.THANKS),
        ("farewell", noise_words.FAREWELL),
        ("greeting", noise_words.GREETING),
    )
    for entry in entries.split()
}
_PHRASE_STARTS = {entry.split()[0] for entry in _KINDS if " " in entry}
_LONGEST_PHRASE = 4
_LONGEST_SMALL_TALK = 200
_ADDRESSES_SOMEONE = ("greeting", "farewell", "thanks", "reaction")
_TIMES_OF_DAY = ("morning", "afternoon", "evening", "night")

_DECORATION = re.compile(
    r"<[@#!][^<>]{1,40}>|(?<!\w)@\w+|:[a-z_+-][a-z0-9_+-]{1,30}:"  # mentions and emoji by name
    r"|(?<!\w)(?:[:;=][-o'^]?[a-zA-Z3]{1,3}|</?3+|[oO0T][._][oO0T]|\\o/|\+1)(?!\w)"  # emoticons
)
_REPEAT = re.compile(r"(.)\1+")
_STRETCHED = re.compile(r"(\D)\1\1|(\D)\2$")
_LAUGH = re.compile(r"(?:b?w|mu|mw)?[ae]?(?:[hj][aeio]){2,}h?|l(?:ol?)+z?|lmf?ao+|а?(?:х[аеи]){2,}х?|(?:rs|wk)+|ه")
_SQUEEZED = {_REPEAT.sub(r"\1", entry): kind for entry, kind in _KINDS.items()}
_NICKNAME = re.compile(r"[a-z]{3,}\d+")
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_YES_NO_PIECES = set(words(noise_words.UNSPACED_YES_NO))
_PIECES = re.compile(
    "|".join(sorted([*_YES_NO_PIECES, *words(noise_words.UNSPACED_CHATTER)], key=len, reverse=True))
)


def small_talk(sentence: str) -> str | None:
    """The kind of small talk that the sentence is, such as "greeting" or "yes"; None if it says more."""
    said = words(_DECORATION.sub(" ", sentence))
    if not said:
        return "reaction"
    if len(said) > _LONGEST_SMALL_TALK:
        return None
    if len(said) == 1 and said[0] in _TIMES_OF_DAY:
        return "greeting"
    kinds: list[str | None] = []
    strangers = []
    for word, kind in _labelled(said):
        if kind is None:
            strangers.append((len(kinds), word))
            if len(strangers) > 2:
                return None
        kinds.append(kind)
    if not all(_is_addressee(word, place, kinds, sentence) for place, word in strangers):
        return None
    return next((kind for kind in kinds if kind not in (None, _GLUE)), "acknowledgement")


def content_words(sentence: str) -> list[str]:
    """The words that are not small talk."""
    return [word for word, kind in _labelled(words(sentence)) if kind is None]


def _labelled(said: list[str]) -> Iterator[tuple[str, str | None]]:
    start = 0
    while start < len(said):
        entry, length = said[start], 1
        if entry in _PHRASE_STARTS:
            for end in range(min(len(said), start + _LONGEST_PHRASE), start + 1, -1):
                if (phrase := " ".join(said[start:end])) in _KINDS:
                    entry, length = phrase, end - start
                    break
        yield entry, _KINDS.get(entry) or _unlisted_kind(entry)
        start += length


def _unlisted_kind(word: str) -> str | None:
    if not word.isascii() and _HAS_UNSPACED.search(word):
        if _PIECES.sub("", word):
            return None
        return "yes" if word in _YES_NO_PIECES else "acknowledgement"
    if _STRETCHED.search(word):
        word = _REPEAT.sub(r"\1", word)
        if word in _SQUEEZED:
            return _SQUEEZED[word]
    return "reaction" if _LAUGH.fullmatch(word) else None


def _is_addressee(word: str, place: int, kinds: list[str | None], sentence: str) -> bool:
    """Whether an unknown word is the name in "hi Sam", and not the news in "thanks, Friday"."""
    if _NICKNAME.fullmatch(word):
        return any(kind in _ADDRESSES_SOMEONE for kind in kinds)
    if not word.isalpha() or word in CALENDAR_WORDS or _HAS_UNSPACED.search(word):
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
