"""Bad input, limits and permissions, on every route."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factbus import Forbidden, Place
from factbus import _wire as wire
from factbus.models import MAX_BODY, MAX_TEXT

ADA, BOB = Place("slack", "ada"), Place("slack", "bob")
MESSAGE = {"channel": "slack", "sender": "ada", "text": "I live in Oslo"}
KEY = {"category": "a", "key": "b"}

PUBLIC = re.compile(r"/(healthz|readyz|openapi\.json|hooks/.*)?")
FOR_ADAPTERS = {"/v1/messages", "/v1/receipts/{id}"}
FOR_AGENTS = re.compile(r"/v1/(context|tools.*|batch|facts.*|updates|reads|profile)|/mcp")


@pytest.mark.parametrize(
    ("path", "body", "status", "named"),
    [
        ("/v1/messages", b'{"channel": ', 400, "truncated"),
        ("/v1/messages", b"\xff\xfe", 400, "JSON"),
        ("/v1/messages", b'{"channel": "a", "sender": "b", "text": "\xff"}', 400, "UTF-8"),
        ("/v1/messages", b"", 400, "channel"),
        ("/v1/messages", MESSAGE | {"txet": "x"}, 400, "txet"),
        ("/v1/messages", MESSAGE | {"text": 5}, 400, "text"),
        ("/v1/messages", MESSAGE | {"text": None}, 400, "text"),
        ("/v1/messages", MESSAGE | {"at": "2026-01-01T00:00:00"}, 400, "at"),
        ("/v1/messages", MESSAGE | {"at": "0001-01-01T00:00:00+14:00"}, 400, "at"),
        ("/v1/messages", MESSAGE | {"sender": "a\0"}, 400, "sender"),
        ("/v1/messages", MESSAGE | {"channel": "slack:ada"}, 400, "channel"),
        ("/v1/messages", MESSAGE | {"group": ""}, 400, "group"),
        ("/v1/messages", MESSAGE | {"deleted": True}, 400, "id"),
        ("/v1/messages", [MESSAGE, MESSAGE | {"text": "x" * (MAX_TEXT + 1)}], 413, "`text`.*\\[1\\]"),
        ("/v1/messages", [MESSAGE, {"channel": "slack"}], 400, "sender.*\\[1\\]"),
        ("/v1/messages", [MESSAGE] * 1001, 413, "1000"),
        ("/v1/messages?wiat=true", MESSAGE, 400, "wiat"),
        ("/v1/tools/remember?channel=slack&sender=ada", KEY | {"value": 1}, 400, "channel"),
        ("/v1/context", {"query": "x", "channel": "slack"}, 400, "sender"),
        ("/v1/context", {"query": "x", "group": "team"}, 400, "channel"),
        ("/v1/context", {"query": "x", "budget": "9"}, 400, "budget"),
        ("/v1/tools/remember", KEY, 400, "value"),
        ("/v1/tools/remember", KEY | {"value": 1, "written_by": "tony"}, 400, "written_by"),
        ("/v1/tools/remember", KEY | {"value": 1, "ttl": 0}, 400, "ttl"),
        ("/v1/tools/remember", KEY | {"value": 1, "ttl": 5, "options": {"ttl": 6}}, 400, "ttl"),
        ("/v1/tools/remember", KEY | {"value": 1, "options": {"nonsense": 6}}, 400, "nonsense"),
        ("/v1/tools/remember", KEY | {"value": 1, "key": "k" * 257}, 400, "key"),
        ("/v1/tools/remember", KEY | {"value": "x" * 70_000}, 413, "value"),
        ("/v1/tools/remember", b'{"category": "a", "key": "b", "value": NaN}', 400, "JSON"),
        (
            "/v1/tools/remember",
            b'{"category": "a", "key": "b", "value": %b}' % (b"[" * 40 + b"]" * 40),
            413,
            "value",
        ),
        ("/v1/tools/remember", b'{"value": %b' % (b"[" * 1_000_000), 413, "nested"),
        ("/v1/tools/forget", {"category": "a"}, 400, "key"),
        ("/v1/tools/send", {"message": "x"}, 400, "recipient"),
        ("/v1/tools/nothing", {}, 404, "Not Found"),
        ("/v1/links", {"handles": ["slack:ada", "nocolon"]}, 400, "handles"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_whole_with_its_cause(shared, path, body, status, named):
    response = shared.http.post(path, content=body if isinstance(body, bytes) else json.dumps(body))
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (
        status,
        {400: "invalid", 404: "not_found", 413: "too_large"}[status],
    )
    assert re.search(named, error["message"])
    assert (shared.client.status().backlog, shared.texts(scope="space")) == (0, "")


@pytest.fixture(scope="module")
def shared(stack):
    return stack.space()


@pytest.mark.parametrize(
    "path",
    [
        "/v1/facts?channel=slack&sender=ada&gruop=team",
        "/v1/facts?channel=slack&sender=ada&sender=bob",
        "/v1/facts?sender=ada",
        "/v1/facts?cursor=%00",
        "/v1/facts?limit=0",
        "/v1/updates?after=soon",
        "/v1/updates?scope=space&channel=slack&sender=ada",
        "/v1/audit?key=%00",
        "/v1/audit?since=2026-01-01T00:00:00%2B23:00",
    ],
)
def test_a_bad_query_is_refused(shared, path):
    assert shared.http.get(path).json()["error"]["code"] == "invalid"


def test_a_body_past_the_limit_is_refused(shared):
    response = shared.http.post("/v1/messages", content=b" " * (MAX_BODY + 1))
    assert (response.status_code, response.json()["error"]["code"]) == (413, "too_large")


def test_nul_and_half_an_emoji_are_cleaned_and_the_longest_text_is_kept(space):
    odd = "a\0b \ud83d c 😀 \\u0000"
    messages = [
        MESSAGE | {"text": text, "sender_name": odd}
        for text in (f"My motto is {odd}", "Lorem ipsum dolor. " * 3449)
    ]
    receipts = space.http.post("/v1/messages?wait=true", content=json.dumps(messages)).json()["receipts"]
    assert [receipt["status"] for receipt in receipts] == ["stored"] * 2
    body = {"category": odd, "key": "𐍈" * 256, "value": {odd: odd}}
    fact = space.http.post("/v1/tools/remember", content=json.dumps(body)).json()["fact"]
    assert fact["value"] == dict.fromkeys(["a\ufffdb \ufffd c 😀 \\u0000"], fact["category"])
    assert space.http.post("/v1/context", content=json.dumps({"query": odd})).status_code == 200


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(["\0", "\ud83d", "\ude00", "😀", "\\", "u0000", "ud83d", '"', "é"])).map("".join)
)
def test_cleaning_changes_nothing_but_nul_and_half_emoji(text):
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", "\ufffd")
    assert wire.decode(json.dumps(text).encode(), str) == expected


def test_every_route_needs_a_token_of_the_right_role(space):
    paths = space.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if not PUBLIC.fullmatch(path)]
    assert len(routes) > 25
    nobody, forger = space.http_with(None), space.http_with("fb_" + "A" * 43)
    adapter, agent = (space.http_with(space.token(role, role)) for role in ("adapter", "agent"))
    for method, path in routes:
        refused = [(nobody, 401), (forger, 401)]
        if path not in FOR_ADAPTERS:
            refused += [(adapter, 403)] + [(agent, 403)] * (not FOR_AGENTS.fullmatch(path))
        for http, status in refused:
            response = http.request(method, re.sub(r"\{\w+\}", "x", path))
            assert (response.status_code, "message" in response.json()["error"]) == (status, True), path


def test_another_spaces_token_reaches_nothing(space):
    receipt = space.say("I live in Oslo", ADA)
    fact = space.client.remember("a", "b", "Oslo").fact
    space.client.know("a", "b", "Oslo")
    space.agent("tony").send("root", "Oslo")
    other, where = space.stack.space(), {"channel": "slack", "sender": "ada"}
    assert other.http.get(f"/v1/receipts/{receipt.id}").status_code == 404
    for fact_id in (fact.id, *receipt.facts):
        assert other.http.patch(f"/v1/facts/{fact_id}", params=where, json={"value": 1}).status_code == 404
        assert other.http.delete(f"/v1/facts/{fact_id}", params=where).status_code == 404
    assert other.http.post("/v1/tools/send", json={"recipient": "tony", "message": 1}).status_code == 404
    reads = {"recall": KEY, "history": KEY, "search": {"query": "Oslo"}, "ask": {"subject": "a"}, "inbox": {}}
    answers = [other.http.post(f"/v1/tools/{name}", json=body | where) for name, body in reads.items()]
    answers += [
        other.http.get(path) for path in ("/v1/facts?scope=space", "/v1/audit", "/v1/export", "/v1/failures")
    ]
    assert [(answer.status_code, "Oslo" in answer.text) for answer in answers] == [(200, False)] * len(
        answers
    )
    other.client.forget("a", "b")
    other.client.link(ADA.handle, BOB.handle)
    other.client.erase(ADA.handle)
    assert (len(space.client.facts(ADA).facts), len(space.client.facts(BOB).facts)) == (3, 2)


def test_a_token_bound_to_a_place_sees_only_from_there(space):
    bobs = space.say("I live in Lima", BOB, id="1")
    bound = space.agent("assistant", place=ADA)
    assert bound.remember("a", "b", 1).fact.handles == ["slack:ada"]
    assert bound.receipt(bound.say("I live in Oslo", ADA, wait=True).id).status == "stored"
    assert "Oslo" in bound.context("Where do I live?").text
    for attempt in (
        lambda: bound.context("Where do I live?", BOB),
        lambda: bound.recall("a", "b", Place("slack", "ada", "team")),
        lambda: bound.remember("a", "b", 1, shared=True),
        lambda: bound.forget("a", "b", shared=True),
        lambda: bound.correct(bobs.facts[0], "x", BOB),
        lambda: bound.say("I live in Rome", BOB),
        lambda: bound.facts(scope="space"),
        lambda: bound.subscribe(scope="space"),
        lambda: bound.subscribe(BOB),
        lambda: bound.update_profile({}),
    ):
        with pytest.raises(Forbidden):
            attempt()
    http = space.http_with(space.token("assistant", place=ADA))
    assert http.get(f"/v1/receipts/{bobs.id}").status_code == 404
    batch = {"calls": [{"tool": "remember", "arguments": KEY | {"value": 1, "options": {"shared": True}}}]}
    assert http.post("/v1/batch", json=batch).json()["results"][0]["error"]["code"] == "forbidden"


def test_a_publish_that_is_sent_again_with_its_idempotency_key_is_one_message(space):
    def publish(key):
        return space.http.post(
            "/v1/messages?wait=true", json=MESSAGE, headers={"Idempotency-Key": key}
        ).json()

    assert publish("one") == publish("one") != publish("two")


def test_a_link_that_is_sent_again_with_its_idempotency_key_does_not_undo_a_later_unlink(space):
    link = {"json": {"handles": [ADA.handle, BOB.handle]}, "headers": {"Idempotency-Key": "one"}}
    first = space.http.post("/v1/links", **link).json()
    space.client.unlink(BOB.handle)
    assert space.http.post("/v1/links", **link).json() == first
    assert space.client.remember("a", "b", 1, ADA).fact.handles == [ADA.handle]
