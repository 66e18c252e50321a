"""Reads a whole turn: keyed drafts for the clauses that a rule knows, and a note of the rest."""

from factbus.models import SPEAKER
from language.builtin.answers import as_statement, is_answer
from language.builtin.clauses import Clause, clauses, question_clauses, with_subject
from language.builtin.hedges import introduces_quote, is_conditional, is_doubted, is_not_meant, own_part
from language.builtin.notes import note, notes
from language.builtin.rules import names_old_value, read_clause
from language.builtin.statements import Statement
from language.builtin.vocabulary import WORDS
from language.expiry import expiry
from language.noise.addressees import without_addressee
from language.noise.filter import last_question
from language.noise.questions import asks, tells
from language.noise.smalltalk import content_words, small_talk
from language.sentences import sentences
from memory.drafts import Draft, Said

_LONGEST_SENTENCE = 400  # characters; a longer one is too tangled for the rules
_MOST_SENTENCES = 60  # after these, a message is a document and the rest is only kept
_MOST_KEYED = 40
_STRAIGHT_QUOTES = str.maketrans("’‘“”\u00a0", "''\"\" ")


def read_turn(turn: Said) -> list[Draft]:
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
        and all(one.kind == "note" and not one.expires_at for one in drafts)
    ):
        return notes([question, text])
    return drafts


class _Reader:
    def __init__(self, turn: Said) -> None:
        self.turn = turn
        self.keyed: list[Draft] = []
        self.passages: list[str] = []  # for the note
        self.states_more = False  # the passages hold a statement, and not only what surrounds one
        self.previous: Statement | None = None

    def read(self, text: str) -> list[Draft]:
        quoting, open_quote = is_not_meant(text), False
        own = len(sentences(text[: own_part(text)])) if "\n" in text else _MOST_SENTENCES
        for number, sentence in enumerate(sentences(text)):
            plain = _plain(sentence)
            if len(plain) > _LONGEST_SENTENCE or number >= _MOST_SENTENCES or len(self.keyed) >= _MOST_KEYED:
                self._keep(sentence, states=True)
            elif quoting or open_quote or number >= own or is_conditional(plain):
                self._keep(sentence, _states(plain))
                self.previous = None
            else:
                self._read_sentence(sentence, plain)
            open_quote ^= plain.count('"') % 2 == 1
            quoting = quoting or introduces_quote(plain)
        return self.keyed + (notes(self.passages) if self.states_more else [])

    def _read_sentence(self, sentence: str, plain: str) -> None:
        read, doubted, known = [], False, len(self.keyed)
        for part in question_clauses(plain) if asks(plain) else clauses(plain):
            words = with_subject(part, self.previous.subject if self.previous else None)
            doubted = doubted or part.asks or is_doubted(words)
            self.previous = None
            is_keyed = not doubted and self._read_clause(words, part)
            read.append((part, words, is_keyed, self.previous))
        runs: list[str] = []  # of neighbouring clauses that gave no draft
        in_run = False
        for part, words, is_keyed, statement in read:
            if is_keyed or (self.keyed[known:] and names_old_value(statement, self.keyed[known:])):
                in_run = False
            elif in_run:
                runs[-1] += part.joint + part.words
            else:
                runs.append(words if part.joint else part.words)
                in_run = True
        for run in runs:
            self._keep(sentence if run == plain else run if run[-1:] in ".!?" else f"{run}.", _states(run))

    def _read_clause(self, words: str, part: Clause) -> bool:
        """Whether the clause needs no note."""
        first = not (part.joint or self.keyed or self.passages)
        drafts, self.previous = read_clause(words, self.turn, first=first)
        ends = expiry(words, self.turn.at)
        if not drafts and ends:
            self.keyed.append(note(words, ends))
        for draft in drafts:
            if ends and draft.kind == "value" and draft.key != "location":
                draft.kind = "member"  # what holds for a while must not take the place of what holds after
            draft.expires_at = None if draft.retract else ends
            draft.standing = draft.category == SPEAKER and draft.key in WORDS["standing_keys"] and not ends
            self._add(draft)
        # What only takes something back is noted too, since the fact that it ends may be a note.
        return bool(ends) or any(not draft.retract for draft in drafts)

    def _add(self, draft: Draft) -> None:
        """Of two values for one slot the later stands. A note keeps both, as both may be true."""
        for old in self.keyed if draft.kind == "value" and not draft.retract else ():
            if (old.category, old.key, old.kind, old.retract) == (draft.category, draft.key, "value", False):
                self.keyed.remove(old)
                self._keep(f"{old.text} {draft.text}", states=True)
                break
        self.keyed.append(draft)

    def _keep(self, passage: str, states: bool) -> None:
        if not small_talk(passage):
            self.passages.append(passage)
            self.states_more = self.states_more or states


def _states(passage: str) -> bool:
    return not asks(passage) or tells(passage)


def _plain(text: str) -> str:
    return " ".join((text if text.isascii() else text.translate(_STRAIGHT_QUOTES)).split())
