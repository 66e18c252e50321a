"""The updates feed."""

import signal

import pytest

from cli.local.child import free_port
from factbus import Place, Unauthorized
from tests.stack import heard

ADA, BOB = Place("slack", "ada"), Place("slack", "bob")


def test_a_subscriber_that_returns_gets_what_it_missed_in_order(space):
    seq = space.client.facts(ADA).seq
    for value in (1, 2, 3):
        space.client.remember("mine", "n", value, ADA)
        space.client.remember("his", "n", value, BOB)
    missed = heard(space, space.client.subscribe(ADA, after=seq))
    assert [(update.fact.category, update.fact.value) for update in missed] == [
        ("mine", 1),
        ("mine", 2),
        ("mine", 3),
    ]
    assert len(heard(space, space.client.subscribe(scope="space", after=seq))) == 6

    where, headers = {"channel": "slack", "sender": "ada", "after": 0}, {"Last-Event-ID": str(missed[1].seq)}
    with space.http.stream("GET", "/v1/updates", params=where, headers=headers) as response:
        lines = filter(None, response.iter_lines())
        assert response.headers["content-type"].startswith("text/event-stream")
        assert next(lines).startswith(":")
        assert next(lines) == f"id: {missed[2].seq}"


def test_a_seq_from_the_future_gets_reload(space):
    update = space.client.subscribe(after=10**9).next(timeout=30)
    assert (update.kind, update.seq) == ("reload", 0)


def test_a_handle_that_was_unlinked_cannot_replay_the_others_facts(space):
    space.client.link(ADA.handle, BOB.handle)
    seq = space.client.facts(ADA).seq
    space.client.remember("bob", "secret plan", "leave", BOB)
    space.client.unlink(ADA.handle)
    for after in range(seq, space.client.facts(ADA).seq):
        with space.client.subscribe(ADA, after=after) as updates:
            assert updates.next(timeout=30).kind == "reload"
            assert heard(space, updates) == []


def test_a_feed_of_the_whole_space_hears_whose_a_fact_is_after_a_link_and_an_unlink(space):
    space.client.remember("mine", "n", 1, ADA)
    with space.client.subscribe(scope="space") as updates:
        space.client.link(ADA.handle, BOB.handle)
        space.client.unlink(BOB.handle)
        told = [(update.kind, update.fact.handles) for update in heard(space, updates)]
    assert told == [("fact", [ADA.handle, BOB.handle]), ("fact", [ADA.handle])]


def test_revoking_a_token_ends_its_feeds_before_any_later_fact(space):
    token = space.token("pepper")
    pepper = space.connect(token)
    updates = pepper.subscribe()
    assert space.run("token", "revoke", token).returncode == 0
    space.client.remember("after", "revoking", 1)
    with pytest.raises(Unauthorized):
        updates.next(timeout=30)
    with pytest.raises(Unauthorized):
        pepper.recall("after", "revoking")
    [row] = [
        line
        for line in space.run("token", "list", "--space", space.name).stdout.splitlines()
        if "pepper" in line
    ]
    assert row.endswith("revoked")


def test_a_subscription_resumes_by_itself_across_gateways(new_stack):
    stack = new_stack()
    first, _ = stack.start("serve", "resolve")
    other = stack.spawn("serve", PORT=free_port())
    stack.wait_ready(other)
    space = stack.space()
    writer = space.connect(space.admin_token, other.url)
    with space.client.subscribe() as updates:
        assert stack.stop(first) in (0, -signal.SIGTERM)
        written = [writer.remember("while", "away", value).fact for value in range(3)]
        stack.start("serve")
        assert [updates.next(timeout=30).fact for _ in written] == written
