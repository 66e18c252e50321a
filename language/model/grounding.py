"""Turns a model's proposals into drafts, as far as the message and what was shown with it bear them out."""

import re
from collections import Counter
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from factbus.models import SPEAKER, normalise
from language.calendar.reader import read_periods
from language.expiry import expiry
from language.keywords import is_english, keywords
from language.masking import MASK, mask, mask_value
from language.model.background import Known
from language.model.prompt import FIELDS, Shown
from language.model.reply import Proposal, clean
from language.model.wording import Wording, parts, squash
from language.noise.smalltalk import small_talk
from language.sentences import sentences
from memory.audiences import handle_key
from memory.drafts import Draft, Said
from memory.periods import Period

_MAX_NAME = 256
_MAX_VALUE = 2_000
_MAX_SEARCH_WORDS = 80
_NEW_WORDS = 3  # that a sentence may add, none of them a name or a number
_SHORT_ANSWER = 4  # words
_FURTHEST = timedelta(days=3_660)
_SELF = frozenset({SPEAKER, "i", "me", "my", "myself", "sender", "speaker", "we"})
_OWNED = re.compile(r"^(?:my|(?:user|sender|speaker)['’]s) ")
_DATE = re.compile(r"\(?(?:[^\W\d]{3,12},? (?=\d{4}-[\d-]{5}\)))?\d{4}-\d\d-\d\d(?:T(?=\d))?\)?")
_NOT = re.compile(r"(?i)n['’]t\b|\b(?:not|never|cannot)\b")
_CLAUSE_END = re.compile(r"(?<=[,;]) |(?<=[，；])| but ")


class Refused(Exception):
    """Why something that the model proposed is not done. It is fit for a receipt."""


def is_negative(text: str) -> bool:
    return _NOT.search(text) is not None


def is_repeat(text: str | None, fact: Known) -> bool:
    return squash(text or "") == squash(fact.text)


class Grounding:
    """Checks proposals against one message. `changes` counts what was kept in another form than proposed."""

    def __init__(self, turn: Said, shown: Shown, outdated: list[Known], changes: Counter[str]) -> None:
        self._turn = turn
        self._shown = shown
        self._outdated = outdated
        self._changes = changes
        self._selves = _SELF | {normalise(shown.labels[turn.speaker]), normalise(turn.name or SPEAKER)}
        self._said = Wording(turn.text)
        self._earlier = [one.text for one in shown.earlier]
        # The call's earlier messages, if they are this speaker's: theirs have no receipt here to record.
        self._earlier += (one.text for one in shown.turns if one.at < turn.at and one.speaker == turn.speaker)
        self._earlier += [turn.before or ""]
        self._heard = Wording(" ".join([turn.text, *self._earlier]))

    def draft(self, proposal: Proposal) -> Draft:
        category, own = self._subject(proposal)
        key = normalise(mask(clean(proposal.key)).replace("_", " "))
        if not category or not key or max(len(category), len(key)) > _MAX_NAME:
            raise Refused("a fact with no usable subject or key")
        value = clean(
            str(proposal.value).lower() if isinstance(proposal.value, bool) else str(proposal.value or "")
        )
        if MASK in value or mask_value(value, f"{category} {key}") != value:
            raise Refused("a fact that holds a secret")
        text = clean(proposal.text)
        if len(value) > _MAX_VALUE or not self._rests_on_message(f"{value} {text}"):
            raise Refused("a fact that is not in the message")
        clause = self._clause(f"{value} {text}")
        faithful = self._is_faithful(text, f"{category} {key}", clause, value)
        if not self._heard.supports(_DATE.sub(" ", value)):
            if any(is_repeat(text, fact) for fact in self._shown.known):
                raise Refused("a fact that is not in the message")
            if not faithful or any(map(str.isdecimal, self._heard.missing(_DATE.sub(" ", value)))):
                raise Refused("a value that is not in the message")
            self._changes["a value to its sentence"] += 1
            value = mask(text)
        elif not faithful:
            self._changes["a sentence to the speaker's words"] += 1
            is_enough = Wording(clause).supports(_DATE.sub(" ", value)) and not self._is_stale(clause, value)
            text = clause if is_enough else f"{'My' if category == SPEAKER else category} {key}: {value}"
        words = " ".join(proposal.words) if isinstance(proposal.words, list) else proposal.words
        draft = Draft(
            category, key, value, mask(text[:_MAX_VALUE]), own=own, standing=bool(proposal.standing)
        )
        # Linking two handles brings equal keys together, where only the newest single value stays.
        draft.kind = "value" if proposal.single and key not in FIELDS else "member"
        draft.relates = value.istitle() and value.count(" ") < 4 and not any(map(str.isdigit, value))
        draft.search_words = mask(clean(words))[:_MAX_SEARCH_WORDS] or None
        draft.periods, draft.expires_at = self._periods(proposal.when, clause), expiry(clause, self._turn.at)
        self._note_borrowed(draft)
        return draft

    def _subject(self, proposal: Proposal) -> tuple[str, bool]:
        """The category, and whether it is the speaker's own."""
        subject = normalise(mask(clean(proposal.subject)).replace("_", " ")).removeprefix("the ")
        owner, _, owned = subject.partition("'s ")
        name = owned if owned and owner in self._selves else _OWNED.sub("", subject)
        if name in self._selves:
            return SPEAKER, True
        if (name in map(normalise, self._shown.labels.values()) and "#" in name) or self._misnumbered(name):
            raise Refused("a subject that is not in the message")
        return name, name != subject

    def _misnumbered(self, subject: str) -> bool:
        """A model that is shown db-17 is apt to file db-18 under it."""
        return any(
            number.isdecimal()
            and re.search(rf"(?i)\b{re.escape(word)}[ #_-]?\d", self._turn.text)
            and not self._said.supports(number)
            for word, number in pairwise(parts(subject))
        )

    def _rests_on_message(self, stated: str) -> bool:
        """A small model repeats the facts and examples that it is shown."""
        if any(self._said.has(word) for word in parts(stated) if keywords(word)) or keywords(
            stated
        ) & keywords(self._turn.text):
            return True
        is_short = len(self._turn.text.split()) <= _SHORT_ANSWER or small_talk(self._turn.text)
        return bool(is_short and self._turn.before and keywords(stated) & keywords(self._turn.before))

    def _clause(self, stated: str) -> str:
        """The part of the message that states it."""
        wanted = keywords(stated)
        found = max(sentences(self._turn.text), key=lambda one: len(keywords(one) & wanted), default="")
        if not self._is_stale(found, stated):
            return found
        return max(_CLAUSE_END.split(found), key=lambda one: len(keywords(one) & wanted))

    def _is_faithful(self, text: str, name: str, clause: str, value: str) -> bool:
        undated = _DATE.sub(" ", text)
        if not squash(undated) or len(text) > _MAX_VALUE or self._is_stale(text, value):
            return False
        if is_negative(clause) and not is_negative(text) and keywords(text) >= keywords(clause):
            return False  # it says all that the clause does, but for its "not"
        known = " ".join(fact.text for fact in self._shown.known)
        new = [word for word in self._heard.missing(undated) if not Wording(f"{known} {name}").has(word)]
        names = {squash(word) for word in text.split()[1:] if word[0].isupper()}
        telling = [word for word in new if keywords(word)]
        if len(telling) > _NEW_WORDS or any(not word.isalpha() or word in names for word in telling):
            return False
        return is_english(text) == is_english(self._turn.text) or 2 * len(telling) < len(keywords(undated))

    def _is_stale(self, text: str, value: str) -> bool:
        """Whether it still holds a value that it replaces, which would stay in prompts."""
        olds = [_DATE.sub(" ", str(fact.value)) for fact in self._outdated if fact.kind == "value"]
        return any(Wording(text).supports(old) and not Wording(value).supports(old) for old in olds)

    def _periods(self, when: str | None, clause: str) -> list[Period]:
        """Our calendar is believed before the model, which may add a day that the calendar cannot read."""
        at, day = self._turn.at, None
        with suppress(ValueError, OverflowError):
            day = datetime.combine(date.fromisoformat((when or "")[:10]), time(), at.tzinfo)
        if day is None:
            return []
        read = read_periods(clause, at) or read_periods(self._turn.text, at)
        if agreeing := [one for one in read if one.start <= day < one.end or one.weekdays]:
            return agreeing
        may_name_a_day = any(map(str.isdigit, clause)) or not is_english(clause) or small_talk(clause)
        if not read and may_name_a_day and day.date() != at.date() and abs(day - at) < _FURTHEST:
            return [Period(day, day + timedelta(1))]
        self._changes["a date that the message does not give"] += 1
        return read

    def _note_borrowed(self, draft: Draft) -> None:
        """Words from another turn must go when that turn is deleted, or its speaker erased."""
        taken = keywords(f"{draft.category} {draft.value} {draft.text}") - keywords(
            f"{SPEAKER} {self._turn.text}"
        )
        turns = [one for one in self._shown.earlier if taken & keywords(one.text)]
        facts = [one for one in self._shown.known if taken & keywords(one.text)]
        mine = (None, self._turn.speaker)
        taken -= keywords(" ".join(one.text for one in facts if one.owner in mine))
        lenders = {one.speaker or one.addressee for one in turns} | {
            one.owner for one in facts if taken & keywords(one.text)
        }
        others = {handle for handle in lenders if handle and handle not in mine and self._turn.in_group}
        if len(others) > 1:
            raise Refused("a fact in the words of several other members")
        draft.borrowed, draft.asker = [one.receipt for one in turns], next(map(handle_key, others), None)
