import asyncio

import pytest

from factbus._coalesce import Coalescer, Lookup


class Runs:
    """Answers each item in capitals, once it is released."""

    def __init__(self):
        self.started, self.released = asyncio.Queue(), asyncio.Event()

    async def __call__(self, items):
        self.started.put_nowait(items)
        await self.released.wait()
        if "outage" in items:
            raise OSError
        return [ValueError(item) if item == "bad" else item.upper() for item in items]

    async def finish(self, *calls):
        """The calls' results, and the batches that have not been looked at yet."""
        self.released.set()
        results = await asyncio.gather(*calls, return_exceptions=True)
        return results, [self.started.get_nowait() for _ in range(self.started.qsize())]


@pytest.fixture
def runs():
    return Runs()


async def test_a_lone_call_runs_at_once_and_those_made_meanwhile_share_the_next_batch(runs):
    call = Coalescer(runs)
    first = asyncio.create_task(call("a"))
    assert await runs.started.get() == ["a"]
    assert await runs.finish(first, call("b"), call("c")) == (["A", "B", "C"], [["b", "c"]])


async def test_a_batch_keeps_to_the_limit_and_a_larger_item_goes_alone(runs):
    call = Coalescer(runs, limit=3, size=len)
    _, batches = await runs.finish(*map(call, ["a", "bb", "c", "dddd", "e"]))
    assert batches == [["a", "bb"], ["c"], ["dddd"], ["e"]]


async def test_no_more_batches_run_at_once_than_allowed(runs):
    call = Coalescer(runs, concurrency=2, limit=1)
    calls = [asyncio.create_task(call(item)) for item in "abc"]
    assert [await runs.started.get(), await runs.started.get()] == [["a"], ["b"]]
    assert runs.started.empty()
    assert await runs.finish(*calls) == (["A", "B", "C"], [["c"]])


async def test_an_items_error_is_its_own_and_a_batchs_error_ends_with_the_batch(runs):
    call = Coalescer(runs, limit=2)
    results, _ = await runs.finish(*map(call, ["a", "bad", "b", "outage", "c"]))
    assert [type(result) for result in results] == [str, ValueError, OSError, OSError, str]


async def test_a_cancelled_call_harms_no_other_and_is_not_sent_if_it_still_waited(runs):
    call = Coalescer(runs, limit=2)
    a, b, c, d = (asyncio.create_task(call(item)) for item in "abcd")
    assert await runs.started.get() == ["a", "b"]
    a.cancel()
    c.cancel()
    assert await runs.finish(b, d) == (["B", "D"], [["d"]])


async def test_lookups_share_one_load_for_each_source_and_get_only_their_own_keys():
    loads = []

    async def load(source, keys):
        loads.append((source, set(keys)))
        return {key: source + key for key in keys if key != "absent"}

    lookup = Lookup(load)
    found = await asyncio.gather(lookup("1", ["a", "b"]), lookup("2", ["a"]), lookup("1", ["b", "absent"]))
    assert found == [{"a": "1a", "b": "1b"}, {"a": "2a"}, {"b": "1b"}]
    assert loads == [("1", {"a", "b", "absent"}), ("2", {"a"})]
