"""Reads a whole turn: keyed drafts for the clauses that a rule knows, and a note of the rest."""

import re

from language.builtin.answers import as_statement, is_answer
from language.builtin.clauses import Clause, clauses, speaker_pronoun, without_lead_in
from language.builtin.expiry import expiry
from language.builtin.notes import note, notes
from language.builtin.rules import read_clause
from language.builtin.statements import Statement
from language.noise import last_question
from language.questions import asks, tells
from language.sentences import sentences
from language.smalltalk import small_talk
from memory.drafts import Draft, Turn

_LONGEST_SENTENCE = 400  # characters; a longer one is too tangled for the rules
_MOST_SENTENCES = 60  # after these, a message is a document and the rest is only kept
_MOST_KEYED = 40

_NOT_ASSERTED = re.compile(
    r"\b(?:if(?! (?:you|u|anyone|that helps)\b)|unless|whether|suppose|supposing|imagine|pretend|assume|assuming|wish"
    r"|hypothetically|maybe|perhaps|might|someday|one day|hope|hopefully|dream(?:t|ed)|let's say|for example"
    r"|said|says|told|tells|wrote|writes|claims?|claimed|thinks?|thought|heard|asked|rumou?r|supposedly|allegedly"
    r"|apparently|according to|not true|doubt|translate|yeah right|as if)\b|^(?:when|once|say|e\.g)\b|^[>\"']|: ?[\"']",
    re.I,
)
_JOKE = re.compile(r"\b(?:just kidding|jk|j/k|kidding|joking|role-?play)\b|/s$", re.I)
_INTRODUCES_QUOTE = re.compile(
    r"\b(?:said|says|wrote|writes|translate|example|draft|template|story|quote|proofread|rewrite|email|message)\b"
    r"[^:]{0,40}:|forwarded message|```",
    re.I,
)
_CORRECTION = re.compile(r"\b(?:actually|now|sorry|wait|no|oops|mean|correction|moved|changed|pushed|rescheduled)\b", re.I)
_PRONOUN = re.compile(r"(?:(he|she|it)(?:('s|(?<=he)s|(?<=it)s)\b| )|(his|her) )\s*", re.I)
_STRAIGHT_QUOTES = str.maketrans("’‘“”\u00a0", "''\"\" ")


def read_turn(turn: Turn) -> list[Draft]:
    text = turn.text.strip()
    question = last_question(turn.before) if turn.before and is_answer(text) else None
    statement = as_statement(question.translate(_STRAIGHT_QUOTES), text) if question and not asks(text) else None
    if statement and (answered := _Reader(turn).read(statement)) and answered[0].kind != "note":
        return answered
    drafts = _Reader(turn).read(text)
    if question and all(draft.kind == "note" and not draft.expires_at for draft in drafts):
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
        quoting = _JOKE.search(text) is not None
        open_quote = False
        for number, sentence in enumerate(sentences(text)):
            if small_talk(sentence):
                continue
            plain = " ".join((sentence if sentence.isascii() else sentence.translate(_STRAIGHT_QUOTES)).split())
            too_much = len(plain) > _LONGEST_SENTENCE or number >= _MOST_SENTENCES or len(self.keyed) >= _MOST_KEYED
            if too_much or quoting or open_quote or _NOT_ASSERTED.search(plain):
                self._keep(sentence, states=not asks(plain) or tells(plain))
            else:
                self._read_sentence(sentence, plain)
            open_quote ^= plain.count('"') % 2 == 1
            quoting = quoting or (plain.endswith((":", "-", "`")) and _INTRODUCES_QUOTE.search(plain) is not None)
        return self.keyed + (notes(self.passages) if self.states_more else [])

    def _read_sentence(self, sentence: str, plain: str) -> None:
        parts = clauses(plain)
        # In "I moved to Rome, any tips?" only the last clause asks.
        asking = asks(plain)
        if asking and (len(parts) == 1 or not _opens_with_statement(parts[0].words)):
            self._keep(sentence, states=tells(plain))
            return
        unread: list[Clause] = []
        for part in parts:
            words = self._with_subject(part, unread)
            if (asking and part is parts[-1]) or not self._read_clause(words, part, unread):
                follows_unread = unread and parts[parts.index(part) - 1].words.endswith(unread[-1].words[-20:])
                unread.append(part if follows_unread or not part.elided else part._replace(words=words))
        if unread == parts:
            self._keep(sentence)
        elif unread:
            kept = unread[0].words + "".join(part.joint + part.words for part in unread[1:])
            if not small_talk(kept):
                self._keep(kept if kept[-1] in ".!?" else f"{kept}.", states=not asks(kept) or tells(kept))

    def _with_subject(self, part: Clause, unread: list[Clause]) -> str:
        """The clause with the subject that it leaves out, or that its pronoun stands for."""
        words = without_lead_in(part.words)
        subject = self.previous.subject if self.previous else None
        if part.elided:
            pronoun = speaker_pronoun(without_lead_in(unread[-1].words)) if unread else None
            return f"{subject.words if subject else pronoun or 'it'} {words}"
        found = _PRONOUN.match(words)
        if not found or not subject:
            return words
        if (found[1] or "").lower() != "it":
            subject = subject if subject.is_person else subject.owner
        elif subject.sort == "relative":
            return words
        if not subject or subject.sort == "speaker":
            return words
        link = "'s" if found[3] else " is" if found[2] else ""
        return f"{subject.words}{link} {words[found.end() :]}"

    def _read_clause(self, words: str, part: Clause, unread: list[Clause]) -> bool:
        """Whether the clause went into drafts of its own."""
        earlier = self.previous
        drafts, self.previous = read_clause(words, self.turn)
        ends = expiry(words, self.turn.at)
        if not drafts:
            if ends:
                self.keyed.append(note(words, ends))
            return ends is not None
        if earlier and earlier.verb == "was" and unread and words.startswith(earlier.subject.words):
            unread.pop()  # "it was on Tuesday, but now it is on Friday"
        for draft in drafts:
            draft.expires_at = None if draft.retract else ends
            draft.text = draft.text.rstrip(",;")
            self._add(draft, corrects=_CORRECTION.search(part.joint + part.words) is not None)
        if all(draft.retract for draft in drafts):
            # A plain denial is worth keeping, but "no longer" only takes something back.
            if not (self.previous and (self.previous.ended or self.previous.verb == "quit")):
                return False
            self.passages.append(words)
        return True

    def _add(self, draft: Draft, corrects: bool) -> None:
        """Adds a draft, unless the message has given its slot a rival value."""
        for earlier in self.keyed:
            if earlier.retract or draft.retract or draft.kind != "value" or earlier.kind != "value":
                continue
            if (earlier.category, earlier.key) == (draft.category, draft.key):
                self.keyed.remove(earlier)
                if not corrects and earlier.value != draft.value:
                    self.passages.append(earlier.text)
                    self.states_more = True
                break
        self.keyed.append(draft)

    def _keep(self, passage: str, states: bool = True) -> None:
        self.passages.append(passage)
        self.states_more = self.states_more or states
        if self.previous and not passage.endswith(self.previous.text):
            self.previous = None


def _opens_with_statement(words: str) -> bool:
    return re.match(r"(?:i|im|my|we|our)\b", without_lead_in(words), re.I) is not None
