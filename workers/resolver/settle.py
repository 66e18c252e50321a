"""Settling messages: each one's claims and receipt commit together, once."""

import time
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from bus.events import Candidate, Outcome
from factbus.models import Message
from memory.audiences import origin_keys
from memory.claims import Claim, claims_of
from memory.drafts import OF_FACT
from memory.messages import (
    StoredMessage,
    erased,
    future_edit,
    is_covered,
    receipt_id,
    replaces,
    said_at,
    second_receipt_id,
)
from memory.views import Position
from memory.zones import zone_seen
from storage import claims, messages, watermarks, zones
from workers.resolver import answers, borrowing, removal, timing
from workers.resolver.clock import correct_fast_clock
from workers.resolver.dating import date_claims
from workers.resolver.forgetting import watermark_keys
from workers.resolver.hiding import hide_facts
from workers.resolver.turns import save_messages, without_words
from workers.resolver.unit_of_work import UnitOfWork


class _Revision(Struct):
    """What a batch makes of one message. `candidate` is the copy that it was read from, if any."""

    stored: StoredMessage
    claims: list[Claim]
    candidate: Candidate | None = None
    forget: list[str] = []

    def move_to(self, at: datetime) -> None:
        assert self.stored.message
        self.stored = replace(self.stored, message=replace(self.stored.message, at=at))
        self.claims = [replace(claim, at=at) for claim in self.claims]


async def settle(work: UnitOfWork, outcomes: Sequence[Outcome]) -> dict[str, StoredMessage]:
    """Returns each receipt as it now stands."""
    await correct_fast_clock(work)
    batch = _Batch(work)
    await batch.load(outcomes)
    for arrival, outcome in enumerate(outcomes, time.time_ns()):
        await batch.take(outcome, arrival)
    await batch.strip_deleted_questions()
    await batch.refuse_removed()
    await batch.write()
    await borrowing.take_back(work)
    await batch.hide_forgotten()
    return {one.receipt: batch.stored_as(one.receipt) or erased(one.receipt) for one in outcomes}


class _Batch:
    def __init__(self, work: UnitOfWork) -> None:
        self._work = work
        self._transaction = work.transaction
        self._stored: dict[str, StoredMessage] = {}  # as before this batch
        self._from_future: list[StoredMessage] = []
        self._revisions: dict[str, _Revision] = {}
        self._moved: dict[
            str, str
        ] = {}  # the receipt that a message is stored under, by the one that it was given
        self._deleted: list[StoredMessage] = []  # with the words that they had
        self._removed: list[removal.Statement] = []

    def standing(self, receipt: str) -> StoredMessage | None:
        return self._revisions[receipt].stored if receipt in self._revisions else self._stored.get(receipt)

    def stored_as(self, given: str) -> StoredMessage | None:
        return self.standing(self._moved.get(given, given))

    async def load(self, outcomes: Sequence[Outcome]) -> None:
        receipts = {outcome.receipt for outcome in outcomes}
        for outcome in outcomes:
            if candidate := outcome.candidate:
                candidate.respell()
                receipts |= {self._usual_receipt(candidate), candidate.before_receipt or outcome.receipt}
            sources = (source for draft in outcome.drafts for source in draft.borrowed)
            receipts.update(source for source in sources if not source.startswith(OF_FACT))
        since = self._transaction.now() - timing.SWAPPED_WITHIN
        self._stored, self._from_future = await messages.load_with_future(self._transaction, receipts, since)

    async def take(self, outcome: Outcome, arrival: int) -> None:
        """Decide what this copy of a message changes."""
        candidate = outcome.candidate
        if candidate is None:
            if self.standing(outcome.receipt) is None:
                self._revisions[outcome.receipt] = _Revision(erased(outcome.receipt), [])
            return
        receipt, known = await self._find(candidate)
        if receipt != outcome.receipt:
            self._moved[outcome.receipt] = receipt
        message, old = candidate.message, known and known.message
        if replaces(message, known, candidate.times):
            if old and old.text != message.text:
                self._work.removed_sources.add(receipt)
            elif old and outcome.status == "pending":
                return  # the words are the same, so what is stored stays until the model has read this copy
            self._revise(receipt, outcome, known, arrival)
            if known and known.text:
                self._note_removal(known, message)
        elif known and old and message.text:
            # From a fast clock, this copy has only the time of its late arrival, which its replies precede.
            first_seen = min(said_at(message), said_at(old))
            self._note_removal(replace(known, message=replace(message, at=first_seen)), old)
            if old.edited_at and said_at(message) < said_at(old):
                # The edit came first, and could only be dated by its own time.
                (await self._reopen(known)).move_to(said_at(message))

    async def strip_deleted_questions(self) -> None:
        for revision in self._revisions.values():
            candidate = revision.candidate
            question = self.standing(candidate.before_receipt or "") if candidate else None
            if candidate and question and question.message and not question.text:
                revision.claims = answers.without_question(revision.stored, revision.claims, candidate.before)
            if sources := {source for claim in revision.claims for source in claim.borrowed}:
                turns = {id: self.standing(id) for id in sources if not id.startswith(OF_FACT)}
                gone = {id for id, turn in turns.items() if not (turn and turn.text)}
                gone |= await borrowing.missing_facts(self._work, revision.claims)
                revision.claims = borrowing.without_borrowed(revision.stored, revision.claims, gone)
        for question in self._deleted:
            for answer, made in await answers.stored_answers(self._work, question):
                kept = answers.without_question(answer, made, question.text)
                if kept != made and answer.id not in self._revisions:
                    self._stored[answer.id] = answer
                    self._revisions[answer.id] = _Revision(replace(answer, before=None), kept)

    async def refuse_removed(self) -> None:
        """Leave out what was said before an erasure or a `forget` that covers it."""
        said = {id: one for id, one in self._revisions.items() if one.stored.message}
        await self._work.meet(one.stored.message.place for one in said.values() if one.stored.message)
        erasing: dict[str, list[str]] = {}
        forgetting: dict[str, list[str]] = {}
        for receipt, revision in said.items() if self._transaction.watermarked else ():
            candidate = revision.candidate
            if candidate and receipt not in self._stored:
                erasing[receipt] = [key for place in candidate.places for key in origin_keys(place)]
            spelt = candidate.spelt if candidate else None
            forgetting |= {claim.id: watermark_keys(self._work, claim, spelt) for claim in revision.claims}
        marks = await watermarks.load(
            self._transaction, {key for keys in (*erasing.values(), *forgetting.values()) for key in keys}
        )
        await self._work.fetch(self._work.slot_of(claim) for one in said.values() for claim in one.claims)
        for receipt, revision in said.items():
            keys = [
                *erasing.get(receipt, ()),
                *(key for c in revision.claims for key in forgetting.get(c.id, ())),
            ]
            at = self._exact_time(revision, [marks[key] for key in keys if key in marks])
            if is_covered(erasing.get(receipt, []), at, marks):
                self._revisions[receipt] = _Revision(erased(receipt), [])
            elif forgotten := [c for c in revision.claims if is_covered(forgetting.get(c.id, []), at, marks)]:
                self._removed += (statement for claim in forgotten for statement in removal.of_claim(claim))
                revision.claims = [claim for claim in revision.claims if claim not in forgotten]
                revision.stored = without_words(revision.stored)
                if not revision.claims:
                    revision.stored.status, revision.stored.reason = (
                        "no_facts",
                        "said before it was forgotten",
                    )

    async def write(self) -> None:
        work, revisions = self._work, self._revisions
        revised = [self._stored[receipt] for receipt in revisions if receipt in self._stored]
        old = await claims.of_messages(self._transaction, revised)
        added = [claim for revision in revisions.values() for claim in revision.claims]
        said = (one.stored.message for one in revisions.values() if one.stored.message)
        await zones.save(self._transaction, filter(None, map(zone_seen, said)))
        await date_claims(work, added)
        still_said = {(claim.id, claim.text) for claim in added}
        await removal.remove_claims(
            work, [claim for claim in old if (claim.id, claim.text) not in still_said]
        )
        await work.withdraw([claim for claim in old if (claim.id, claim.text) in still_said])
        fact_ids = await work.add(added)
        saved = []
        for revision in revisions.values():
            stored, made = revision.stored, revision.claims
            stored.claims = [(claim.topic, claim.id) for claim in made]
            stored.facts = list(
                dict.fromkeys(fact_ids[c.id] for c in made if c.id in fact_ids and not c.retract)
            )
            if stored.status == "stored" and not made:
                stored.status, stored.reason = "no_facts", "it only answered a question that was deleted"
            saved.append(stored)
        for given, receipt in self._moved.items():
            if self.standing(given) is None and (kept := self.standing(receipt)) and kept.status != "pending":
                self._stored[given] = kept.receipt_only(given)
                saved.append(self._stored[given])
        reworded = [one.id for one in revised if one.turn_text != revisions[one.id].stored.turn_text]
        await save_messages(work, saved, reworded)
        await removal.remove_echoes(work, self._removed)

    async def hide_forgotten(self) -> None:
        for revision in self._revisions.values():
            if revision.forget and revision.stored.text:
                await hide_facts(self._work, revision.stored, revision.forget)

    def _usual_receipt(self, candidate: Candidate) -> str:
        """An entry from a release before this one has the receipt of its place as that was spelt."""
        respelt = candidate.spelt and candidate.message.id
        return receipt_id(self._transaction.name, candidate.message, "") if respelt else candidate.receipt

    async def _find(self, candidate: Candidate) -> tuple[str, StoredMessage | None]:
        """The receipt to store this copy under, and what is there. One member's id never swallows another's."""
        receipt, message = self._usual_receipt(candidate), candidate.message
        known = self.standing(receipt)
        if (
            not (known and known.message)
            or known.message.sender == message.sender
            or known.text == message.text
        ):
            return receipt, known
        if known.unseen_at:
            # A moderator can delete only what was there, though the deletion may overtake it on the way here.
            if not (candidate.times and candidate.times.accepted_at < known.unseen_at):
                return receipt, None
            seen = replace(known, message=replace(known.message, sender=message.sender), unseen_at=None)
            self._revisions[receipt] = _Revision(seen, [])
            return receipt, seen
        second = second_receipt_id(receipt, message)
        self._stored |= await messages.load(self._transaction, [second], StoredMessage)
        if self.standing(second) is None and (message.deleted or known.message.deleted):
            return receipt, known
        return second, self.standing(second)

    def _revise(self, receipt: str, outcome: Outcome, known: StoredMessage | None, arrival: int) -> None:
        candidate = outcome.candidate
        assert candidate is not None
        message, times = replace(candidate.message), candidate.times
        stored = StoredMessage(
            id=receipt,
            status=outcome.status,
            reason=outcome.reason,
            message=message,
            agent=candidate.agent,
            rest=outcome.rest,
            before=candidate.before if outcome.status == "failed" and not candidate.asker else None,
            future_edit=future_edit(message, times) or (known.future_edit if known else None),
        )
        if known and known.message:
            message.at, message.sender, stored.future_at = (
                known.message.at,
                known.message.sender,
                known.future_at,
            )
        else:
            stored.unseen_at = times.accepted_at if times and message.deleted else None
            timing.place_in_time(stored, times, self._from_future, self._transaction.now())
        made = claims_of(outcome.drafts, message, receipt, candidate.agent, arrival, candidate.question)
        self._revisions[receipt] = _Revision(stored, made, candidate, outcome.forget)

    def _note_removal(self, old: StoredMessage, new: Message) -> None:
        """`old` gives way to the revision `new`, so the words that only it had must go from replies too."""
        if new.deleted or new.edited_at:
            self._removed += removal.of_message(old, but=new.text or "")
        if new.deleted:
            self._deleted.append(old)

    async def _reopen(self, stored: StoredMessage) -> _Revision:
        if stored.id not in self._revisions:
            self._revisions[stored.id] = _Revision(
                stored, await claims.of_messages(self._transaction, [stored])
            )
        return self._revisions[stored.id]

    def _exact_time(self, revision: _Revision, marks: list[datetime]) -> datetime:
        assert revision.stored.message
        at, times = said_at(revision.stored.message), revision.candidate.times if revision.candidate else None
        known = self._stored.get(revision.stored.id)
        if times and timing.may_be_rounded(at, times) and (known is None or known.status == "pending"):
            rows = (self._work.views.rows[Position(*self._work.slot_of(claim))] for claim in revision.claims)
            writes = [row.state.last_order[0] for some in rows for row in some.values()]
            revision.move_to(at := timing.after_writes(at, times.accepted_at, writes, marks))
        return at
