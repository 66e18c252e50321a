"""Turns a model's proposals into drafts, and refuses those that the message does not bear out."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from factbus.models import SPEAKER, Kind, normalise
from language.masking import MASK, mask, mask_value
from language.model import cues
from language.model.reply import Proposal, clean
from language.model.wording import Wording, parts, squash
from memory.drafts import NOTE, Draft, KnownKey, Turn

_MAX_NAME = 256
_MAX_VALUE = 2_000
_MAX_FACTS = 100
_MAX_LIFE = timedelta(days=3_660)
_SELF = frozenset({SPEAKER, "i", "me", "my", "myself", "sender", "speaker"})
_BOOLEANS = frozenset({"true", "false", "yes", "no"})
_OWNED = re.compile(r"^(?:my|(?:user|sender|speaker)['’]s) ")
_ELLIPSIS = re.compile(r"\.\.\.|…")
_DATE = re.compile(
    r"(?:(?<=\()[^\W\d]{3,12},? )?(\d{4}-\d\d-\d\d)(?:T(?=\d))?"
)  # maybe "(Friday 2027-03-05)"


class _Refused(Exception):
    """Why one proposal is not kept."""


class Grounding:
    """Checks proposals against one turn."""

    def __init__(self, turn: Turn, shown: Sequence[KnownKey], labels: dict[str, str]) -> None:
        self._turn = turn
        self._shown = [fact for fact in shown if fact.owner in (None, turn.speaker)]
        self._selves = _SELF | {normalise(labels[turn.speaker]), normalise(turn.name or SPEAKER)}
        self._labels = {normalise(label) for label in labels.values() if "#" in label}
        self._said = Wording(turn.text)
        # The turn before is a source only when this one answers its question with a yes.
        before = turn.before or ""
        confirmed = cues.YES.match(turn.text) and ("?" in before or "？" in before)
        self._source = Wording(f"{turn.text} {before}") if confirmed else self._said
        self._context = f"{turn.text} {before}"

    def check(self, proposals: Sequence[Proposal]) -> tuple[list[Draft], Counter[str]]:
        """The drafts that hold, and the count of refusals by cause."""
        drafts: list[Draft] = []
        refused = Counter({"past the limit for one message": len(proposals[_MAX_FACTS:])})
        proposals = proposals[:_MAX_FACTS]
        values = [p.value for p in proposals if isinstance(p.value, str) and p.kind != "note"]
        for proposal in proposals:
            try:
                drafts.append(self._draft(proposal, values))
            except _Refused as refusal:
                refused[str(refusal)] += 1
        return drafts, +refused

    def _draft(self, proposal: Proposal, values: list[str]) -> Draft:
        quote = clean(proposal.quote)
        # A wrong retraction loses a true fact, so a doubtful one is kept as a note and replaces nothing.
        doubtful = bool(proposal.retract) and not cues.ENDING.search(self._turn.text)
        is_note = proposal.kind == "note" or doubtful
        pieces = [quote] if is_note else [part for part in _ELLIPSIS.split(quote) if squash(part)]
        if not pieces or not all(map(self._said.quotes, pieces)):
            raise _Refused("citing words that are not in the message")
        if is_note:
            return Draft(
                SPEAKER, NOTE, mask(quote), mask(quote), "note", True, expires_at=self._expiry(proposal)
            )

        category, own = self._subject(proposal)
        key = normalise(mask(clean(proposal.key)).replace("_", " "))
        if not category or not key or max(len(category), len(key)) > _MAX_NAME:
            raise _Refused("with no usable subject or key")
        same = [f for f in self._shown if parts(f.category) == parts(category) and parts(f.key) == parts(key)]
        kind: Kind = proposal.kind or "value"
        if same:
            category, key, own = same[0].category, same[0].key, own or same[0].owner is not None
            if proposal.retract or same[0].kind == "member":
                kind = "member" if same[0].kind == "member" else "value"

        value = str(proposal.value).lower() if isinstance(proposal.value, bool) else proposal.value
        value = clean(value if isinstance(value, str) else None)
        if MASK in value or mask_value(value, f"{category} {key}") != value:
            raise _Refused("holding a secret")
        if proposal.retract:
            old = self._retracted(value, key if category == SPEAKER else category, kind, same)
            return Draft(category, key, old, mask(quote[:_MAX_VALUE]), kind, own, retract=True)
        if len(value) > _MAX_VALUE or not self._bears_out(value, key):
            raise _Refused("with a value that is not in the message")
        others = values + [str(fact.value) for fact in same]
        text = self._statement(proposal, category, key, value, others)
        relates = bool(proposal.relates) and len(value) <= _MAX_NAME
        return Draft(
            category, key, value, text, kind, own, relates=relates, expires_at=self._expiry(proposal)
        )

    def _subject(self, proposal: Proposal) -> tuple[str, bool]:
        subject = normalise(mask(clean(proposal.subject)).replace("_", " "))
        name = _OWNED.sub("", subject.removeprefix("the "))
        if subject in self._selves or name in self._selves:
            return SPEAKER, True
        if name in self._labels or self._misnumbered(name):
            raise _Refused("about a subject that is not in the message")
        return name, bool(proposal.own or _OWNED.match(subject.removeprefix("the ")))

    def _misnumbered(self, subject: str) -> bool:
        """A model that is shown db-17 is apt to file db-18 under it."""
        return any(
            number.isdecimal()
            and re.search(rf"(?i)\b{re.escape(word)}[ #_-]?\d", self._turn.text)
            and not self._said.supports(number)
            for word, number in pairwise(parts(subject))
        )

    def _bears_out(self, value: str, key: str) -> bool:
        if value.lower() in _BOOLEANS:
            return any(self._source.supports(word) for word in parts(key) if len(word) > 3)
        undated = _DATE.sub(" ", value)
        if undated != value and not squash(undated):
            return bool(cues.TIME.search(self._turn.text))
        return self._source.supports(undated)

    def _retracted(self, value: str, topic: str, kind: Kind, same: list[KnownKey]) -> object:
        """The value to take back, spelled as it is stored; None for whatever the slot holds."""
        for fact in same:
            if value and squash(_DATE.sub("", str(fact.value))) == squash(_DATE.sub("", value)):
                if kind == "member" and not self._source.supports(value) and len(same) > 1:
                    break
                return fact.value
        if value and len(value) <= _MAX_VALUE and self._source.supports(value):
            return value
        if not value and kind == "value" and (same or self._said.supports(topic)):
            return None
        raise _Refused("retracting something that was neither shown nor said")

    def _statement(self, proposal: Proposal, category: str, key: str, value: str, others: list[str]) -> str:
        """The model's sentence if it is faithful, else the quote, else the bare fact."""
        bare = f"{'My' if category == SPEAKER else category} {key}: {value}"
        allowed, own_words = Wording(f"{self._context} {bare}"), Wording(bare)
        foreign = [other for other in others if not own_words.supports(other)]
        sentence, quote = clean(proposal.text), clean(proposal.quote)
        drops_negation = cues.NOT.search(quote) and not cues.NOT.search(sentence)
        for text in [quote] if drops_negation else [sentence, quote]:
            if _is_faithful(text, value, allowed, foreign):
                # "Tomorrow" goes stale, so the date stays beside it.
                return mask(text + "".join(f" ({day})" for day in _DATE.findall(value) if day not in text))
        return mask(bare)

    def _expiry(self, proposal: Proposal) -> datetime | None:
        # An invented end would lose a lasting fact, so the message must speak of time.
        if not proposal.until or not cues.TIME.search(self._turn.text):
            return None
        try:
            end = datetime.fromisoformat(proposal.until)
            if _DATE.fullmatch(proposal.until):
                end += timedelta(days=1)
        except (ValueError, OverflowError):
            return None
        # The model sees only local time, so a zone that it adds is a guess unless the message names one.
        if end.tzinfo is None or not re.search(r"\b(?:UTC|GMT|[A-Z]{1,3}[SDE]?T)\b", self._turn.text):
            end = end.replace(tzinfo=self._turn.at.tzinfo)
        return end if self._turn.at < end < self._turn.at + _MAX_LIFE else None


def _is_faithful(text: str, value: str, allowed: Wording, foreign: Collection[str]) -> bool:
    if len(text) > _MAX_VALUE or len(squash(text)) <= len(squash(_DATE.sub("", value))):
        return False
    sentence, undated = Wording(text), _DATE.sub(" ", value)
    states_value = value.lower() in _BOOLEANS or not squash(undated) or sentence.supports(undated)
    if not states_value or any(map(sentence.supports, foreign)):
        return False
    # A linking word or two may be new; a name, a number or a translation may not.
    new = allowed.missing(text)
    names = {squash(word) for word in text.split()[1:] if word[0].isupper()}
    if len(new) > 2 or not all(word.isalpha() and word.isascii() and word not in names for word in new):
        return False
    return 2 * sum(map(allowed.has, parts(text))) >= len(parts(text))
