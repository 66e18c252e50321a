"""Carries out what a model says of one message: its new facts, and the known ones that it ends."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from msgspec import Struct, field

from factbus.models import SPEAKER
from language.keywords import keywords
from language.model.background import Known
from language.model.grounding import Grounding, Refused, is_negative, is_repeat
from language.model.prompt import FIELDS, Shown
from language.model.reply import Answer
from language.model.wording import parts
from language.noise.smalltalk import small_talk
from language.sentences import sentences
from memory.drafts import Draft, Extraction, Said
from memory.fold import alike
from memory.slots import as_text, item_key

_MAX_FACTS = 100
_NEAR = 0.3  # the cosine at which a message is about a fact, though they share no word
_FEW_KEYWORDS = 3  # a message with no more, such as "scratch that", may mean the turn just before it
_COVERED = 0.6  # the share of a sentence's keywords that facts must hold to stand for it
_AND = re.compile(r" (?:and|&|y|e|et|und) |[和、]")

Holder = Callable[[str, str, str | None], Known | None]


class Findings(Struct):
    """What one message has given so far. A long one takes several calls."""

    drafts: list[Draft] = []
    forget: list[str] = []
    refused: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)
    failure: str | None = None

    def extraction(self, text: str) -> Extraction:
        if self.failure:
            return Extraction(reason=self.failure, failed=True)
        reports = [
            f"{verb} {cause}" + f" ({count} times)" * (count > 1)
            for verb, counts in (("refused", self.refused), ("changed", self.changed))
            for cause, count in counts.items()
        ]
        reports += ["a request to forget"] * bool(self.forget)
        return Extraction(self.drafts, "; ".join(reports) or None, rest=self._rest(text), forget=self.forget)

    @contextmanager
    def noting_refusals(self) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self.refused[str(refusal)] += 1

    def _rest(self, text: str) -> str | None:
        """A model only adds: what it passed over stays findable in the speaker's words."""
        held = keywords(" ".join(f"{one.text} {one.value}" for one in self.drafts if not one.retract))
        left = [one for one in sentences(text) if not (_is_covered(one, held) or small_talk(one))]
        return "\n".join(left) or None


class Changes:
    def __init__(self, turn: Said, shown: Shown, findings: Findings, holder: Holder) -> None:
        self._turn = turn
        self._shown = shown
        self._findings = findings
        self._holder = holder
        self._owner = turn.speaker if turn.in_group else None
        self.made: list[Known] = []
        self.ended: list[Known] = []

    def apply(
        self, answer: Answer, numbered: Mapping[int, list[Known]], doubted: Collection[int] = ()
    ) -> None:
        """`numbered` gives the facts behind each number that the model may cite, and `doubted` the numbers
        that a second call did not confirm as outdated.
        """
        findings = self._findings
        cited, forgotten = (self._cited(numbers, numbered) for numbers in (answer.outdated, answer.forget))
        staying = self._cited(list(doubted), numbered)
        staying += (fact for fact in cited if any(is_repeat(one.text, fact) for one in answer.facts))
        outdated = [fact for fact in cited if fact not in staying]
        findings.refused.update(["to retire a fact that may still be true"] * (len(cited) - len(outdated)))
        grounding, drafts = Grounding(self._turn, self._shown, outdated, findings.changed), []
        for place, proposal in enumerate(answer.facts):
            with findings.noting_refusals():
                if place >= _MAX_FACTS:
                    raise Refused("a fact past the limit for one message")
                drafts.append(grounding.draft(proposal))
        for fact in forgotten:
            with findings.noting_refusals():
                self._forget(fact)
                drafts = [one for one in drafts if not keywords(as_text(fact.value)) & keywords(one.text)]
        placed: list[Draft] = []
        for fact in (fact for fact in outdated if fact not in self.ended):
            # A message that came late leaves an earlier value of the slot on show, and one draft replaces both.
            slots = [(one.category, one.key, one.kind) for one in placed if one.kind == "value"]
            if (fact.category, fact.key, fact.kind) in slots:
                continue
            with findings.noting_refusals():
                placed += self._end(fact, [one for one in drafts if one not in placed])
        for draft in drafts:
            if draft not in placed:
                self._keep_beside(draft, cited)
            self._add(draft)

    def _cited(self, numbers: list[int], numbered: Mapping[int, list[Known]]) -> list[Known]:
        found = []
        for number in dict.fromkeys(numbers):
            if facts := numbered.get(number):
                found.append(likeliest(facts, self._turn))
            else:
                self._findings.refused["a number that was not shown"] += 1
        return found

    def _forget(self, fact: Known) -> None:
        if self._turn.in_group and fact.owner != self._owner:
            raise Refused("to forget what is not the speaker's own")
        if not (fact.id and self._is_about(fact, [])):
            raise Refused("to forget what the message does not ask to")
        self._findings.forget.append(fact.id)
        self.ended.append(fact)

    def _end(self, fact: Known, drafts: list[Draft]) -> list[Draft]:
        """Retire the fact, or let a draft take its slot. Returns that draft."""
        if fact.owner not in (None, self._owner):
            raise Refused("to retire another member's own fact")
        if not self._is_about(fact, drafts):
            raise Refused("to retire an unrelated fact")
        if fact.kind == "note" and len(sentences(fact.text)) > 1:
            raise Refused("to retire a note that says several things")
        same = [
            one
            for one in drafts
            if parts(f"{one.category} {one.key}") == parts(f"{fact.category} {fact.key}")
        ]
        own, is_late = fact.owner is not None, fact.at > self._turn.at
        if is_late:
            # Filed in the later fact's slot, it is that fact's past, as if the two had come in order.
            same = same or [one for one in drafts if _topic(one) & _topic(fact)]
        if same and (is_late or fact.kind == "value"):
            draft = same[0]
            if alike(draft.value, fact.value):
                draft.value = draft.text  # "eggs" again, in "I am no longer allergic to eggs"
            draft.category, draft.key, draft.own, draft.kind = fact.category, fact.key, own, fact.kind
            draft.item = item_key(fact.kind, fact.value)
            self.ended += [fact] * (not is_late)
            return [draft]
        if not is_late:
            retraction = Draft(fact.category, fact.key, None, "", fact.kind, own, retract=True)
            retraction.item = item_key(fact.kind, fact.value)
            self._findings.drafts.append(retraction)
            self.ended.append(fact)
        return []

    def _is_about(self, fact: Known, drafts: list[Draft]) -> bool:
        said = keywords(self._turn.text)
        if _topic(fact) & said.union(*map(_topic, drafts)) or fact.nearness.get(self._turn.text, 0) >= _NEAR:
            return True
        before = [turn.text for turn in self._shown.turns if turn.at < self._turn.at] or [
            turn.text for turn in self._shown.earlier if turn.speaker
        ]
        return (
            not drafts
            and len(said) <= _FEW_KEYWORDS
            and any(keywords(one) & keywords(fact.text) for one in before[-1:])
        )

    def _keep_beside(self, draft: Draft, cited: list[Known]) -> None:
        """Only a number replaces a fact. Sharing its key does not."""
        for fact in self._shown.known:
            differs = fact in cited or is_negative(fact.text) != is_negative(draft.text)
            if differs and alike(fact.value, draft.value) and not is_repeat(draft.text, fact):
                draft.value = draft.text  # or "I left Toronto" would count as a repeat of "I live in Toronto"
        owner = self._owner if draft.own else None
        made = (
            one
            for one in self.made
            if (one.category, one.key, one.owner) == (draft.category, draft.key, owner)
        )
        held = next((one for one in made if one.kind == "value"), None) or self._holder(
            draft.category, draft.key, owner
        )
        if held and not alike(held.value, draft.value):
            draft.kind = "member"

    def _add(self, draft: Draft) -> None:
        if draft not in self._findings.drafts:
            self._findings.drafts.append(draft)
        owner = self._owner if draft.own else None
        fields = draft.category, draft.key, draft.kind, draft.value, draft.text, self._turn.at
        self.made.append(
            Known(
                *fields,
                owner=owner,
                speaker=self._turn.name,
                search_words=draft.search_words,
                receipt=self._turn.receipt,
            )
        )


def _is_covered(sentence: str, held: set[str]) -> bool:
    """Facts may reword a little of it, but not leave out all of it, or all that follows an "and"."""
    found = keywords(sentence)
    if len(found - held) > max(1, (1 - _COVERED) * len(found)):
        return False
    return all(held & part for part in map(keywords, _AND.split(sentence)) if part)


def likeliest(facts: list[Known], turn: Said) -> Known:
    """Of an earlier message's several facts, the one that this message has most in common with."""
    said = keywords(turn.text)
    return max(facts, key=lambda fact: len(keywords(fact.text) & said))


def _topic(fact: Known | Draft) -> set[str]:
    """What a fact is about. A model's key does not count: a poor one files everything under the same."""
    from_model = isinstance(fact, Draft) or fact.search_words is not None or fact.kind == "note"
    name = f"{'' if fact.category == SPEAKER else fact.category} {'' if from_model else fact.key}"
    return keywords(f"{fact.text} {name} {fact.search_words or ''}") - _FIELD_NAMES


_FIELD_NAMES = keywords(" ".join(FIELDS))
