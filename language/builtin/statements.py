"""Reads a clause as subject, verb and the rest."""

import re
from collections.abc import Iterator

from msgspec import Struct

from factbus.models import Kind
from language.builtin.subjects import ME, Subject, read_subject
from language.builtin.verbs import ADVERBS, BEGINNINGS, FORMS, PRESENT, THIRD_PERSON, VERBS
from language.builtin.vocabulary import WORDS
from memory.drafts import Draft, Said

_LONGEST_SUBJECT = 10  # words
_CONTRACTIONS = {
    spelling: full.split()
    for short, full in {
        "i'm": "I am",
        "i've": "I have",
        "we've": "we have",
        "don't": "do not",
        "doesn't": "does not",
        "isn't": "is not",
        "aren't": "are not",
        "haven't": "have not",
        "hasn't": "has not",
        "can't": "cannot",
    }.items()
    for spelling in (short, short.replace("'", ""))
} | {"we're": ["we", "are"]}
_VERB_OPENERS = BEGINNINGS | ADVERBS | FORMS.keys() | {"do", "no", "not", "never"}
_HELPERS = frozenset({"do", "have"})
_SHORT_HAS = re.compile(r"'s (?=(?:just )?(?:been|got|moved|started|changed) )")
_ANY_MORE = re.compile(r",? \b(?:any ?more|any longer)\b", re.I)
_TRAILERS = tuple(f" {words}" for words in WORDS["trailers"])
# Without a subject these are orders ("Use tabs", "Play jazz") or tell of something else.
_NEED_A_SUBJECT = WORDS["need_a_subject"]


class Statement(Struct, frozen=True):
    turn: Said
    text: str  # the clause, in the speaker's words
    subject: Subject
    verb: str
    rest: str
    first: bool  # nothing comes before it in its message
    negated: bool = False
    ended: bool = False  # "no longer", "not any more"
    also: bool = False  # it adds to what was said before, so it must not replace it

    def value(self, key: str, value: str, text: str | None = None, relates: bool = False) -> Draft:
        """The subject's one value for a key, or its retraction if the statement is negated."""
        subject = self.subject
        kind: Kind = "member" if subject.several or (self.also and not self.negated) else "value"
        return Draft(
            subject.category, key, value, text or self.text, kind, subject.own, self.negated, relates
        )

    def member(self, key: str, value: str, text: str | None = None, relates: bool = False) -> Draft:
        """One of the subject's values for a key, or its retraction."""
        draft = self.value(key, value, text, relates)
        draft.kind = "member"
        return draft

    def clear(self, key: str) -> Draft:
        """Empties the subject's key, whatever it holds."""
        return Draft(self.subject.category, key, None, self.text, own=self.subject.own, retract=True)

    def say(self, verb: str, rest: str) -> str:
        """Another statement about the same subject, given a verb in the third person."""
        if self.subject.sort == "speaker":
            be = "am" if self.subject.words.lower() == "i" else "are"
            verb = be if verb == "is" else verb.removesuffix("s")
        return f"{self.subject.words} {verb} {rest}"


def statements(wording: str, text: str, turn: Said, first: bool) -> Iterator[Statement]:
    """The ways to read a clause's trimmed wording, the likeliest first: "work" may be a noun or the verb."""
    core, ended = _ANY_MORE.subn("", wording) if " any" in wording.lower() else (wording, 0)
    core = _SHORT_HAS.sub(" has ", core)
    said, lower = core.split(), core.lower().split()
    if not _CONTRACTIONS.keys().isdisjoint(lower):
        said = [part for word in said for part in _CONTRACTIONS.get(word.lower(), (word,))]
        lower = [word.lower() for word in said]
    for start, word in enumerate(lower[:_LONGEST_SUBJECT]):
        if word in _VERB_OPENERS:
            if statement := _reading(text, turn, first, said, lower, start, bool(ended)):
                yield statement
            if FORMS.get(word, word) in ("be", "was", "do"):
                return
    # No "is" was found, so an "'s" may stand for one: "my name's Ana".
    for start in reversed(range(min(len(said) - 1, _LONGEST_SUBJECT))):
        if lower[start].endswith("'s"):
            said[start : start + 1] = said[start][:-2], "is"
            lower = [word.lower() for word in said]
            if statement := _reading(text, turn, first, said, lower, start + 1, bool(ended)):
                yield statement
            return


def trimmed(text: str) -> str:
    """A clause without the punctuation, emoji and chatty words at its end."""
    while text:
        lower = text.lower()
        if lower.endswith(_TRAILERS):
            text = text[: -max(len(words) for words in _TRAILERS if lower.endswith(words))]
        elif text[-1].isalnum() or text[-1] in "%)\"'+#°":
            break
        else:
            text = text[:-1]
    return text


def _reading(
    text: str, turn: Said, first: bool, said: list[str], lower: list[str], start: int, ended: bool
) -> Statement | None:
    verb, end = _verb(lower, start)
    if verb is None:
        return None
    subject = read_subject(" ".join(said[:start])) if start else ME
    if subject is None or not _agrees(subject, lower[start:end]):
        return None
    # After other words, a verb with no subject may go on about someone else.
    if start == 0 and (not first or verb in _NEED_A_SUBJECT or lower[0] in ("is", "are", "be", "do")):
        return None
    group = lower[start:end]
    negated = "not" in group or "no" in group or "never" in group
    also = "also" in group or lower[-1] in ("too", "also") or lower[-2:] == ["as", "well"]
    rest = re.sub(r",? (?:too|also|as well)$", "", " ".join(said[end:])) if also else " ".join(said[end:])
    return Statement(
        turn, text, subject, verb, rest, first, negated, negated and (ended or "longer" in group), also
    )


def _verb(lower: list[str], start: int) -> tuple[str | None, int]:
    """The longest known verb that starts here, skipping adverbs and negations, and where it ends."""
    verb, end, wording = None, start, ""
    for place in range(start, min(len(lower), start + 9)):
        word = lower[place].rstrip(",")
        if word in ADVERBS or word in ("not", "longer") or lower[place : place + 2] == ["no", "longer"]:
            end += end == place and wording in ("be", "have")
            continue
        if (
            word == "never"
            and FORMS.get(following := "".join(lower[place + 1 : place + 2]), following) in PRESENT
        ):
            continue
        form = FORMS.get(word, word) if wording in ("", *_HELPERS) else word
        if f"{wording} {form}" in BEGINNINGS:
            wording = f"{wording} {form}"
        elif not wording or (wording in _HELPERS and _follows_helper(wording, form)):
            wording = form
        else:
            break
        if wording in VERBS:
            verb, end = VERBS[wording], place + 1
    return verb, end


def _follows_helper(helper: str, form: str) -> bool:
    return form in BEGINNINGS and (form in PRESENT or form == "have") == (helper == "do")


def _agrees(subject: Subject, group: list[str]) -> bool:
    """Whether the verb's form fits the subject. If not, one of the two is misread: "my work phone"."""
    first = next(word for word in group if word not in ADVERBS)
    if subject.sort == "speaker":
        return first not in THIRD_PERSON and first not in ("is", "has")
    return first not in PRESENT or subject.category == "parents"
