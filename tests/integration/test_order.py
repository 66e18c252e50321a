"""Promise 2 on real Postgres: any order, any repeats and concurrent resolvers give the same facts."""

import asyncio
import random
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from bus.connection import connect
from bus.events import Candidate
from factbus import Message, Place
from memory.audiences import SPACE
from memory.drafts import Draft
from memory.messages import receipt_id
from storage import changes, facts, handles, tokens
from storage.database import Database
from workers.resolve import ResolveClaims
from workers.resolver.persons import join
from workers.resolver.unit_of_work import unit_of_work

START = datetime(2026, 1, 1, tzinfo=UTC)
LINKED = ["slack:ada", "whatsapp:1555"]
PLACES = [
    Place("slack", "ada"),
    Place("whatsapp", "1555"),
    Place("slack", "bob"),
    Place("slack", "ada", "team"),
    Place("slack", "bob", "team"),
]


@pytest.fixture(scope="module")
def install(module_stack):
    return module_stack()


def conversation(rng):
    """Revisions of messages, on few slots and few moments, so that they collide."""
    said = []
    for number in range(40):
        place, at = rng.choice(PLACES), START + timedelta(hours=rng.randrange(12))
        for revision in range(rng.choice([1, 1, 1, 2, 3])):
            deleted = revision > 0 and rng.random() < 0.3
            message = Message(
                **msgspec.structs.asdict(place),
                id=str(number),
                text=f"{number}.{revision}",
                at=at,
                edited_at=at + timedelta(days=revision) if revision else None,
                deleted=deleted,
            )
            said.append((message, [] if deleted else [draft(rng, at) for _ in range(rng.randint(1, 2))]))
    return said


def draft(rng, at):
    category, value = rng.choice(["user", "standup"]), rng.choice("abc")
    kind = rng.choice(["value", "value", "member"])
    expiry = at + timedelta(hours=2) if rng.random() < 0.1 else None
    return Draft(category, kind, value, value, kind, retract=rng.random() < 0.15, expires_at=expiry)


async def resolve(install, name, said, rng, resolvers):
    """What each place ends up seeing, after checking that the change log tells the same."""
    async with Database(install.database_url) as database, connect(install.redis_url) as redis:
        await tokens.create(database, name, "adapter")
        outcomes = [
            Candidate(receipt_id(name, message, ""), "adapter", message).outcome("stored", None, drafts)
            for message, drafts in said
        ]

        async def link():
            async with unit_of_work(database, redis, name) as work:
                await join(work, LINKED)

        work = [link]
        while outcomes:
            size = rng.randint(1, 9)
            batch, outcomes = outcomes[:size], outcomes[size:]
            work.append(lambda batch=batch: ResolveClaims(database, redis).handle(name, batch))
        work.insert(rng.randrange(len(work)), work.pop(0))

        async def resolver():
            while work:
                await work.pop(0)()

        await asyncio.gather(*[resolver() for _ in range(resolvers)])
        return await seen(database.space(name))


async def seen(space):
    now, log = datetime.now(UTC), (await changes.read(space, 0)).changes
    assert [change.route.seq for change in log] == list(range(1, len(log) + 1))
    views = {}
    for place in [*PLACES, None]:
        reader = (await handles.viewpoint(space, place)).audience if place else SPACE
        everything = (
            facts.page_of_audience(space, reader, ("", ""), 1000, now)
            if place
            else facts.page_of_space(space, ("", ""), 1000, now)
        )
        current = {row.state.fact.slot: row.state.fact for row in (await everything).items}
        assert replayed(log, reader) == msgspec.to_builtins(current)
        views[place] = {
            slot: (fact.value, fact.version, fact.at, fact.messages) for slot, fact in current.items()
        }
    return views


def replayed(log, reader):
    view = {}
    for change in log:
        if reader in change.route.recipients and change.route.slot:
            view.pop(change.route.slot, None)
            if change.route.kind in ("fact", "amended"):
                view[change.route.slot] = msgspec.json.decode(change.update)["fact"]
    return view


@pytest.mark.parametrize("seed", range(6))
async def test_any_order_repeats_and_concurrent_resolvers_give_the_same_facts(install, seed):
    rng = random.Random(seed)
    said = conversation(rng)
    expected = await resolve(install, f"in-order-{seed}", sorted(said, key=lambda one: one[0].at), rng, 1)
    assert all(expected.values())
    for attempt in range(2):
        shuffled = said + rng.sample(said, 20)
        rng.shuffle(shuffled)
        assert await resolve(install, f"shuffled-{seed}-{attempt}", shuffled, rng, 3) == expected


async def test_the_value_said_last_is_the_current_one(install):
    rng = random.Random(0)
    said = [
        (
            Message(channel="slack", sender="bob", id=str(n), text="", at=START + timedelta(hours=n)),
            [Draft("a", "b", n, "")],
        )
        for n in range(30)
    ]
    rng.shuffle(said)
    [(value, version, *_)] = (await resolve(install, "last", said, rng, 3))[Place("slack", "bob")].values()
    assert (value, version) == (29, 30)
