"""know, ask, send and inbox."""

import asyncio

import pytest

from factbus import AsyncClient, NotFound, Place
from tests.stack import heard

ADA, BOB = Place("slack", "ada"), Place("slack", "bob")


def walk(space, subject, place=None, **options):
    answer = space.client.ask(subject, place, **options)
    return sorted((one.depth, one.subject, one.object) for one in answer.triples), answer.truncated


@pytest.fixture
def ring(space):
    for subject, target in ("ab", "bc", "cd", "da"):
        space.client.know(subject, "calls", target)
    space.client.know("a", "owned by", "x")
    return space


def test_ask_is_breadth_first_and_says_when_depth_cut_it(ring):
    assert walk(ring, "A") == ([(1, "a", "b"), (1, "a", "x"), (2, "b", "c")], True)
    assert [one.depth for one in ring.client.ask("a", depth=10).triples] == [1, 1, 2, 3, 4]
    assert walk(ring, "a", depth=4)[1] is False
    assert walk(ring, "a", predicate="Owned By") == ([(1, "a", "x")], False)
    assert walk(ring, "nothing") == ([], False)


def test_ask_follows_relations_in_either_direction(ring):
    assert walk(ring, "x", direction="in") == ([(1, "a", "x"), (2, "d", "a")], True)
    assert walk(ring, "a", direction="in", predicate="calls", depth=1) == ([(1, "d", "a")], True)
    assert walk(ring, "b", direction="both", depth=1) == ([(1, "a", "b"), (1, "b", "c")], True)
    assert len(walk(ring, "b", direction="both", depth=10)[0]) == 5


async def test_ask_is_bounded_in_size_and_says_so(space):
    async with AsyncClient(space.stack.url, space.admin_token) as agent:
        await asyncio.gather(*[agent.know("hub", "has", f"spoke {number}") for number in range(1000)])
        assert not (await agent.ask("hub")).truncated
        await agent.know("hub", "has", "one more")
        answer = await agent.ask("hub")
    assert (len(answer.triples), answer.truncated) == (1000, True)


def test_a_triple_is_kept_once_retracted_by_id_and_private_to_its_audience(space):
    triple = space.client.know("Ada", "mentors", "Bob", ADA)
    assert space.client.know("ada", "Mentors", "BOB", ADA).id == triple.id
    space.client.know("Bob", "leads", "billing")
    assert walk(space, "ada", ADA) == ([(1, "Ada", "Bob"), (2, "Bob", "billing")], False)
    assert walk(space, "ada", BOB) == walk(space, "ada") == ([], False)
    assert space.client.forget(id=triple.id, place=ADA)
    assert walk(space, "ada", ADA) == ([], False)


def test_an_extracted_relation_is_in_the_graph_until_it_is_superseded(space):
    space.say("Noor works at Acme", ADA)
    assert [one.object for one in space.client.ask("Noor", ADA).triples] == ["Acme"]
    space.say("Noor works at Globex", ADA)
    assert [one.object for one in space.client.ask("Noor", ADA).triples] == ["Globex"]
    assert walk(space, "Acme", ADA, direction="in") == ([], False)


def test_a_message_is_private_pushed_and_unread_until_acknowledged(space):
    pepper, tony, happy = (space.agent(name) for name in ("pepper", "tony", "happy"))
    with tony.subscribe() as to_tony, happy.subscribe(scope="space") as to_happy:
        sent = pepper.send("tony", {"deploy": "done"})
        [update] = heard(space, to_tony)
        assert heard(space, to_happy) == []
    assert (update.kind, update.message.id, update.message.sender) == ("inbox", sent, "pepper")
    assert happy.inbox(ack=[sent]) == pepper.inbox() == []
    # Reading marks nothing, so a reply that is lost on the way loses no message.
    assert tony.inbox(unread_only=True) == tony.inbox(unread_only=True) == [update.message]
    assert tony.inbox(unread_only=True, ack=[sent]) == []
    assert [(one.message, one.read) for one in tony.inbox()] == [({"deploy": "done"}, True)]


def test_a_broadcast_reaches_every_other_agent_once_with_its_own_read_state(space):
    pepper, tony, happy = (space.agent(name) for name in ("pepper", "tony", "happy"))
    elsewhere = space.stack.space().agent("tony")
    sent = pepper.send("broadcast", "lunch", request_id="r1")
    assert pepper.send("broadcast", "lunch", request_id="r1") == sent
    tony.inbox(ack=[sent])
    assert [[one.read for one in agent.inbox()] for agent in (pepper, tony, happy, elsewhere)] == [
        [],
        [True],
        [False],
        [],
    ]
    assert space.http.post("/v1/tools/send", json={"broadcast": True, "message": "again"}).status_code == 200
    assert [one.message for one in tony.inbox(limit=1)] == ["again"]


def test_an_unknown_recipient_is_an_error_that_lists_near_names(space):
    space.agent("pepper")
    with pytest.raises(NotFound, match=r"near names: pepper$"):
        space.client.send("Peper", "hello")


def test_a_bound_token_of_an_agent_that_serves_many_reads_only_its_own_chats_messages(space):
    for_ada, for_bob = space.agent("desk", place=ADA), space.agent("desk", place=BOB)
    only_bobs = space.agent("bob's assistant", place=BOB)
    with for_bob.subscribe() as updates:
        private = space.client.send("broadcast", "from ada's chat", ADA)
        space.client.send("desk", "from nowhere")
        assert [update.message.message for update in heard(space, updates)] == ["from nowhere"]
    assert [one.message for one in for_bob.inbox(ack=[private])] == ["from nowhere"]
    assert [one.message for one in for_ada.inbox(unread_only=True)] == ["from ada's chat", "from nowhere"]
    assert [one.id for one in only_bobs.inbox()] == [private]
