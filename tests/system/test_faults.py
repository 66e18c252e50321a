"""One fault at a time, through real processes."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from bus import facts, keys
from bus.entries import WINDOW
from cli.local.servers import Postgres, Redis
from factbus import Place
from factbus.errors import NotFound
from tests.model_double import ModelDouble, error, messages_of
from tests.stack import Stack, eventually, frozen, heard, new_redis, running
from tests.system.chaos.world import drafts

ANN, BOB = Place("slack", "ann"), Place("slack", "bob")
BOUND = 3 * WINDOW
STREAMS = {"filter": keys.INBOUND, "extract": keys.CANDIDATES, "resolve": keys.CLAIMS}


@pytest.fixture(scope="module")
def own_postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("servers") / "postgres") as server:
        yield server


@pytest.fixture(scope="module")
def builtin(own_postgres, redis_server, tmp_path_factory):
    settings = {"FACTBUS_EMBEDDER": "none", "FACTBUS_LEASE": 0.5, "FACTBUS_MAX_BACKLOG": BOUND}
    urls = own_postgres.url, new_redis(redis_server.url)
    with Stack(*urls, tmp_path_factory.mktemp("logs"), **settings) as stack:
        stack.start("serve", *STREAMS)
        yield stack


@pytest.fixture(scope="module")
def model_stack(module_stack):
    stack = module_stack(FACTBUS_MODEL="double")
    stack.start("serve", "filter", "resolve")
    return stack


@pytest.fixture
def model(model_stack):
    """The double of a stack whose extract workers each test starts for itself."""
    with ModelDouble() as double:
        double.facts, model_stack.env["OPENAI_BASE_URL"] = drafts, double.url
        yield double
        for process in running(model_stack, "extract"):
            model_stack.stop(process, signal.SIGKILL)


def said(text, place=ANN, **fields):
    return {"channel": place.channel, "sender": place.sender, "text": text, **fields}


def settled(space, receipts):
    eventually(lambda: space.client.status().backlog == 0, 90)
    return [space.client.receipt(receipt.id).status for receipt in receipts]


def stage(space, name):
    return next(stage for stage in space.client.status().stages if stage.name == name)


@pytest.mark.parametrize("name", STREAMS)
def test_kill_9_of_a_worker_under_load_loses_and_doubles_nothing(builtin, name):
    space, sent = builtin.space(), []

    def killed_at_work():
        more = range(len(sent), len(sent) + 200)
        sent.extend(more)
        space.client.publish(
            said(f"My favorite color is shade{n}", Place("slack", f"u{n % 10}"), id=str(n)) for n in more
        )
        with frozen(builtin, name) as process:
            if len(sent) >= 600 and builtin.redis.xpending(STREAMS[name], name)["pending"]:
                return builtin.stop(process, signal.SIGKILL)
        return None

    eventually(killed_at_work)
    builtin.start(name)
    settled(space, [])
    claims = builtin.sql("SELECT body->>'message' FROM factbus.claims WHERE space = %s", space.name)
    assert sorted(int(message) for (message,) in claims) == sent
    current = {(fact.value, fact.version) for fact in space.client.facts(scope="space").facts}
    assert current == {(f"shade{n}", len(sent) // 10) for n in sent[-10:]}


def test_a_message_that_raises_or_kills_its_worker_is_dead_lettered_alone(builtin):
    space = builtin.space()
    assert builtin.stop(*running(builtin, "extract")) == 0
    plants = ("rose", "nettle", "tulip", "hemlock", "daisy")
    receipts = space.client.publish(said(f"My favorite plant is {plant}") for plant in plants)

    def supervised():
        if not running(builtin, "extract"):
            builtin.spawn(
                "extract", [sys.executable, "-m", "tests.system.chaos.poisoned", "worker", "extract"]
            )
        return space.client.status().backlog == 0

    eventually(supervised, 100)
    assert settled(space, receipts) == ["stored", "failed", "stored", "failed", "stored"]
    assert "ValueError" in space.client.receipt(receipts[1].id).reason
    assert "crashed" in space.client.receipt(receipts[3].id).reason
    assert space.client.status().dead_letters == 2
    assert "favorite plant" not in builtin.log_text()

    builtin.stop(*running(builtin, "extract"))
    builtin.start("extract")
    assert space.client.replay() == 2
    assert settled(space, receipts) == ["stored"] * 5
    assert space.client.status().dead_letters == 0


def test_a_wiped_redis_loses_only_the_messages_that_had_not_settled(builtin):
    space, unsettled = builtin.space(), said("I'm allergic to peanuts", id="m2")
    with space.client.subscribe(ANN) as updates:
        kept = space.say("My favorite color is blue", ANN)
        space.client.remember("build", "number", 1, request_id="once")
        assert "blue" in space.client.context("favorite color", ANN).text
        with frozen(builtin, "filter"):
            [lost] = space.client.publish(unsettled)
            builtin.redis.flushdb()
        space.say("My favorite color is green", ANN)
        assert [update.fact.value for update in heard(space, updates)] == ["blue", 1, "green"]

    assert space.client.receipt(kept.id) == kept
    assert space.client.remember("build", "number", 1, request_id="once").fact.version == 1
    assert [fact.value for fact in space.client.context("favorite color", ANN).facts] == ["green"]
    stream = [raw for raw in builtin.redis.xrange(keys.FACTS) if raw[1][b"space"].decode() == space.name]
    routes = [facts.read(raw).route for raw in stream]
    seqs = [seq for route in routes for seq in (*route.blanked, route.seq)]
    assert sorted(seqs) == list(range(1, space.client.status().seq + 1))
    with pytest.raises(NotFound):
        space.client.receipt(lost.id)
    assert [(one.id, one.status) for one in space.client.publish(unsettled, wait=True)] == [
        (lost.id, "stored")
    ]


def test_a_redis_that_may_lose_messages_is_reported_at_start(builtin, tmp_path):
    assert "redis_unsafe" not in builtin.log_text()
    with Redis(tmp_path / "redis") as server, Stack(builtin.database_url, server.url, tmp_path) as stack:
        stack.redis.config_set("maxmemory-policy", "allkeys-lru", "appendonly", "no")
        stack.env["FACTBUS_EMBEDDER"] = "none"
        for process in stack.start("serve", "filter"):
            assert "may evict" in process.log.read_text() and "does not persist" in process.log.read_text()


def test_postgres_down_is_a_503_never_an_empty_result(builtin, own_postgres):
    space, place = builtin.space(), {"channel": ANN.channel, "sender": ANN.sender}
    space.say("My favorite color is blue", ANN)
    assert "blue" in space.client.context("favorite color", ANN).text
    with frozen(builtin, "filter"):
        waiting = space.client.publish(said("I'm allergic to peanuts"))
        own_postgres.kill()
    reads = [
        lambda: space.http.post("/v1/context", json=place | {"query": "favorite color"}),
        lambda: space.http.post("/v1/tools/search", json=place | {"query": "color"}),
        lambda: space.http.post("/v1/tools/recall", json=place | {"category": "user", "key": "color"}),
        lambda: space.http.get("/v1/facts", params=place),
        lambda: space.http.get("/v1/updates", params=place),
        lambda: space.http.get("/readyz"),
    ]
    try:
        with ThreadPoolExecutor(len(reads)) as threads:
            replies = list(threads.map(lambda read: read(), reads))
    finally:
        own_postgres.start()
    assert {(reply.status_code, reply.json()["error"]["code"]) for reply in replies} == {(503, "unavailable")}
    eventually(lambda: space.http.get("/v1/status").json().get("backlog") == 0)
    assert settled(space, waiting) == ["stored"]
    assert "blue" in space.client.context("favorite color", ANN).text


def test_a_flood_gets_429_at_its_bound_and_does_not_stall_another_space(builtin):
    flood, quiet = builtin.space(), builtin.space()
    with frozen(builtin, "filter"):
        last = flood.client.publish([said("lol")] * BOUND)[-1]
        refused = flood.http.post("/v1/messages", json=said("lol"))
        [behind] = quiet.client.publish(said("lol"))
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, "busy")
    assert int(refused.headers["Retry-After"]) > 0
    assert settled(flood, [last]) == settled(quiet, [behind]) == ["noise"]
    order = running(builtin, "resolve")[0].log.read_text()
    assert order.index(behind.id) < order.index(last.id)
    assert builtin.sql("SELECT count(*) FROM factbus.messages WHERE space = %s", flood.name) == [(BOUND,)]
    assert flood.say("lol", ANN).status == "noise"


def test_a_stalled_subscriber_stalls_no_other_and_misses_nothing(builtin):
    space, count = builtin.space(), 100
    with space.http.stream("GET", "/v1/updates") as stalled, space.client.subscribe() as updates:
        # 12 MB, which is more than the sockets and the feed's queue can hold.
        for n in range(count):
            space.client.remember("bulk", str(n), "x " * 30_000)
        in_order = [str(n) for n in range(count)]
        assert [updates.next(timeout=30).fact.key for _ in range(count)] == in_order
        late = (json.loads(line[6:]) for line in stalled.iter_lines() if line.startswith("data: "))
        assert [next(late)["fact"]["key"] for _ in range(count)] == in_order


def test_a_model_outage_makes_messages_wait_and_uses_no_attempt(model_stack, model):
    space = model_stack.space()

    def waits_for(cause):
        eventually(lambda: cause in (stage(space, "extract").waiting_for or ""), 60)

    model.mode = "429"
    receipts = space.client.publish(said(f"My colour is item{n}") for n in range(3))
    worker = model_stack.spawn("extract", FACTBUS_MODEL_TIMEOUT=0.3)
    waits_for("429")
    model.mode = "hang"
    waits_for("did not answer")
    assert space.client.remember("build", "number", 1).fact == space.client.recall("build", "number")
    assert space.client.context("build number").facts

    model_stack.stop(worker, signal.SIGKILL)
    model.mode, model.reply = "ok", lambda _: error(401, "wrong key")
    worker = model_stack.spawn("extract")
    waits_for("OPENAI_API_KEY")
    assert model_stack.stop(worker) == 0
    assert [space.client.receipt(receipt.id).status for receipt in receipts] == ["pending"] * 3

    model.reply = None
    model_stack.spawn("extract")
    assert settled(space, receipts) == ["stored"] * 3
    assert len(messages_of(model.requests[-1])) == 3
    eventually(lambda: stage(space, "extract").waiting_for is None)


def test_an_audience_has_one_model_call_at_a_time_and_others_go_on(model_stack, model):
    space = model_stack.space()
    for worker in [model_stack.spawn("extract", FACTBUS_LEASE=30) for _ in range(2)]:
        model_stack.wait_ready(worker)
    model.hold()
    receipts = []

    def both_workers_hold_a_few():
        receipts.extend(space.client.publish(said(f"My colour is item{len(receipts)}")))
        holders = model_stack.redis.xpending(keys.CANDIDATES, "extract")["consumers"]
        return len(holders) == 2 and len(receipts) >= 12

    eventually(both_workers_hold_a_few)
    eventually(lambda: stage(space, "extract").pending == len(receipts))
    others = space.client.publish(said("My city is item999", BOB))
    eventually(lambda: "My city is item999" in model.texts)
    assert len(model.requests) == 2
    model.release()
    assert set(settled(space, receipts + others)) == {"stored"}
    # Each worker makes one call for the message that it began with, and one for each 20 that then waited.
    assert len(model.requests) <= 5 + len(receipts) // 20
    assert sum('"known"' not in body["messages"][-1]["content"] for body in model.requests) == 2


def test_rubbish_from_the_model_ends_as_failed_and_replay_mends_it(model_stack, model):
    space, model.mode = model_stack.space(), "rubbish"
    model_stack.start("extract")
    receipt = space.say("My colour is item1", ANN)
    assert (receipt.status, receipt.reason) == ("failed", "the model's reply was not JSON")
    model.mode = "ok"
    assert space.client.replay() == 1
    assert settled(space, [receipt]) == ["stored"]
    assert space.client.recall("user", "colour", ANN).value == "item1"
