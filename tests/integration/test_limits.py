"""Requests and replies are bounded in bytes, and a large one does not hold up the others."""

import json
import select
import socket
from contextlib import suppress

import pytest

from factbus import AuditQuery, Place
from gateway.bodies import MAX_ITEM
from runtime.pages import PAGE_BYTES

ADA = Place("slack", "ada")
LARGE = "x " * 31_000
COUNT = 40  # of large values, which is more than a page
LONGEST_REPLY = PAGE_BYTES + 4 * len(LARGE)


def write(space, tool, all_arguments):
    calls = [{"tool": tool, "arguments": arguments} for arguments in all_arguments]
    results = space.http.post("/v1/batch", json={"calls": calls}).raise_for_status().json()["results"]
    assert not any("error" in result for result in results)


def pages(ask):
    """`ask` takes a cursor."""
    found, cursor = [], None
    while cursor or not found:
        reply = ask(cursor).raise_for_status()
        assert len(reply.content) < LONGEST_REPLY
        found.append(reply.json())
        cursor = found[-1]["next"]
    return found


def raw_request(space, line, body=b"", headers=""):
    connection = socket.create_connection(("127.0.0.1", space.stack.port), timeout=60)
    headers += f"Host: x\r\nAuthorization: Bearer {space.admin_token}\r\nContent-Length: {len(body)}\r\n"
    with suppress(ConnectionError):
        connection.sendall(f"{line} HTTP/1.1\r\n{headers}\r\n".encode() + body)
    return connection


@pytest.fixture(scope="module")
def large(stack):
    space = stack.space()
    write(space, "remember", ({"category": "big", "key": str(n), "value": LARGE} for n in range(COUNT)))
    write(space, "remember", ({"category": "one", "key": "k", "value": f"{n} {LARGE}"} for n in range(COUNT)))
    write(space, "send", ({"recipient": "root", "message": f"{n} {LARGE}"} for n in range(COUNT)))
    space.client.remember("mine", "k", 1, ADA)
    return space


@pytest.mark.parametrize("where", [{"scope": "space"}, {"channel": "slack", "sender": "ada"}])
def test_the_list_of_facts_comes_in_pages_of_bytes(large, where):
    def ask(cursor):
        return large.http.get("/v1/facts", params=where | ({"cursor": cursor} if cursor else {}))

    listed = [fact["id"] for page in pages(ask) for fact in page["facts"]]
    assert len(listed) == len(set(listed)) == COUNT + 2


def test_history_comes_in_pages_of_bytes(large):
    found = pages(
        lambda cursor: large.http.post(
            "/v1/tools/history", json={"category": "one", "key": "k", "cursor": cursor}
        )
    )
    assert [fact["version"] for page in found for fact in page["versions"]] == list(range(COUNT, 0, -1))


def test_other_replies_say_that_they_were_cut(large):
    for reply in [
        large.http.post("/v1/tools/inbox", json={}),
        large.http.post("/v1/tools/search", json={"query": "big", "limit": 1000}),
        large.http.get("/v1/audit"),
    ]:
        assert len(reply.content) < LONGEST_REPLY and reply.json()["truncated"]
    assert len(large.client.audit(AuditQuery(limit=70))) == 70
    first = large.client.inbox()
    rest = large.client.inbox(unread_only=True, ack=[message.id for message in first])
    assert [int(message.message.split()[0]) for message in first + rest] == list(range(COUNT))


def test_a_subscriber_that_resumes_is_sent_a_little_at_a_time(large):
    with raw_request(large, "GET /v1/updates?after=0") as connection, connection.makefile("rb") as reply:
        while reply.readline().strip():
            pass
        # The gateway holds one chunk until the subscriber has taken it.
        sizes = []
        while sum(sizes) < COUNT * len(LARGE):
            sizes.append(int(reply.readline(), 16))
            reply.read(sizes[-1] + 2)
    assert max(sizes) < 2**19


def test_a_long_history_is_paged_and_the_client_gets_all_of_it(space):
    # Each value is said twice, so that some version spans two runs of claims.
    values = [n // 2 for n in range(2400)]
    for start in range(0, len(values), 800):
        write(
            space,
            "remember",
            ({"category": "c", "key": "n", "value": n} for n in values[start : start + 800]),
        )
    everything = space.client.history("c", "n")
    assert [(fact.value, fact.version) for fact in everything] == [(n, n + 1) for n in range(1199, -1, -1)]
    assert space.client.history("c", "n", limit=1001) == everything[:1001]
    assert len(space.client.call("history", {"category": "c", "key": "n"}).versions) == 1000
    assert space.client.recall("c", "n", as_of=everything[3].at).value == 1196

    more = space.run("history", "c", "n", "--limit", 2).stdout.split()[-1]
    assert space.run("history", "c", "n", "--limit", 1, more).stdout.startswith("c / n = 1197 ")
    assert (
        space.http.post("/v1/tools/history", json={"category": "c", "key": "n", "cursor": "x"}).status_code
        == 400
    )


def test_a_large_set_gives_its_newest_members_and_history_has_the_rest(space):
    for start in (0, 600):
        write(
            space, "know", ({"subject": "s", "predicate": "p", "object": f"o{start + n}"} for n in range(600))
        )
    recalled = space.client.call("recall", {"category": "s", "key": "p"})
    assert (recalled.fact.value, len(recalled.members), recalled.truncated) == ("o1199", 1000, True)
    assert [fact.value for fact in space.client.history("s", "p")] == [f"o{n}" for n in range(1199, -1, -1)]


LOG = "".join(f"10:11:12 INFO request=a{n:016x} key=user:{n} token refreshed, passed\n" for n in range(800))


SAID = {"channel": "c", "sender": "s", "text": LOG}
SENT = {"tool": "send", "arguments": {"recipient": "root", "message": LOG}}


# The last item is refused, so that all the time is the gateway's own.
@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/messages", [SAID] * 20 + [SAID | {"text": LOG * 2}]),
        ("/v1/batch", {"calls": [SENT] * 20 + [SENT | {"tool": "none"}]}),
    ],
    ids=["messages", "batch"],
)
def test_others_are_served_while_a_large_request_is_worked_through(space, path, body):
    served = 0
    with raw_request(space, f"POST {path}", json.dumps(body).encode()) as connection:
        while not select.select([connection], [], [], 0)[0]:
            served += space.http.get("/healthz").is_success
        assert connection.recv(10) == b"HTTP/1.1 4"
    assert served > 2  # without pauses, one could come before it and one after


def test_what_is_too_large_to_decode_at_once_is_refused(space):
    nested = {"category": "c", "key": "k", "value": [["x"]] * (MAX_ITEM // 5)}
    for path, body in [
        ("/v1/tools/remember", nested),
        ("/v1/batch", {"calls": [{"tool": "remember", "arguments": nested}]}),
        ("/v1/messages", [0] * MAX_ITEM),
        ("/v1/load", {"space": space.name, "records": [{}] * 10_001}),
    ]:
        assert space.http.post(path, json=body).status_code == 413
    with (
        raw_request(space, "GET /healthz", headers="A: b\r\n" * MAX_ITEM) as connection,
        suppress(ConnectionError),
    ):
        assert b"200" not in connection.recv(12)


def test_a_long_list_is_cleaned_and_checked_as_a_short_one_is(space):
    odd = "\ufeff" + '\0\\u0000"😀\ud83d' * 6000
    call = {"tool": "remember", "arguments": {"category": "c", "key": "k", "value": odd}}
    results = space.http.post("/v1/batch", content=json.dumps({"calls": [call] * 3})).json()["results"]
    cleaned = odd.replace("\0", "\ufffd").replace("\ud83d", "\ufffd")
    assert [result["reply"]["fact"]["value"] for result in results] == [cleaned] * 3
    refusal = space.http.post(
        "/v1/batch", content=json.dumps({"calls": [call, call | {"tool": "no"}]})
    ).json()
    assert refusal["error"]["message"].endswith("at `$.calls[1].tool`")
