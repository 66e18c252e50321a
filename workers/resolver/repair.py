"""Brings what version 0.1 stored, or exported, up to what is promised now.

That version kept each spelling of a handle apart, and left forgotten words in messages and logs.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from factbus.models import Audience, Place, Update
from memory.audiences import audience_of, chat_key
from storage import changes, claims, repair
from workers.resolver import removal, spellings
from workers.resolver.clock import set_back_future_times
from workers.resolver.turns import save_messages, without_words
from workers.resolver.unit_of_work import UnitOfWork


class _Logged(NamedTuple):
    """A removed value, as a log still has it. A log names its chat only by a key."""

    audience: Audience | None
    erasure_keys: list[str]
    at: datetime
    key: str
    value: object


async def repair_space(work: UnitOfWork) -> None:
    # First, since removed words are recorded under the key of their chat.
    await spellings.merge(work)
    await remove_forgotten_words(work)
    # The words that these answered are lost, so there is no telling whether they repeat them.
    await removal.remove_words(work, await repair.replies_to_revised(work.transaction))
    await blank_forgotten_audit(work)
    await _blank_removed_facts(work)
    await set_back_future_times(work)


async def remove_forgotten_words(work: UnitOfWork) -> None:
    """Empty the messages whose claims were forgotten, and the turns that repeat them."""
    await work.flush()
    stored = await repair.forgotten_messages(work.transaction) if work.transaction.watermarked else []
    still_known = {one.id: "" for one in stored}
    for claim in await claims.of_messages(work.transaction, stored):
        still_known[claim.receipt or ""] += f" {claim.text}"
    await save_messages(work, [without_words(one) for one in stored])
    said = (statement for one in stored for statement in removal.of_message(one, but=still_known[one.id]))
    await removal.remove_echoes(work, said, forgotten=True)


async def blank_forgotten_audit(work: UnitOfWork) -> None:
    """Take forgotten values out of the audit log, and empty the turns that repeat them."""
    logged = [
        _Logged(one.entry.audience, one.erasure_keys, one.entry.at, one.entry.key or "", one.entry.new_value)
        for one in await repair.blank_forgotten_audit(work.transaction)
        if one.entry.new_value is not None
    ]
    await _remove_echoes(work, logged)


async def _blank_removed_facts(work: UnitOfWork) -> None:
    """Only the change log still has the words of a message that was deleted or edited."""
    ids, logged = sorted(await repair.removed_facts(work.transaction)), []
    for start in range(0, len(ids), removal.FACTS_AT_ONCE):
        for change in await changes.of_facts(work.transaction, ids[start : start + removal.FACTS_AT_ONCE]):
            if fact := msgspec.json.decode(change.update, type=Update).fact:
                logged.append(
                    _Logged(fact.audience, change.route.erasure_keys, fact.at, fact.key, fact.value)
                )
    await _remove_echoes(work, logged)
    await removal.blank_changes(work, set(ids))


async def _remove_echoes(work: UnitOfWork, logged: list[_Logged]) -> None:
    if logged:
        chats = {chat_key(place): place for place in await repair.places(work.transaction)}
        said = (statement for one in logged for statement in _statements(one, chats, work.transaction.now()))
        await removal.remove_echoes(work, said)


def _statements(logged: _Logged, chats: dict[str, Place], now: datetime) -> Iterator[removal.Statement]:
    named = {chats[key] for key in logged.erasure_keys if key in chats}
    # A time from a fast clock is about to be set back, and so are those of the replies.
    at = logged.at if logged.at <= now else datetime.fromtimestamp(0, UTC)
    for place in (None, *named):
        if audience_of(place) == logged.audience:
            yield from removal.of_value(logged.key, logged.value, place, at)
