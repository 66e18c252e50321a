"""Changing the embedder."""

import pytest

from factbus import Backfill
from tests.model_double import ModelDouble
from tests.stack import eventually
from workers.reading import BATCH

OLD = BATCH + 2  # facts, so that the backfill takes two steps


@pytest.fixture
def endpoint():
    with ModelDouble() as double:
        yield double


def with_old_facts(stack, count):
    """A space whose facts the stack's first embedder has embedded. Its processes are stopped again."""
    processes = stack.start("serve", "index")
    stack.start("resolve")
    space = stack.space()
    filler = [{"category": "filler", "key": f"k{n}", "value": n} for n in range(count - 1)]
    space.http.post("/v1/batch", json={"calls": [{"tool": "remember", "arguments": one} for one in filler]})
    space.client.remember("Rex", "species", "dog")
    eventually(lambda: embedders(stack) == {"endpoint:old": count})
    for process in processes:
        stack.stop(process)
    return space


def embedders(stack):
    return dict(stack.sql("SELECT embedder, count(*) FROM factbus.vectors GROUP BY 1"))


def found(space, query):
    return [fact.value for fact in space.client.search(query, limit=1)]


def test_new_facts_are_embedded_at_once_and_old_ones_by_the_jobs_worker(new_stack, endpoint):
    stack = new_stack(FACTBUS_EMBEDDER="old", FACTBUS_EMBEDDER_URL=endpoint.url)
    space = with_old_facts(stack, OLD)
    del stack.env["FACTBUS_EMBEDDER"], stack.env["FACTBUS_EMBEDDER_URL"]
    stack.start("serve", "index")
    assert eventually(lambda: space.client.status().backfills) == [Backfill("embed", 0, OLD)]
    assert f"embed: 0 of {OLD}" in space.run("status").stdout

    # The queries share no word with the facts.
    space.client.remember("Ann", "instrument", "violin")
    eventually(lambda: found(space, "playing music") == ["violin"])
    assert found(space, "a puppy") != ["dog"]

    stack.start("jobs")
    eventually(lambda: not space.client.status().backfills)
    assert found(space, "a puppy") == ["dog"]
    assert list(embedders(stack).values()) == [OLD + 1]
    assert "job_failed" not in stack.log_text()


def test_a_backfill_outlasts_a_worker_with_other_settings_a_stop_and_an_outage(new_stack, endpoint):
    stack = new_stack(FACTBUS_EMBEDDER="old", FACTBUS_EMBEDDER_URL=endpoint.url)
    space = with_old_facts(stack, 2)
    [stale] = stack.start("jobs")
    stack.env["FACTBUS_EMBEDDER"] = "new"
    _, index = stack.start("serve", "index")
    eventually(lambda: "give every process the same settings" in stale.log.read_text())
    assert [stack.stop(stale), stack.stop(index)] == [0, 0]

    endpoint.mode, asked = "hang", len(endpoint.embedding_requests)
    [stuck] = stack.start("jobs")
    eventually(lambda: len(endpoint.embedding_requests) > asked)
    stuck.terminate()
    assert stuck.wait(10) == 0

    endpoint.mode = "500"
    [worker] = stack.start("jobs")
    eventually(lambda: "answered 500" in worker.log.read_text())
    assert space.client.status().backfills == [Backfill("embed", 0, 2)]
    endpoint.mode = "ok"
    eventually(lambda: not space.client.status().backfills)
    assert embedders(stack) == {"endpoint:new": 2}
