"""Postgres goes back in time. Nobody tells Factbus, and its processes keep running."""

import subprocess
from contextlib import ExitStack

import pytest

from bus import facts, keys
from cli.local.binaries import binaries
from cli.local.servers import Postgres
from factbus import Cache, Place
from tests.model_double import ModelDouble
from tests.stack import Stack, eventually, heard, new_redis, restore_snapshot, take_snapshot

ADA, BOB = Place("slack", "ada"), Place("slack", "bob")


@pytest.fixture(scope="module")
def own_postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("servers") / "postgres") as server:
        yield server


@pytest.fixture(scope="module")
def stack(own_postgres, redis_server, tmp_path_factory):
    with ExitStack() as exits:
        embedder = exits.enter_context(ModelDouble())
        settings = {"FACTBUS_EMBEDDER": "double", "FACTBUS_EMBEDDER_URL": embedder.url}
        urls = own_postgres.url, new_redis(redis_server.url)
        stack = exits.enter_context(Stack(*urls, tmp_path_factory.mktemp("logs"), **settings))
        stack.start("serve", "all")
        yield stack
        assert "level=error" not in stack.log_text()


def await_gateway(space):
    eventually(lambda: space.http.get("/v1/status").is_success)


def found(space, query, place):
    return [fact.value for fact in space.client.search(query, place)]


def test_after_a_snapshot_is_restored_only_those_who_saw_undone_changes_reload(space, own_postgres, tmp_path):
    client = space.client
    early = client.facts(ADA).seq
    client.remember("user", "city", "Oslo", ADA)
    client.remember("user", "pet", "a cat", BOB)
    steady = client.subscribe(ADA)
    take_snapshot(own_postgres, tmp_path / "snapshot")
    await_gateway(space)

    # An ordinary crash costs no reload.
    client.remember("user", "city", "Lima", ADA)
    assert steady.next(timeout=30).fact.value == "Lima"
    client.link(BOB.handle, "irc:eve")
    undone = client.facts(ADA).seq
    cached = space.connect(space.admin_token, cache=Cache(ADA))
    assert cached.recall("user", "city", ADA).value == "Lima"
    assert (found(space, "city", ADA), found(space, "pet", Place("irc", "eve"))) == (["Lima"], ["a cat"])

    restore_snapshot(own_postgres, tmp_path / "snapshot")
    await_gateway(space)
    # Before any write.
    assert (found(space, "city", ADA), found(space, "pet", Place("irc", "eve"))) == (["Oslo"], [])
    assert steady.next(timeout=30).kind == "reload"
    eventually(lambda: cached.recall("user", "city", ADA).value == "Oslo")

    # More changes than were undone, so that plain counting would reach the same numbers again.
    client.link(BOB.handle, "irc:zed")
    for taste in range(10):
        client.remember("user", "taste", taste, ADA)
    assert [update.fact.value for update in heard(space, steady)] == list(range(10))
    assert found(space, "pet", Place("irc", "eve")) == []
    assert client.subscribe(ADA, after=undone).next(timeout=30).kind == "reload"
    replayed = heard(space, client.subscribe(ADA, after=early))
    assert [update.fact.value for update in replayed] == ["Oslo", *range(10)]

    eventually(lambda: not any(stage.lag for stage in client.status().stages))
    status = client.status()
    assert undone < status.seq < 2**53
    assert [(status.changes,)] == space.stack.sql(
        "SELECT count(*) FROM factbus.changes WHERE space = %s", space.name
    )
    [last] = space.stack.redis.xrevrange(keys.FACTS, count=1)
    assert facts.read(last).route.seq == status.seq


@pytest.mark.parametrize("clock", ["right", "behind"])
def test_a_dump_restored_into_the_running_server_gives_out_no_seq_again(space, clock):
    stack, url = space.stack, space.stack.database_url
    if clock == "behind":
        stack.sql("UPDATE factbus.spaces SET seq = 4e15, trimmed = 4e15 WHERE name = %s", space.name)
    dump = subprocess.check_output([binaries() / "pg_dump", "--schema=factbus", "--format=custom", url])
    space.client.remember("undone", "n", 1)
    undone = space.client.facts().seq
    restore = [binaries() / "pg_restore", "--clean", "--single-transaction", "--dbname", url]
    # The workers' queries can deadlock with it.
    eventually(lambda: subprocess.run(restore, input=dump).returncode == 0)
    await_gateway(space)
    for n in range(3):
        space.client.remember("kept", "n", n)
    assert space.client.subscribe(after=undone).next(timeout=30).kind == "reload"
