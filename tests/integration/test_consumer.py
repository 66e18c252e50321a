"""The consumer loop on real Redis, with a stage that does as each test says."""

import asyncio
from contextlib import AsyncExitStack
from inspect import isawaitable

import msgspec
import pytest

from bus import keys
from bus.connection import connect
from bus.consumer import ATTEMPTS, MAX_CRASHES, Consumer
from bus.entries import Forward
from bus.stage import Stage
from factbus.errors import Unavailable
from tests.stack import new_redis

STREAM, GROUP = keys.CANDIDATES, keys.GROUPS[keys.CANDIDATES]
LONG = 60  # a lease that cannot lapse in a test


class Passed(msgspec.Struct):
    text: str


class Scripted(Stage[str]):
    stream = STREAM

    def __init__(self, effect=None, **limits):
        self.batches = []
        self._effect = effect
        vars(self).update(limits)

    def decode(self, entry):
        return msgspec.json.decode(entry.data, type=str)

    async def handle(self, space, events):
        self.batches.append(list(events))
        if self._effect:
            await self._effect(events)
        return [Forward(keys.CLAIMS, Passed(event.replace("half", "\ud83d"))) for event in events]

    async def give_up(self, space, event, reason):
        return Forward(keys.CLAIMS, Passed(f"failed {event}"))


class Bench:
    def __init__(self, redis, exits):
        self.redis, self._exits = redis, exits

    def start(self, stage, lease=LONG):
        """Returns the function that stops it."""
        event = asyncio.Event()
        task = asyncio.create_task(Consumer(self.redis, stage, lease).run(event))

        async def stop():
            event.set()
            await task

        self._exits.push_async_callback(stop)
        return stop

    async def add(self, *texts, space="one"):
        async with self.redis.pipeline() as together:
            for text in texts:
                together.xadd(STREAM, {"space": space, "data": msgspec.json.encode(text)})
            return await together.execute()

    async def abandon(self, consumer, *texts, crashes=1):
        """Leave entries with a consumer, as if it had read them and died."""
        ids = await self.add(*texts)
        await self.redis.xreadgroup(GROUP, consumer, {STREAM: ">"})
        await self.redis.xclaim(STREAM, GROUP, consumer, 0, ids, retrycount=crashes)

    async def passed(self, count):
        await until(lambda: self.redis.xlen(keys.CLAIMS), lambda length: length >= count)
        raws = await self.redis.xrange(keys.CLAIMS)
        return [msgspec.json.decode(fields[b"data"], type=Passed).text for _, fields in raws]

    async def consumers(self):
        return [consumer["name"].decode() for consumer in await self.redis.xinfo_consumers(STREAM, GROUP)]

    async def dead(self):
        return [fields[b"data"] for _, fields in await self.redis.xrange(keys.DEAD)]


async def until(read, holds=bool):
    async with asyncio.timeout(30):
        while not holds(await answer if isawaitable(answer := read()) else answer):
            await asyncio.sleep(0.005)


@pytest.fixture
async def bench(redis_server):
    async with connect(new_redis(redis_server.url)) as redis, AsyncExitStack() as exits:
        await redis.xgroup_create(STREAM, GROUP, "0", mkstream=True)
        yield Bench(redis, exits)


async def test_an_entry_is_acknowledged_only_after_its_effect(bench):
    go = asyncio.Event()
    bench.start(stage := Scripted(lambda _: go.wait()))
    await bench.add("a")
    await until(lambda: stage.batches)
    assert (await bench.redis.xpending(STREAM, GROUP))["pending"] == 1
    go.set()
    assert await bench.passed(1) == ["a"]
    assert await bench.redis.xlen(STREAM) == 0


async def test_a_dead_consumer_is_taken_over_under_any_name(bench):
    await bench.abandon("another host 7", "a", "b")
    bench.start(stage := Scripted(), lease=0.3)
    assert await bench.passed(2) == ["a", "b"]
    assert stage.batches == [["a", "b"]]
    await until(bench.consumers, lambda names: "another host 7" not in names)


async def test_a_backlog_does_not_hold_up_a_takeover(bench):
    go = asyncio.Event()
    await bench.add(*["backlog"] * 600)
    bench.start(stage := Scripted(lambda _: go.wait(), read_ahead=400, batch=100), lease=0.3)
    await until(lambda: stage.batches)
    await bench.abandon("gone", "orphan")
    await until(bench.consumers, lambda names: "gone" not in names)
    go.set()
    assert (await bench.passed(601)).count("orphan") == 1


async def test_slow_work_keeps_its_lease(bench):
    go = asyncio.Event()
    bench.start(slow := Scripted(lambda _: go.wait()), lease=1.5)
    await bench.add("a")
    await until(lambda: slow.batches)
    bench.start(other := Scripted(), lease=0.1)
    await until(
        lambda: bench.redis.xpending_range(STREAM, GROUP, "-", "+", 1),
        lambda held: not held or held[0]["time_since_delivered"] > 2000,
    )
    go.set()
    assert await bench.passed(1) == ["a"]
    assert other.batches == []


async def test_entries_in_a_reply_that_never_arrived_are_still_done(bench):
    bench.start(Scripted(), lease=0.3)
    await bench.add("first")
    await bench.passed(1)
    [name] = await bench.consumers()
    async with bench.redis.pipeline() as together:
        together.xadd(STREAM, {"space": "one", "data": b'"unseen"'})
        await together.xreadgroup(GROUP, name, {STREAM: ">"}).execute()
    assert await bench.passed(2) == ["first", "unseen"]


async def test_a_consumer_drops_what_was_taken_from_it(bench):
    go = asyncio.Event()
    ids = await bench.add("running", "taken", "kept")
    bench.start(stage := Scripted(lambda _: go.wait(), batch=1, read_ahead=3), lease=0.3)
    await until(lambda: stage.batches)
    await bench.redis.set(keys.lease(STREAM, "other"), "")
    await bench.redis.xclaim(STREAM, GROUP, "other", 0, [ids[1]])
    # It is full, so it reads this only once it has let go of something.
    await bench.add("next")
    await until(lambda: bench.redis.xpending(STREAM, GROUP), lambda held: held["pending"] == 4)
    go.set()
    assert await bench.passed(3) == ["running", "kept", "next"]


async def test_a_stop_finishes_the_running_batch_and_frees_the_rest_at_once(bench):
    go = asyncio.Event()
    await bench.add("a", "b")
    stop = bench.start(first := Scripted(lambda _: go.wait(), batch=1))
    await until(lambda: first.batches)
    asyncio.get_running_loop().call_later(0.05, go.set)
    await stop()
    assert await bench.passed(1) == ["a"]
    bench.start(Scripted())
    assert await bench.passed(2) == ["a", "b"]


async def test_an_outage_uses_no_attempt_however_often_the_worker_restarts(bench):
    async def down(_):
        raise Unavailable("down")

    await bench.add("a", "b")
    for _ in range(MAX_CRASHES + 1):
        stop = bench.start(stage := Scripted(down))
        await until(lambda stage=stage: len(stage.batches) > 1)
        await stop()
    bench.start(stage := Scripted())
    assert await bench.passed(2) == ["a", "b"]
    assert stage.batches == [["a", "b"]]


async def test_an_entry_that_always_raises_is_dead_lettered_alone(bench):
    async def choke(events):
        if "bad" in events:
            raise ValueError

    await bench.add("a", "bad", "b", "c")
    bench.start(stage := Scripted(choke))
    assert await bench.passed(4) == ["a", "failed bad", "b", "c"]
    assert stage.batches.count(["bad"]) == ATTEMPTS
    assert await bench.dead() == [b'"bad"']


async def test_a_result_that_cannot_be_encoded_is_dead_lettered_alone(bench):
    await bench.add("a", "half", "b")
    bench.start(Scripted())
    assert await bench.passed(3) == ["a", "failed half", "b"]


async def test_an_unreadable_entry_is_dead_lettered_alone(bench):
    await bench.add(1, "a")
    bench.start(Scripted())
    assert await bench.passed(1) == ["a"]
    await until(bench.dead, lambda dead: dead == [b"1"])


async def test_suspects_run_alone_and_only_the_guilty_is_given_up(bench):
    await bench.abandon("gone", "a", "b", crashes=MAX_CRASHES - 1)
    await bench.abandon("gone", "guilty", crashes=MAX_CRASHES)
    bench.start(stage := Scripted())
    assert await bench.passed(3) == ["a", "b", "failed guilty"]
    assert stage.batches == [["a"], ["b"]]


async def test_spaces_take_turns(bench):
    await bench.add(*["flood"] * 100)
    await bench.add("quiet", space="two")
    bench.start(Scripted(batch=10))
    assert (await bench.passed(101)).index("quiet") == 10


async def test_a_full_consumer_goes_on_after_redis_is_wiped(bench):
    wiped = asyncio.Event()
    await bench.abandon("gone", "a", "b", crashes=2)
    bench.start(stage := Scripted(lambda _: wiped.wait(), read_ahead=1), lease=0.3)
    await until(lambda: stage.batches)
    await bench.redis.flushdb()
    wiped.set()
    await bench.add("after")
    assert await bench.passed(1) == ["after"]
