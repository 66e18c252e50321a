"""A Redis that is full, servers that refuse commands, and what Redis keeps on its disk."""

from collections import namedtuple
from contextlib import contextmanager

import pytest

from bus import admission, keys
from bus.admission import Accepted
from bus.connection import connect
from cli import checks
from cli.local.servers import Redis
from factbus import Place
from factbus.errors import Busy, FactbusError, Unavailable
from runtime.settings import Settings
from tests.stack import Stack, chosen, eventually, frozen, new_database, new_redis

ANN, BOB = Place("slack", "ann"), Place("slack", "bob")
MB = 2**20


@pytest.fixture(scope="module")
def own_redis(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("servers") / "redis", chosen("TEST_REDIS_SERVER")) as server:
        yield server


@pytest.fixture(scope="module")
def stack(postgres, own_redis, tmp_path_factory):
    settings = {"FACTBUS_EMBEDDER": "none", "FACTBUS_LEASE": 0.5}
    with Stack(
        new_database(postgres.url), own_redis.url, tmp_path_factory.mktemp("logs"), **settings
    ) as stack:
        stack.redis.config_set("rdbcompression", "no")  # so that words can be looked for in its files
        stack.start("serve", "filter", "extract", "resolve")
        yield stack


@contextmanager
def maxmemory(stack, size):
    stack.redis.config_set("maxmemory", size)
    try:
        yield
    finally:
        stack.redis.config_set("maxmemory", 0)


def used(stack):
    return stack.redis.info("memory")["used_memory"]


def ready(space):
    return space.http.get("/readyz").status_code


def settled(space, receipt):
    eventually(lambda: space.client.receipt(receipt.id).status != "pending")
    return space.client.receipt(receipt.id)


async def doctor(stack):
    found = await checks.run_checks(
        Settings(database_url=stack.database_url, redis_url=stack.redis_url, embedder="none")
    )
    return {check.name: check.detail for check in found if not check.ok}


def test_new_work_gets_429_before_redis_is_full_and_the_backlog_drains_even_past_that(stack, space):
    limit, said = used(stack) + 4 * MB, {"channel": "slack", "sender": "ann", "role": "assistant"}
    with maxmemory(stack, limit):
        with frozen(stack, "filter"):
            accepted, five = 0, [said | {"text": "x " * 10_000}] * 5
            while (reply := space.http.post("/v1/messages", json=five)).status_code == 202:
                accepted += 1
            assert (reply.status_code, "Retry-After" in reply.headers) == (429, True)
            assert accepted and used(stack) < limit and ready(space) == 200
            # The flood shuts out neither tool writes nor another space.
            space.client.remember("still", "works", 1)
            other = stack.space()
            behind = other.client.say("I live in Oslo", BOB)

            stack.redis.config_set("maxmemory", 1)
            assert ready(space) == 503
            with pytest.raises(Busy):
                space.connect(space.admin_token, patience=0).remember("no", "room", 1)
            eventually(lambda: not space.client.status().stages[0].consumers)  # its lease has lapsed
        assert settled(other, behind).status == "stored"
        eventually(lambda: not space.client.status().backlog)
        assert stack.sql("SELECT count(*) FROM factbus.messages WHERE space = %s", space.name) == [
            (5 * accepted,)
        ]
    assert ready(space) == 200
    assert not stack.redis.hexists(keys.BYTES, space.name)


def test_the_facts_stream_and_the_dead_letters_never_keep_redis_full(stack, space):
    def write():
        for n in range(40):
            space.client.remember("big", str(n), f"{used(stack)} " + "x " * 30_000)

    write()
    with maxmemory(stack, used(stack) - 2 * MB):
        assert ready(space) == 200
    with maxmemory(stack, 16 * MB):
        write()
        for _ in range(40):
            stack.redis.xadd(keys.INBOUND, {"data": "x " * 50_000})
        eventually(lambda: not stack.redis.xlen(keys.INBOUND))
        for stream in (keys.FACTS, keys.DEAD):
            assert 0 < stack.redis.memory_usage(stream, samples=0) < 2.5 * MB


async def test_a_backlog_is_bounded_in_bytes_without_a_maxmemory(redis_server):
    async with connect(new_redis(redis_server.url)) as redis:
        await admission.accept(redis, "one", "agent", [Accepted("a", b"x" * 1000)], 10)
        await admission.command(redis, "one", [b"x" * 1000])
        for queue in ("one", keys.COMMANDS):
            await redis.hincrby(keys.BYTES, queue, admission.MAX_WAITING_BYTES - 1500)
        with pytest.raises(Busy):
            await admission.accept(redis, "one", "agent", [Accepted("b", b"x" * 1000)], 10)
        with pytest.raises(Busy):
            await admission.command(redis, "one", [b"x" * 1000])
        await admission.accept(redis, "one", "agent", [Accepted("c", b"x" * 100)], 10)


async def test_a_key_of_the_wrong_type_is_named_and_loses_nothing(stack, space):
    stack.redis.set(keys.CLAIMS, "oops")
    try:
        receipt = space.client.say("I live in Oslo", ANN)
        eventually(lambda: "WRONGTYPE" in (space.client.status().stages[1].waiting_for or ""))
        assert ready(space) == 503
        assert f"{keys.CLAIMS} holds a string" in (await doctor(stack))["redis"]
        assert "level=error event=refused" in stack.log_text()
    finally:
        stack.redis.delete(keys.CLAIMS)
    assert settled(space, receipt).status == "stored"


def test_a_refused_facts_stream_holds_up_nothing(stack, space):
    stack.redis.set(keys.FACTS, "oops")
    try:
        with space.client.subscribe(ANN) as updates:
            assert space.say("I live in Oslo", ANN).status == "stored"
            assert updates.next(timeout=30).fact.value == "Oslo"
    finally:
        stack.redis.delete(keys.FACTS)


def test_a_right_that_is_taken_away_is_reported_and_loses_nothing(stack, space):
    with frozen(stack, "filter"):
        receipt = space.client.say("I live in Oslo", ANN)
        stack.redis.execute_command("ACL", "SETUSER", "default", "-xadd")
    try:
        eventually(lambda: "refuses a command" in (space.client.status().stages[0].waiting_for or ""))
        assert ready(space) == 503
    finally:
        stack.redis.execute_command("ACL", "SETUSER", "default", "+xadd")
    assert settled(space, receipt).status == "stored"


@contextmanager
def renamed(stack, table):
    stack.sql(f"ALTER TABLE factbus.{table} RENAME TO away")
    try:
        yield
    finally:
        stack.sql(f"ALTER TABLE factbus.away RENAME TO {table}")


def test_a_statement_that_postgres_refuses_fails_its_message_and_a_replay_mends_it(stack, space):
    with renamed(stack, "claims"):
        receipt = space.say("I live in Oslo", ANN)
        assert receipt.status == "failed" and "factbus.claims" in receipt.reason
        with pytest.raises(FactbusError, match="Postgres refuses") as raised:
            space.client.remember("a", "b", 1)
        assert not isinstance(raised.value, Unavailable)
    assert space.client.replay() == 1
    assert settled(space, receipt).status == "stored"


def test_a_message_whose_failure_cannot_be_recorded_either_is_kept(stack, space):
    with renamed(stack, "messages"):
        receipt = space.client.say("I live in Oslo", ANN)
        eventually(lambda: any(b"factbus.messages" in (stack.redis.get(key) or b"") for key in leases(stack)))
    assert settled(space, receipt).status in ("stored", "failed")


def leases(stack):
    return stack.redis.scan_iter(keys.lease(keys.CLAIMS, "*"))


async def test_the_doctor_names_a_full_disk(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("FACTBUS_HOME", str(tmp_path))
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(0))
    assert (await doctor(stack))["postgres"] == f"the disk that holds {tmp_path} is full: make room on it"


def on_disk(server):
    return b"".join(path.read_bytes() for path in (server.folder / "appendonlydir").iterdir())


@pytest.mark.parametrize("rewriting", [False, True])
def test_an_erasure_leaves_nothing_in_the_files_of_redis(stack, space, own_redis, rewriting):
    eve = Place("slack", f"evelyn{rewriting}")
    space.say("I live in Oslo", BOB)
    space.say("I live in Zanzibar", eve)
    stack.redis.xgroup_create(keys.FACTS, space.name, "0")
    [[_, held]] = stack.redis.xreadgroup(space.name, "outsider", {keys.FACTS: ">"})
    with frozen(stack, "extract"):
        # In one block of the stream with a message that stays.
        space.client.say("I work at Quuxcorp", eve)
        kept = space.client.say("I work at Acme", BOB)
        eventually(lambda: stack.redis.xlen(keys.CANDIDATES) == 2)
        assert b"Zanzibar" in on_disk(own_redis) and b"Quuxcorp" in on_disk(own_redis)
        if rewriting:
            stack.redis.config_set("rdb-key-save-delay", 30_000)
            stack.redis.bgrewriteaof()
            stack.redis.config_set("rdb-key-save-delay", 0)
        space.client.erase(eve.handle)
        left = on_disk(own_redis)
    assert [word for word in ("Zanzibar", "Quuxcorp", eve.sender) if word.encode() in left] == []
    assert settled(space, kept).status == "stored"
    others = [raw for raw in held if eve.sender not in str(raw)]
    assert stack.redis.xreadgroup(space.name, "outsider", {keys.FACTS: "0"})[0][1] == others


def test_an_erasure_goes_on_where_the_host_refuses_a_rewrite(stack, space):
    space.say("I live in Oslo", ANN)
    stack.redis.execute_command("ACL", "SETUSER", "default", "-bgrewriteaof")
    try:
        assert space.client.erase(ANN.handle).messages == 1
    finally:
        stack.redis.execute_command("ACL", "SETUSER", "default", "+bgrewriteaof")
    assert "event=erased_text_on_disk" in stack.log_text()
