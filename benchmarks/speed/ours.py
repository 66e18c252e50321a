"""Factbus's side of each row, through its public client."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from benchmarks.speed import texts
from benchmarks.speed.rig import PATIENCE, Install, Space
from benchmarks.speed.texts import Statement
from benchmarks.speed.timing import PAUSE, Figure, check, chunks, in_turn, together
from factbus import Cache, Client, Message, Place

READER = Place("chat", "reader")
QUIET_SECONDS = 0.25

Chats = Sequence[Sequence[str]]


def messages(chats: Chats, prefix: str = "person") -> list[Message]:
    """Each chat is another person's."""
    return [
        Message(channel="chat", sender=f"{prefix}{number}", id=str(position), text=text)
        for number, chat in enumerate(chats)
        for position, text in enumerate(chat)
    ]


async def _warm_up(space: Space) -> None:
    await space.client.publish(messages(texts.conversations(20, 1, "warm"), "warm"), wait=True)


async def _ingest(space: Space, said: Sequence[Message], callers: int, size: int) -> None:
    replies = await together(callers, partial(space.client.publish, wait=True), chunks(said, size))
    # A publish stops waiting after 25 seconds.
    if any(receipt.status == "pending" for receipts in replies for receipt in receipts):
        async with asyncio.timeout(PATIENCE):
            while (await space.client.status()).backlog:
                await asyncio.sleep(QUIET_SECONDS)
    await space.indexed()


def _check_stored(space: Space, before: int, count: int) -> None:
    for table, condition in (("messages", "status = 'stored'"), ("facts", "live"), ("vectors", "true")):
        found = space.count(table, condition) - before
        check(found == count, f"{count} new {table} ({condition}), not {found}")


def _lists(callers: int, size: int) -> str:
    return f"{callers} callers, {size} to a call"


async def ingest(install: Install, chats: Chats, callers: int, size: int, note: str = "") -> Figure:
    said = messages(chats)
    async with install.space() as space:
        await _warm_up(space)
        await space.indexed()
        before = space.count("vectors")
        with install.meter() as meter:
            await _ingest(space, said, callers, size)
        _check_stored(space, before, len(said))
        check(await space.client.search(said[-1].text or "", said[-1].place), "the last message to be found")
    return meter.rate(len(said), "messages", _lists(callers, size) + note)


async def pushed(install: Install, chats: Chats, callers: int, size: int) -> tuple[Figure, float]:
    """The rate until the last push, and the seconds from then until the last vector if `index` runs."""
    said = messages(chats)
    heard: list[float] = []

    async def listen() -> None:
        async for _ in feed:
            heard.append(time.perf_counter())

    async with install.space() as space:
        await _warm_up(space)
        before, stored = (await space.client.status()).seq, space.count("messages", "status = 'stored'")
        async with space.client.subscribe(scope="space") as feed, asyncio.timeout(PATIENCE):
            listener = asyncio.create_task(listen())
            with install.meter() as meter:
                await together(callers, space.client.publish, chunks(said, size))
                while True:
                    await asyncio.sleep(QUIET_SECONDS)
                    if heard and time.perf_counter() - heard[-1] > QUIET_SECONDS:
                        status = await space.client.status()
                        if not status.backlog and feed.seq == status.seq:
                            break
            listener.cancel()
            await asyncio.wait([listener])
        if "index" in install.pids:
            await space.indexed()
        lag = time.perf_counter() - heard[-1]
        due = space.count("changes", f"seq > {before} AND kind <> 'amended'")
        stored = space.count("messages", "status = 'stored'") - stored
    check(len(heard) == due, f"{due} pushes, not {len(heard)}")
    check(not status.failed and stored > len(said) / 2, f"most messages to be stored, not {stored}")
    meter.seconds = heard[-1] - meter.started
    setting = f"{_lists(callers, size)}; {stored:,} of {len(said):,} gave facts, {len(heard):,} pushes"
    return meter.rate(len(said), "messages", setting), lag


async def lone_pushed(install: Install, chats: Chats) -> Figure:
    async def say(message: Message) -> None:
        await space.client.publish(message)
        async for update in feed:
            if update.fact and update.fact.handles == [message.place.handle]:
                return

    async with install.space() as space:
        # Only a message that gives a fact is pushed, so a first pass by other people finds those.
        receipts = await space.client.publish(messages(chats, "trial"), wait=True)
        said = [message for message, receipt in zip(messages(chats), receipts, strict=True) if receipt.facts]
        await space.indexed()
        async with space.client.subscribe(scope="space") as feed, asyncio.timeout(PATIENCE):
            with install.meter() as meter:
                seconds, _ = await in_turn(say, said, PAUSE)
    return meter.latency(seconds, f"{len(said)} messages")


async def lone_searchable(install: Install, chats: Chats) -> Figure:
    said, seconds = messages(chats), []
    async with install.space() as space:
        await _warm_up(space)
        await space.indexed()
        before = space.count("vectors")
        with install.meter() as meter:
            for number, message in enumerate(said, 1):
                seconds += (await in_turn(partial(space.client.publish, wait=True), [message]))[0]
                check(space.count("vectors") == before + number, "the vector to be stored before the reply")
                await asyncio.sleep(PAUSE)
        _check_stored(space, before, len(said))
    return meter.latency(seconds)


async def search(install: Install, known: Sequence[Statement], asked: Sequence[Statement]) -> list[Figure]:
    """The figures of `search` and of `context`."""

    async def by_search(one: Statement) -> list[str]:
        return [fact.text for fact in await space.client.search(one.question, place, limit=10)]

    async def by_context(one: Statement) -> list[str]:
        return [fact.text for fact in (await space.client.context(one.question, place)).facts[:10]]

    said, figures = messages([[one.text for one in known]]), []
    place = said[0].place
    async with install.space() as space:
        await _ingest(space, said, 1, 500)
        _check_stored(space, 0, len(known))
        await space.at_rest()
        for find in (by_search, by_context):
            await in_turn(find, known[:20])
            with install.meter() as meter:
                seconds, found = await in_turn(find, asked)
            hits = sum(one.text in top for one, top in zip(asked, found, strict=True))
            figures.append(replace(meter.latency(seconds), hits=hits / len(asked)))
    return figures


async def write(space: Space, known: Sequence[Statement], callers: int = 64, place: Place = READER) -> None:
    async def remember(one: Statement) -> None:
        fact = (await space.client.remember(one.category, one.key, one.value, place)).fact
        check(fact.value == one.value, "the value that was written")

    await together(callers, remember, known)


async def recall(install: Install, known: Sequence[Statement], rounds: int) -> Figure:
    async with install.space() as space:
        await write(space, known)
        await space.at_rest()
    with Client(install.url, space.token, cache=Cache(READER)) as client:
        client.recall(known[0].category, known[0].key, READER)
        with install.meter() as meter:
            for one in list(known) * rounds:
                fact = client.recall(one.category, one.key, READER)
                check(fact and fact.value == one.value, "the value that was written")
    return meter.rate(len(known) * rounds, "reads", "one thread")


async def remember(install: Install, known: Sequence[Statement]) -> Figure:
    async with install.space() as space:
        await write(space, known[:64], place=Place("chat", "warm"))
        await space.indexed()
        before = space.count("facts")
        with install.meter() as meter:
            await write(space, known)
        check(space.count("facts") - before == len(known), "a fact for each write")
        await space.indexed()
    return meter.rate(len(known), "writes", "64 callers on one client")


async def chat(install: Install, said: Sequence[str]) -> dict[str, float]:
    """One message at a time, so that no two share a model call. Returns the CPU time for each."""
    async with install.space() as space:
        with install.meter() as meter:
            _, replies = await in_turn(partial(space.client.publish, wait=True), messages([said]))
    for text, (receipt,) in zip(said, replies, strict=True):
        check(
            (receipt.status == "stored") == (text not in texts.CHATTER),
            f"{text!r} not to be {receipt.status}",
        )
    return meter.per(len(said))
