"""Reads a whole turn: keyed drafts for the clauses that a rule knows, and a note of the rest."""

import re

from factbus.models import SPEAKER
from language.builtin.answers import as_statement, is_answer
from language.builtin.attributes import is_attribute
from language.builtin.clauses import (
    Clause,
    as_present,
    clauses,
    question_clauses,
    with_subject,
    without_lead_in,
)
from language.builtin.events import is_event
from language.builtin.expiry import expiry
from language.builtin.hedges import introduces_quote, is_conditional, is_doubted, is_joke
from language.builtin.notes import note, notes
from language.builtin.rules import read_clause
from language.builtin.statements import Statement
from language.builtin.vocabulary import WORDS
from language.dates import CLOCK, DAY
from language.noise.addressees import without_addressee
from language.noise.filter import last_question
from language.noise.questions import asks, tells
from language.noise.smalltalk import content_words, small_talk
from language.sentences import sentences
from memory.drafts import Draft, Turn

_LONGEST_SENTENCE = 400  # characters; a longer one is too tangled for the rules
_MOST_SENTENCES = 60  # after these, a message is a document and the rest is only kept
_MOST_KEYED = 40

_CORRECTION = re.compile(
    r"\b(?:actually|now|sorry|wait|no|oops|mean|correction|moved|changed|pushed|rescheduled)\b", re.I
)
_REFERS_BACK = re.compile(r"(?:it|its|they|that)\b", re.I)
_TELLS_MORE = re.compile(r" job\b(?! at| for)| (?:for|to join) [A-Z]")
_STRAIGHT_QUOTES = str.maketrans("’‘“”\u00a0", "''\"\" ")


def read_turn(turn: Turn) -> list[Draft]:
    text = turn.text.strip()
    question = last_question(turn.before) if turn.before and is_answer(text) else None
    question = question and without_addressee(question, turn.speaker.partition(":")[2], turn.name)
    statement = as_statement(_plain(question), _plain(text)) if question and not asks(text) else None
    if statement and (answered := _Reader(turn).read(statement)) and answered[0].kind != "note":
        return answered
    drafts = _Reader(turn).read(text)
    if (
        question
        and content_words(question)
        and all(draft.kind == "note" and not draft.expires_at for draft in drafts)
    ):
        return notes([question, text])
    return drafts


class _Reader:
    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.keyed: list[Draft] = []
        self.passages: list[str] = []  # for the note
        self.states_more = False  # the passages hold a statement, and not only what surrounds one
        self.previous: Statement | None = None

    def read(self, text: str) -> list[Draft]:
        if is_joke(text):
            return notes([text])
        quoting = open_quote = False
        for number, sentence in enumerate(sentences(text)):
            plain = _plain(sentence)
            if len(plain) > _LONGEST_SENTENCE or number >= _MOST_SENTENCES or len(self.keyed) >= _MOST_KEYED:
                self._keep(sentence, states=True)
            elif quoting or open_quote or is_conditional(plain):
                self._keep(sentence, _states(plain))
                self.previous = None
            else:
                self._read_sentence(sentence, plain)
            open_quote ^= plain.count('"') % 2 == 1
            quoting = quoting or introduces_quote(plain)
        return self.keyed + (notes(self.passages) if self.states_more else [])

    def _read_sentence(self, sentence: str, plain: str) -> None:
        asking = asks(plain)
        parts = question_clauses(plain) if asking else clauses(as_present(plain))
        runs: list[str] = []  # of neighbouring clauses that gave no draft
        in_run = doubted = False
        for part in parts:
            earlier = self.previous
            words = with_subject(part, earlier.subject if earlier else None)
            doubted = doubted or part.asks or is_doubted(words)
            self.previous = None
            if not doubted and self._read_clause(words, part):
                if (
                    in_run
                    and earlier
                    and without_lead_in(runs[-1]) == earlier.text
                    and _is_old_value(earlier, self.previous)
                ):
                    runs.pop()
                in_run = False
            elif (
                not in_run
                and earlier
                and self.previous
                and part.joint
                and _is_old_value(self.previous, earlier)
            ):
                continue
            elif in_run:
                runs[-1] += part.joint + part.words
            elif earlier and not part.asks and self._explains_taste(part):
                self.keyed[-1].text += part.joint + part.words
            else:
                runs.append(words if part.joint else part.words)
                in_run = True
        if runs == [plain]:
            self._keep(sentence, not asking or tells(plain))
            return
        for run in runs:
            self._keep(run if run.endswith((".", "!", "?")) else f"{run}.", _states(run))

    def _explains_taste(self, part: Clause) -> bool:
        """Whether the clause gives the reason for the liking before it, and so stands or falls with it."""
        after_taste = part.joint and self.keyed and self.keyed[-1].key.startswith(("prefer", "favorite"))
        return bool(after_taste and ("because" in part.joint or _REFERS_BACK.match(part.words)))

    def _read_clause(self, words: str, part: Clause) -> bool:
        """Whether the clause went into drafts of its own."""
        drafts, self.previous = read_clause(words, self.turn)
        ends = expiry(words, self.turn.at)
        if not drafts:
            if ends:
                self.keyed.append(note(words, ends))
            return ends is not None
        for draft in drafts:
            draft.expires_at = None if draft.retract else ends
            draft.standing = draft.category == SPEAKER and draft.key in WORDS["standing_keys"] and not ends
            self._add(draft, part)
        if all(draft.retract for draft in drafts):
            return self.previous is not None and _only_takes_back(self.previous)
        return True

    def _add(self, draft: Draft, part: Clause) -> None:
        """Adds a draft. Of two values for one slot the later stands, and the earlier is kept as words."""
        slot = (draft.category, draft.key, "value", False)
        rival = next(
            (old for old in self.keyed if (old.category, old.key, old.kind, old.retract) == slot), None
        )
        if rival and not draft.retract:
            self.keyed.remove(rival)
            if not _CORRECTION.search(part.joint + part.words):
                self._keep(rival.text, states=True)
        self.keyed.append(draft)

    def _keep(self, passage: str, states: bool) -> None:
        if not small_talk(passage):
            self.passages.append(passage)
            self.states_more = self.states_more or states


def _is_old_value(old: Statement, new: Statement | None) -> bool:
    """Whether `old` is the first half of "it was on Tuesday, but now it is on Friday"."""
    if not new or old.subject != new.subject or (old.subject.is_person and not is_event(old.subject)):
        return False
    is_a_time = DAY.search(old.rest) or CLOCK.search(old.rest)
    return (old.verb == "was" or old.negated) and bool(is_a_time or is_attribute(old.subject))


def _only_takes_back(said: Statement) -> bool:
    """Whether a retraction needs no note. A plain denial does, and so does one that comes with a story."""
    is_news = said.verb == "drive" or _TELLS_MORE.search(said.rest) or said.rest.count(" ") > 5
    return (said.ended or said.verb == "quit") and not is_news


def _states(passage: str) -> bool:
    return not asks(passage) or tells(passage)


def _plain(text: str) -> str:
    return " ".join((text if text.isascii() else text.translate(_STRAIGHT_QUOTES)).split())
