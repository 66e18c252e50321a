"""Saving messages, so that they can be read as turns."""

from collections.abc import Collection

from msgspec.structs import replace

from language.keywords import hashed, keywords
from memory.audiences import FLEET, chat_key, handle_key, turns_key
from memory.echoes import REPLY_TIME, Echoes
from memory.messages import StoredMessage, said_at
from storage import messages, removed_words, vectors
from workers.resolver.dating import date_turns
from workers.resolver.unit_of_work import UnitOfWork


async def save_messages(work: UnitOfWork, stored: list[StoredMessage], revised: Collection[str] = ()) -> None:
    """`revised` names those whose words have changed. A turn that repeats removed words is saved without any."""
    if not stored:
        return
    found = {one.id: hashed(keywords(one.turn_text)) for one in stored if one.turn_text}
    echoes = await _echoes(work, stored, found) if found and work.transaction.watermarked else set()
    stored = [without_words(one) if one.id in echoes else one for one in stored]
    await date_turns(work, [one for one in stored if one.turn_text])
    places = {one.message.place for one in stored if one.message}
    readers = {turns_key(key) for place in places for key in (handle_key(place.handle), chat_key(place))}
    await work.announce()
    if found or revised:
        # This change has no words and reaches no subscriber. It wakes the index workers and the gateways' caches.
        work.log.add("amended", sorted(readers))
    seq = max(work.log.seq, work.transaction.seq + 1)
    await messages.save(work.transaction, stored, seq, {id: found[id] for id in found.keys() - echoes})
    await vectors.remove(work.transaction, {*revised, *echoes})


def without_words(stored: StoredMessage) -> StoredMessage:
    assert stored.message
    message = replace(stored.message, text=stored.message.text and "")
    return replace(as_settled(stored), message=message, before=None, periods=[], rest=None)


def as_settled(stored: StoredMessage) -> StoredMessage:
    """If it was waiting for a model, the model's answer is now left unread."""
    if stored.status != "pending":
        return stored
    return replace(stored, status="no_facts", reason="forgotten before the model had read it")


async def _echoes(work: UnitOfWork, stored: list[StoredMessage], found: dict[str, list[int]]) -> set[str]:
    """The turns that repeat something that was removed before they arrived."""
    turns = {
        one.id: message
        for one in stored
        if one.id in found and (message := one.message) and (message.role == "assistant" or not message.group)
    }
    if not turns:
        return set()
    homes = {FLEET, *(chat_key(message.place) for message in turns.values())}
    earliest = min(map(said_at, turns.values())) - REPLY_TIME
    echoes = Echoes(await removed_words.since(work.transaction, homes, earliest))
    return {
        id
        for id, turn in turns.items()
        if echoes.repeats(
            [FLEET, chat_key(turn.place)], found[id], said_at(turn), assistant=turn.role == "assistant"
        )
    }
