"""The bus's scripts, on fakeredis. The consumer loop is tested on a real Redis."""

import msgspec
import pytest

from bus import admission, entries, facts, keys, status
from bus.admission import Accepted
from bus.connection import channel
from bus.entries import WINDOW, Entry, Forward
from bus.events import Access, Outcome
from bus.leases import Lease
from factbus.errors import Busy
from memory.audiences import FLEET, SPACE
from memory.changes import Log


async def accept(redis, receipts, space="s", bound=10 * WINDOW):
    messages = [Accepted(receipt, f"text of {receipt}".encode()) for receipt in receipts]
    await admission.accept(redis, space, "agent", messages, bound)


async def on(redis, stream, count=None):
    return [Entry.read(raw) for raw in await redis.xrange(stream, count=count)]


async def receipts_on(redis, stream):
    return [entry.receipt for entry in await on(redis, stream)]


async def settle(redis, done, stream=keys.INBOUND):
    await entries.finish(redis, stream, [(entry, None) for entry in done])


async def pending(redis, *receipts, space="s"):
    [found] = await admission.pending(redis, [(space, receipts)])
    return found


def numbered(start, stop):
    return [f"r{number}" for number in range(start, stop)]


@pytest.fixture
async def flooded(redis):
    """A full window, and three messages more."""
    await accept(redis, numbered(0, WINDOW + 3))
    return redis


async def test_accepted_messages_are_queued_in_order_and_pending_in_their_own_space(redis):
    await accept(redis, "ab")
    await accept(redis, "c", space="other")
    assert [(one.space, one.agent, one.data) for one in await on(redis, keys.INBOUND)] == [
        ("s", "agent", b"text of a"),
        ("s", "agent", b"text of b"),
        ("other", "agent", b"text of c"),
    ]
    assert await admission.pending(redis, [("s", "abc"), ("s", ""), ("other", "abc")]) == [
        {"a", "b"},
        set(),
        {"c"},
    ]


async def test_a_batch_that_would_pass_the_bound_is_refused_whole_until_there_is_room(redis):
    await accept(redis, "ab", bound=3)
    with pytest.raises(Busy):
        await accept(redis, "cd", bound=3)
    assert (await receipts_on(redis, keys.INBOUND), await pending(redis, "c", "d")) == (["a", "b"], set())
    await accept(redis, "xyz", space="other", bound=3)
    await settle(redis, await on(redis, keys.INBOUND, 1))
    await accept(redis, "cd", bound=3)
    assert await status.backlog(redis, "s") == 3


async def test_an_idle_space_takes_a_batch_larger_than_its_bound(redis):
    await accept(redis, "abc", bound=2)
    assert await status.backlog(redis, "s") == 3


async def test_a_flood_waits_in_its_overflow_and_enters_in_order_as_messages_settle(flooded):
    overflow = keys.overflow("s")
    await accept(flooded, ["quiet"], space="other")
    assert await receipts_on(flooded, keys.INBOUND) == [*numbered(0, WINDOW), "quiet"]

    await settle(flooded, await on(flooded, keys.INBOUND, 2))
    await accept(flooded, ["late"])
    assert await receipts_on(flooded, overflow) == [f"r{WINDOW + 2}", "late"]

    await settle(flooded, await on(flooded, keys.INBOUND, 5))
    *_, last = entered = (await on(flooded, keys.INBOUND))[-5:]
    assert [entry.receipt for entry in entered] == ["quiet", *numbered(WINDOW, WINDOW + 3), "late"]
    assert (last.space, last.agent, last.data) == ("s", "agent", b"text of late")
    assert not await flooded.exists(overflow)


async def test_recount_reopens_a_window_whose_stream_was_deleted(flooded):
    await flooded.delete(keys.INBOUND)
    await entries.recount(flooded)
    assert await receipts_on(flooded, keys.INBOUND) == numbered(WINDOW, WINDOW + 3)
    assert await status.backlog(flooded, "s") == 3


async def test_recount_forgets_lost_messages_only_once_nothing_is_on_its_way(redis):
    await accept(redis, "ab")
    first, _ = await on(redis, keys.INBOUND)
    await entries.finish(redis, keys.INBOUND, [(first, Forward(keys.CLAIMS, Outcome("a")))])
    await redis.delete(keys.INBOUND)
    await entries.recount(redis)
    assert await pending(redis, "a") == {"a"}

    await settle(redis, await on(redis, keys.CLAIMS), keys.CLAIMS)
    assert await pending(redis, "a", "b") == {"b"}
    await entries.recount(redis)
    assert (await pending(redis, "b"), await status.backlog(redis, "s")) == (set(), 0)


async def test_an_entry_that_two_workers_finish_is_forwarded_once_and_stays_pending(redis):
    await accept(redis, "a")
    [entry] = await on(redis, keys.INBOUND)
    for _ in range(2):
        await entries.finish(redis, keys.INBOUND, [(entry, Forward(keys.CLAIMS, Outcome("a")))])
    [onward] = await on(redis, keys.CLAIMS)
    assert (onward.space, onward.receipt) == ("s", "a")
    assert msgspec.json.decode(onward.data, type=Outcome) == Outcome("a")
    assert await on(redis, keys.INBOUND) == []
    assert (await pending(redis, "a"), await status.backlog(redis, "s")) == ({"a"}, 1)


async def test_a_message_is_announced_as_settled_when_its_last_copy_is(redis):
    await accept(redis, "aab")
    first, second, other = await on(redis, keys.INBOUND)
    async with redis.pubsub() as listener:
        await listener.subscribe(channel(redis, keys.SETTLED))
        await listener.get_message(timeout=5)  # the confirmation
        await settle(redis, [first, first])
        assert (await pending(redis, "a"), await status.backlog(redis, "s")) == ({"a"}, 2)
        await settle(redis, [second, other])
        assert (await listener.get_message(timeout=5))["data"] == b"a b"
    assert (await pending(redis, "a", "b"), await status.backlog(redis, "s")) == (set(), 0)


async def test_an_entry_that_no_gateway_counted_frees_no_room(redis):
    await redis.xadd(keys.INBOUND, {"space": "s", "data": "{}"})
    await accept(redis, "a")
    await settle(redis, await on(redis, keys.INBOUND, 1))
    assert (await receipts_on(redis, keys.INBOUND), await status.backlog(redis, "s")) == (["a"], 1)


async def test_a_dead_letter_is_seen_only_by_its_space(redis):
    await entries.bury(redis, keys.CLAIMS, Entry("1-0", "s", "a", "agent", b"data"), "why")
    [letter] = await status.dead_letters(redis, "s")
    assert letter.receipt == "a"
    assert await status.dead_letters(redis, "other") == []


async def test_a_scan_ends_even_if_each_page_adds_entries(redis):
    await accept(redis, "abc")
    seen = []
    async for page in entries.scan(redis, keys.INBOUND):
        seen += [Entry.read(raw).receipt for raw in page]
        assert seen == ["a", "b", "c"]
        await accept(redis, "d")
    assert seen


async def test_commands_and_reads_are_queued_under_their_space(redis):
    last = await admission.command(redis, "s", [b"one", b"two"])
    await admission.access(redis, "s", Access(["slot"]))
    queued, [read] = await on(redis, keys.COMMANDS), await on(redis, keys.ACCESS)
    assert [(entry.space, entry.data) for entry in queued] == [("s", b"one"), ("s", b"two")]
    assert last.decode() == queued[-1].id
    assert (read.space, msgspec.json.decode(read.data)) == ("s", {"slots": ["slot"]})


def changes(*seqs, recipients=(FLEET,)):
    log = Log(0)
    for _ in range(max(seqs)):
        log.add("reload", list(recipients))
    return [log.changes[seq - 1] for seq in seqs]


async def published(redis):
    return [(raw[1][b"space"].decode(), facts.read(raw).route.seq) for raw in await redis.xrange(keys.FACTS)]


async def test_a_change_goes_on_the_stream_once_and_only_after_the_one_before(redis):
    assert await facts.publish(redis, "s", changes(2, 3)) == 0
    assert await facts.publish(redis, "s", changes(1, 2, 4)) == 2
    assert await facts.publish(redis, "other", changes(1)) == 1
    assert await facts.publish(redis, "s", changes(1, 2, 3, 4)) == 4
    assert await published(redis) == [("s", 1), ("s", 2), ("other", 1), ("s", 3), ("s", 4)]
    assert await facts.published(redis) == {"s": 4, "other": 1}


async def test_of_two_writers_that_move_the_mark_only_the_first_does(redis):
    assert await facts.publish(redis, "s", changes(8, 9), move=(0, 7)) == 9
    assert await facts.publish(redis, "s", changes(8, 9, 10), move=(0, 7)) == 10
    assert await published(redis) == [("s", 8), ("s", 9), ("s", 10)]


async def test_a_change_is_read_back_whole_and_says_whether_the_whole_space_hears_it(redis):
    sent = changes(1) + changes(2, recipients=[FLEET, SPACE])
    await facts.publish(redis, "s", sent)
    raws = await redis.xrange(keys.FACTS)
    assert [facts.read(raw) for raw in raws] == sent
    assert [fields[b"scope"] for _, fields in raws] == [b"reader", b"space"]


async def consumer(redis, reads=0):
    lease = Lease(redis, keys.INBOUND, 60)
    await lease.join()
    if reads:
        await redis.xreadgroup(keys.GROUPS[keys.INBOUND], lease.consumer, {keys.INBOUND: ">"}, reads)
    return lease


def crashes(taken):
    return [(Entry.read(one.raw).receipt, one.crashes) for one in taken]


async def test_entries_are_taken_over_only_once_their_lease_is_gone_and_as_room_allows(redis):
    await accept(redis, "abc")
    first, second = await consumer(redis, reads=3), await consumer(redis)
    assert await second.take_over(10) == []
    await first.release()
    assert crashes(await second.take_over(2)) == [("a", 1), ("b", 1)]
    assert crashes(await second.take_over(2)) == [("c", 1)]
    assert (await first.owned(), list((await second.owned()).values())) == ({}, [1, 1, 1])


async def test_a_later_crash_counts_only_against_the_entry_that_was_running(redis):
    await accept(redis, "ab")
    first, second = await consumer(redis, reads=2), await consumer(redis)
    await first.expect_crashes([(await on(redis, keys.INBOUND))[1].id], 2)
    await first.release()
    assert crashes(await second.take_over(10)) == [("a", 1), ("b", 2)]


async def test_finished_and_deleted_entries_are_no_longer_owned(redis):
    await accept(redis, "abc")
    lease = await consumer(redis, reads=3)
    finished, deleted, kept = await on(redis, keys.INBOUND)
    await settle(redis, [finished])
    await redis.xdel(keys.INBOUND, deleted.id)
    assert crashes(await lease.fetch(await lease.owned())) == [("c", 1)]
    assert await lease.owned() == {kept.id: 1}
