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
from language.model.background import Earlier, Known
from language.model.prompt import FIELDS, Shown
from language.model.reply import Proposal, clean
from language.model.wording import Wording, parts, squash
from language.noise.smalltalk import small_talk
from language.sentences import sentences
from memory.drafts import OF_FACT, Draft, Said
from memory.periods import Period

_MAX_NAME = 256
_MAX_VALUE = 2_000
_MAX_SEARCH_WORDS = 80
_MAX_LEAD = 80
_NEW_WORDS = 3  # that a sentence may add, none of them a name or a number
_SHORT_ANSWER = 4  # words
_FURTHEST = timedelta(days=3_660)
_SELF = frozenset({SPEAKER, "i", "me", "my", "myself", "sender", "speaker", "we"})
_OWNED = re.compile(r"^(?:my|(?:user|sender|speaker)['’]s) ")
_DATE = re.compile(r"\(?(?:[^\W\d]{3,12},? (?=\d{4}-[\d-]{5}\)))?\d{4}-\d\d-\d\d(?:T(?=\d))?\)?")
_NOT = re.compile(r"(?i)n['’]t\b|\b(?:not|never|cannot)\b")
_DENIED = re.compile(r"(?i)(?:n['’]t|\b(?:not|never|cannot))\b((?: \w+){1,3})")
_FIRST_PERSON = re.compile(r"(?:I|My)\b")
_SUBJECT = re.compile(r"(?i)((?:[\w-]+ ){1,3}?)(?:is|are|was|were|has|have)\b")
_QUOTE_STARTS = re.compile(r":\s|[\"“«]")
_CLAUSE_END = re.compile(r"(?<=[,;]) |(?<=[，；])| but ")


class Refused(Exception):
    """Why something that the model proposed is not done. It is fit for a receipt."""


def is_negative(text: str) -> bool:
    return _NOT.search(text) is not None


def is_repeat(text: str | None, fact: Known) -> bool:
    return squash(text or "") == squash(fact.text)


def _turns_meaning(text: str, clause: str) -> bool:
    """Whether the text adds a "not" to the clause, affirms what it denies, or drops whom it is about."""
    if is_negative(text) and not is_negative(clause):
        return True
    if not is_negative(text) and any(keywords(denied) & keywords(text) for denied in _DENIED.findall(clause)):
        return True
    subject = _SUBJECT.match(clause)
    return bool(subject and keywords(subject[1]) and not keywords(subject[1]) & keywords(text))


class Grounding:
    """Checks proposals against one message. `changes` counts what was kept in another form than proposed."""

    def __init__(self, turn: Said, shown: Shown, outdated: list[Known], changes: Counter[str]) -> None:
        self._turn = turn
        self._shown = shown
        self._outdated = outdated
        self._changes = changes
        self._selves = _SELF | {normalise(shown.labels[turn.speaker]), normalise(turn.name or SPEAKER)}
        self._said = Wording(turn.text)
        self._earlier: list[Said | Earlier] = [
            *shown.earlier,
            *(one for one in shown.turns if one.at < turn.at),
        ]
        self._heard = Wording(" ".join([turn.text, *(one.text for one in self._earlier), turn.before or ""]))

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
        undated = _DATE.sub(" ", value)
        if not self._heard.supports(undated):
            if any(is_repeat(text, fact) for fact in self._shown.known):
                raise Refused("a fact that is not in the message")
            if not faithful or any(map(str.isdecimal, self._heard.missing(undated))):
                raise Refused("a value that is not in the message")
            self._changes["a value to its sentence"] += 1
            value = mask(text)
        elif not faithful:
            self._changes["a sentence to the speaker's words"] += 1
            is_enough = Wording(clause).supports(undated) and not self._is_stale(clause, value)
            text = clause if is_enough else f"{'My' if category == SPEAKER else category} {key}: {value}"
        standing = bool(proposal.standing)
        if lead := self._dropped_lead(text, value):
            self._changes["a sentence to show that it was quoted"] += 1
            text, standing = clause if lead in clause else f"{lead}: {clause}", False
        words = " ".join(proposal.words) if isinstance(proposal.words, list) else proposal.words
        draft = Draft(category, key, value, mask(text[:_MAX_VALUE]), own=own, standing=standing)
        # Linking two handles brings equal keys together, where only the newest single value stays.
        draft.kind = "value" if proposal.single and key not in FIELDS else "member"
        draft.relates = value.istitle() and value.count(" ") < 4 and not any(map(str.isdigit, value))
        draft.search_words = mask(clean(words))[:_MAX_SEARCH_WORDS] or None
        draft.periods, draft.expires_at = self._periods(proposal.when, clause), expiry(clause, self._turn.at)
        draft.borrowed = self._borrowed(draft)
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
        # In a group, "my car" is the speaker's own, however the model files it.
        is_own = f"my {name}" in normalise(self._turn.text) or _FIRST_PERSON.match(proposal.text or "")
        return name, name != subject or bool(is_own)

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
        wanted = keywords(stated)
        if wanted & keywords(self._turn.text) or any(
            self._said.has(word) for word in parts(stated) if keywords(word)
        ):
            return True
        is_short = len(self._turn.text.split()) <= _SHORT_ANSWER or small_talk(self._turn.text)
        return bool(is_short and self._turn.before and wanted & keywords(self._turn.before))

    def _clause(self, stated: str) -> str:
        """The part of the message that states it."""
        wanted = keywords(stated)
        found = max(sentences(self._turn.text), key=lambda one: len(keywords(one) & wanted), default="")
        if not self._is_stale(found, stated):
            return found
        return max(_CLAUSE_END.split(found), key=lambda one: len(keywords(one) & wanted))

    def _dropped_lead(self, text: str, value: str) -> str:
        """What introduces the quotation that the value is from, if the text leaves that out."""
        before, *quoted = _QUOTE_STARTS.split(self._turn.text, maxsplit=1)
        lead = "".join(sentences(before)[-1:])[-_MAX_LEAD:] if quoted else ""
        is_dropped = len(keywords(lead)) > 1 and not keywords(lead) & keywords(text)
        return lead if is_dropped and not keywords(value) & keywords(before) else ""

    def _is_faithful(self, text: str, name: str, clause: str, value: str) -> bool:
        undated = _DATE.sub(" ", text)
        if not squash(undated) or len(text) > _MAX_VALUE or self._is_stale(text, value):
            return False
        if _turns_meaning(text, clause):
            return False
        if new := self._heard.missing(undated):
            known = Wording(" ".join([*(fact.text for fact in self._shown.known), name]))
            new = [word for word in new if not known.has(word)]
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

    def _borrowed(self, draft: Draft) -> list[str]:
        """Words from another turn or fact must go when that is removed."""
        taken = keywords(f"{draft.category} {draft.value} {draft.text}")
        taken -= keywords(f"{SPEAKER} {self._turn.text}")
        sources = [(one.receipt, one.text) for one in self._earlier]
        sources += ((OF_FACT + one.id if one.id else one.receipt, one.text) for one in self._shown.known)
        return list(dict.fromkeys(source for source, text in sources if source and taken & keywords(text)))
