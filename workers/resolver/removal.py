"""Removing words from wherever they were copied: the change log, the audit log, messages and replies."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from factbus.models import Place, Update
from language.keywords import hashed, keywords
from language.sentences import sentences
from memory.audiences import FLEET, chat_key, handle_key, origin_keys
from memory.changes import blanked
from memory.claims import Claim
from memory.drafts import OF_FACT
from memory.echoes import Echoes, RemovedWords
from memory.fold import words
from memory.messages import StoredMessage, said_at
from memory.slots import Subject, as_text
from storage import audit, changes, claims, messages, removed_words
from workers.resolver.turns import save_messages, without_words
from workers.resolver.unit_of_work import UnitOfWork

FACTS_AT_ONCE = 200
# A turn repeats a sentence or a value if it has this share of its keywords.
OF_SENTENCE, OF_VALUE = 0.5, 0.6

_RESOLVED_DATE = re.compile(r" \((?:[\w ]+ )?\d{4}-\d\d-\d\d\)")
# A number such as an amount or a code gives a statement away by itself. A year or a round thousand does not.
_TELLING_NUMBER = re.compile(r"(?!(?:19|20)\d\d$|0+$)(?:\D*\d){3}")


class Statement(NamedTuple):
    """Removed words, as turns are searched for them."""

    place: Place | None  # None for the fleet
    at: datetime
    keywords: set[str]
    share: float


async def remove_claims(work: UnitOfWork, removed: list[Claim]) -> None:
    """Take the claims out of their slots, and their words out of the change log and the audit log."""
    if not removed:
        return
    await work.flush()
    await work.meet(claim.place for claim in removed)
    # A fact keeps the id of its first claim, and may take its words from a later one.
    filed = {
        (home, claim.topic) for claim in removed if claim.receipt for home in work.viewpoint_of(claim).homes
    }
    beside = await claims.load(work.transaction, filed) if filed else []
    await blank_changes(
        work, {claim.id for claim in removed}, {claim.id for claim in beside}, {c.text for c in removed}
    )
    await _blank_audit(work, removed)
    work.removed_from |= {work.slot_of(claim).id for claim in removed}
    work.removed_sources |= {OF_FACT + claim.id for claim in removed}
    await work.withdraw(removed)


async def blank_changes(
    work: UnitOfWork, fact_ids: set[str], others: Collection[str] = (), texts: Collection[str] = ()
) -> None:
    """Blank the changes of these facts, and those of `others` that have one of the `texts`."""
    wanted, seqs = sorted(fact_ids.union(others)), []
    for start in range(0, len(wanted), FACTS_AT_ONCE):
        found = []
        for change in await changes.of_facts(work.transaction, wanted[start : start + FACTS_AT_ONCE]):
            fact = msgspec.json.decode(change.update, type=Update).fact
            if fact and (fact.id in fact_ids or words(fact) in texts):
                found.append(blanked(change))
        if found:
            await changes.rewrite(work.transaction, found)
            seqs += [change.route.seq for change in found]
    if seqs:
        work.log.add("amended", [], blanked=sorted(seqs))
        work.logged = []  # they may have had the words, so the relay must read the log


async def _blank_audit(work: UnitOfWork, removed: list[Claim]) -> None:
    by_name = defaultdict(list)
    for claim in removed:
        if claim.value is not None:
            by_name[
                Subject(claim.category, claim.owner).name, claim.key, work.slot_of(claim).audience
            ].append(claim)
    for (category, key, _), theirs in by_name.items():
        values, homes = (
            {as_text(claim.value).casefold() for claim in theirs},
            work.viewpoint_of(theirs[0]).homes,
        )
        since = min(claim.at for claim in theirs) - timedelta(seconds=1)
        changed = []
        for record in await audit.of_key(work.transaction, category, key, since):
            entry = record.entry
            if entry.audience == theirs[0].audience and (
                homes == [FLEET] or {*homes} & {*record.erasure_keys}
            ):
                for field in ("old_value", "new_value"):
                    if (value := getattr(entry, field)) is not None and as_text(value).casefold() in values:
                        setattr(entry, field, None)
                        changed.append(record)
        await audit.rewrite(work.transaction, list({record.id: record for record in changed}.values()))


async def remove_words(work: UnitOfWork, receipts: Collection[str]) -> list[StoredMessage]:
    """Empty the text of these messages, and return them as they were."""
    found = await messages.load(work.transaction, receipts, StoredMessage) if receipts else {}
    worded = [one for one in found.values() if one.text]
    await save_messages(work, [without_words(one) for one in worded], [one.id for one in worded])
    work.removed_sources |= {one.id for one in worded}
    work.emptied_chats |= {chat_key(one.message.place) for one in worded if one.message}
    return worded


def of_claim(claim: Claim) -> Iterator[Statement]:
    place = None if claim.audience == "fleet" else claim.place
    if claim.kind == "note":
        return of_text(claim.text, place, claim.at)
    return of_value(claim.key, claim.value, place, claim.at)


def of_value(key: str, value: object, place: Place | None, at: datetime) -> Iterator[Statement]:
    if value is not None:
        found = keywords(_RESOLVED_DATE.sub("", as_text(value)))
        # A value such as 5 or true says nothing without its key.
        if isinstance(value, bool) or all(len(keyword) < 3 for keyword in found):
            yield Statement(place, at, found | keywords(key), 1)
        else:
            yield Statement(place, at, found, OF_VALUE)


def of_message(stored: StoredMessage, but: str = "") -> Iterator[Statement]:
    """What a message said, without the keywords of `but`."""
    assert stored.message
    kept = keywords(but)
    for statement in of_text(stored.text, stored.message.place, said_at(stored.message)):
        yield statement._replace(keywords=statement.keywords - kept)


def of_text(text: str, place: Place | None, at: datetime) -> Iterator[Statement]:
    return (Statement(place, at, keywords(sentence), OF_SENTENCE) for sentence in sentences(text))


async def remove_echoes(
    work: UnitOfWork, statements: Iterable[Statement], *, forgotten: bool = False, record: bool = True
) -> list[StoredMessage]:
    """Empty the turns that repeat these statements, and return them as they were.

    An assistant's turns count, and if the statements were `forgotten`, their speaker's own questions too.
    With `record`, turns that are still on their way will be emptied as they arrive.
    """
    by_place = defaultdict(list)
    for statement in statements:
        if statement.keywords:
            by_place[statement.place].append(statement)
    await work.meet(by_place)
    receipts = set()
    for place, theirs in by_place.items():
        # What a person says in a group is also known in their direct chats.
        own = [handle_key(handle) for handle in work.persons[place.handle]] if place else []
        homes = {chat_key(place), *own} if place else {FLEET}
        now = work.transaction.now()
        removed = [one for home in homes for said in theirs for one in _removed(said, home, forgotten, now)]
        if record:
            await removed_words.add(work.transaction, removed, origin_keys(place)[1:])
        echoes, wanted = Echoes(removed), {keyword for one in removed for keyword in one.keywords}
        for home in homes:
            found = await messages.with_keywords(
                work.transaction, home, wanted, min(said.at for said in theirs)
            )
            receipts |= {
                receipt
                for receipt, speaker, assistant, at, held in found
                if (assistant or speaker in own) and echoes.repeats([home], held, at, assistant=assistant)
            }
    return await remove_words(work, receipts)


def _removed(said: Statement, home: str, forgotten: bool, now: datetime) -> Iterator[RemovedWords]:
    count = len(said.keywords)
    # One word of a sentence is too little to go by, but a value may be only one.
    least = 2 if said.share == OF_SENTENCE else 1
    yield RemovedWords(
        home, hashed(said.keywords), max(least, math.ceil(said.share * count)), forgotten, said.at, now
    )
    if numbers := list(filter(_TELLING_NUMBER.match, said.keywords)) if said.share < 1 else []:
        yield RemovedWords(home, hashed(numbers), 1, forgotten, said.at, now)
    if said.place and said.share < 1:
        # The reply that follows a statement is about it, even if it takes up only one of its words.
        yield RemovedWords(home, hashed(said.keywords), 1, False, said.at, said.at)
