"""The client's live cache."""

import signal

import pytest

from factbus import Cache, Place, Unavailable
from factbus._transport import Transport
from tests.stack import eventually

ADA, ADA_IN_TEAM, BOB_IN_TEAM = (
    Place("slack", "ada"),
    Place("slack", "ada", "team"),
    Place("slack", "bob", "team"),
)


@pytest.fixture
def trips(monkeypatch):
    """Every `recall` that went to the server."""
    sent, request = [], Transport.request

    def counted(self, method, path, *arguments, **options):
        sent.extend([path] * path.endswith("/recall"))
        return request(self, method, path, *arguments, **options)

    monkeypatch.setattr(Transport, "request", counted)
    return sent


def locally(trips, client, *name):
    """The value, if the replica alone gave it."""
    before = len(trips)
    fact = client.recall(*name)
    return len(trips) == before and fact and fact.value


def test_recall_costs_no_round_trip_and_follows_other_agents_writes(space, trips):
    space.client.remember("project", "version", 1)
    with space.agent("reader", cache=Cache()) as reader:
        assert (locally(trips, reader, "Project", "VERSION"), trips) == (1, [])
        space.client.remember("project", "version", 2)
        eventually(lambda: locally(trips, reader, "project", "version") == 2)
        assert trips == []
        space.client.forget("project", "version")
        eventually(lambda: reader.recall("project", "version") is None)


def test_it_reads_its_own_writes_and_fresh_reads_everyones(space):
    with space.agent("reader", cache=Cache(ADA)) as reader:
        for number in range(15):
            reader.remember("mine", "n", number, ADA)
            assert reader.recall("mine", "n", ADA).value == number
            space.client.remember("mine", "n", -number, ADA)
            assert reader.recall("mine", "n", ADA, fresh=True).value == -number
            assert reader.recall("mine", "n", ADA).value == -number
        reader.forget("mine", "n", ADA)
        assert reader.recall("mine", "n", ADA) is None
        assert reader.recall("user", "favorite color", ADA) is None
        reader.say("My favorite color is blue", ADA, wait=True)
        assert reader.recall("user", "favorite color", ADA).value == "blue"


@pytest.mark.parametrize("place", [ADA, ADA_IN_TEAM])
def test_it_prefers_what_the_server_prefers(space, trips, place):
    def agrees(value):
        eventually(lambda: locally(trips, reader, "user", "desk", place) == value)
        assert space.client.recall("user", "desk", place).value == value

    space.client.remember("user", "desk", "fleet's", shared=True)
    with space.agent("reader", cache=Cache(place)) as reader:
        agrees("fleet's")
        space.client.remember("user", "desk", "cold but mine", place, tier="cold")
        space.client.remember("user", "desk", "bob's", BOB_IN_TEAM)
        space.client.remember("user", "desk", "fleet's again", shared=True)
        eventually(lambda: reader.recall("user", "desk", place).value == "cold but mine")
        space.client.remember("user", "desk", "said in the team", ADA_IN_TEAM)
        agrees("said in the team")
        space.client.erase(ADA.handle)
        agrees("fleet's again")


def test_its_memory_is_bounded_and_what_it_drops_is_still_found(space, trips):
    for number in range(20):
        space.client.remember("big", f"k{number}", "x" * 1000)
    with space.agent("reader", cache=Cache(max_bytes=12_000)) as reader:
        assert all(reader.recall("big", f"k{number}").value == "x" * 1000 for number in range(20))
    assert len(trips) >= 16


def test_with_its_feed_down_it_asks_the_server_instead_of_serving_stale_values(new_stack, trips):
    stack = new_stack()
    gateway, _ = stack.start("serve", "resolve")
    space = stack.space()
    space.client.remember("project", "version", 1)
    with space.agent("reader", cache=Cache()) as reader:
        assert locally(trips, reader, "project", "version") == 1
        stack.stop(gateway, signal.SIGKILL)

        def refused():
            try:
                reader.recall("project", "version")
            except Unavailable:
                return True

        eventually(refused)
        stack.start("serve")
        space.client.remember("project", "version", 2)
        assert reader.recall("project", "version", fresh=True).value == 2
        eventually(lambda: locally(trips, reader, "project", "version") == 2)


def test_with_a_bound_token_it_prefers_the_persons_value_to_the_fleets(space, trips):
    space.client.remember("prefs", "language", "mine", ADA)
    space.client.remember("prefs", "language", "the fleet's")
    with space.agent("bound", place=ADA, cache=Cache()) as reader:
        assert locally(trips, reader, "prefs", "language") == "mine"


def test_a_caller_who_changes_a_cached_value_changes_only_their_own_copy(space, trips):
    space.client.remember("team", "members", {"names": ["ada"]})
    with space.agent("reader", cache=Cache()) as reader:
        reader.recall("team", "members").value["names"].append("eve")
        assert locally(trips, reader, "team", "members") == {"names": ["ada"]}
